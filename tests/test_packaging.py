import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_main_job_runs_from_a_wheel_outside_the_checkout(tmp_path, quick):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("minicontiguard", "kernels", "weights"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    build = f"from setuptools.build_meta import build_wheel; build_wheel({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)

    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["minicontiguard"]
    for folder, installed in [("minicontiguard", ""), ("kernels", "kernels"), ("weights", "weights")]:
        files = [path.relative_to(source / folder) for path in (source / folder).rglob("*.*")]
        assert [path for path in files if not (site / "minicontiguard" / installed / path).exists()] == []

    [licences] = site.glob("*.dist-info/licenses")
    notices = "".join(path.read_text("utf-8") for path in licences.rglob("LICENSE*"))
    assert all(title in notices for title in ("MIT License", "Apache License", "UNICODE LICENSE V3"))

    script = f"""
import sys
sys.modules["triton"] = None  # as if it were not installed
from minicontiguard.cli import main
from minicontiguard.kernels import ops
assert ops.__file__.startswith({str(site)!r})
assert main({quick!r} + ["--domains", "homoglyph,abbr", "--fraction", "0.05", "--out", "run"]) == 0
assert main(["predict", "--model", "run", "you id10t"]) == 0
assert main(["predict", "you id10t"]) == 0
"""
    (tmp_path / "home").mkdir()
    environment = os.environ | {"PYTHONPATH": str(site), "HOME": str(tmp_path / "home")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
