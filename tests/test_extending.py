import json
import re
from pathlib import Path
from unittest.mock import patch

from minicontiguard import Detector, cli
from minicontiguard.data.perturb import EDITS, RATES
from minicontiguard.methods import METHODS

PAGE = Path(__file__).parent.parent / "docs" / "extending.md"


def test_the_pages_examples_run(quick, tmp_path, monkeypatch, capsys):
    main, small = cli.main, [*quick[1:], "--fraction", "0.1"]
    monkeypatch.setattr(cli, "main", lambda argv: main([*argv, *small] if argv[0] == "train" else argv))
    monkeypatch.chdir(tmp_path)
    with patch.dict(METHODS), patch.dict(EDITS), patch.dict(RATES):
        exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)), {"__name__": "__main__"})
    assert "-" in capsys.readouterr().out.splitlines()[0]
    report = json.loads((tmp_path / "dark" / "report.json").read_text())
    assert report["settings"]["dark_weight"] == 1 and report["moments"][1]["terms"]["dark"] > 0
    assert Detector.load(tmp_path / "dark").id == report["model"]
