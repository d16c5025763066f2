import csv
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from minicontiguard import Detector
from minicontiguard.cli import main
from minicontiguard.data import starter
from minicontiguard.folder import saved
from tools.lessons import INSULTS, filled

ROOT = Path(__file__).parents[2]
OURS = "python -m minicontiguard "


def write(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def label_the_queue(truth):
    with Path("queue.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"label": truth[int(row["id"])].label} for row in csv.DictReader(file)]
    write("queue.csv", [rows[0], *(row.values() for row in rows)])


def served_model(arguments):
    command = [sys.executable, "-m", "minicontiguard", *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, requests.Session() as client:
        try:
            client.trust_env = False
            url = next(line for line in server.stderr if line.startswith("Listening on")).split()[-1]
            return client.get(f"{url}/health", timeout=60).json()["model"]
        finally:
            server.terminate()


@pytest.mark.skipif(sys.platform != "linux", reason="the page uses GNU mv")
@pytest.mark.usefixtures("brief")
def test_the_pages_commands_take_an_export_to_a_new_model_in_service(run, detector, tmp_path, monkeypatch):
    """The tiny model stands in for the shipped one. It has no margins to speak of, so the gate is held open."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setattr(saved, "weights_dir", lambda: Path("installed"))
    Path("installed").mkdir()
    Path("installed/detector").symlink_to(run / "model")
    traffic = starter.comments()[::10] + filled(INSULTS, "grobnik", 1)
    write("export.csv", [("id", "message"), *((n, example.text) for n, example in enumerate(traffic))])
    write("checked.csv", [("text", "label"), *((e.text, e.label) for e in starter.comments()[1::20])])

    page = (ROOT / "docs" / "moderating.md").read_text()
    served = None
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.S)).splitlines():
        arguments = shlex.split(line.removeprefix(OURS))
        if not line.startswith(OURS):
            subprocess.run(line, shell=True, check=True)
        elif arguments[0] == "serve":
            served = served_model(arguments)
        elif arguments[0] == "learn":
            label_the_queue(traffic)
            assert main([*arguments, "--margin", "100"]) == 0
        else:
            assert main(arguments) == 0

    assert "unfamiliar word 'grobnik'" in Path("queue.csv").read_text("utf-8")
    assert Detector.load("models/monday").parent == detector.id
    assert served == Detector.load("models/monday-tuned").id != detector.id
