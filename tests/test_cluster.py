"""The manual's example for Ray, on a real local cluster."""

import re
from pathlib import Path

import pytest

from minicontiguard import Detector

PAGE = Path(__file__).parent.parent / "docs" / "scoring.md"


def test_two_workers_keep_the_texts_that_one_process_does(monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    [code] = [block for block in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S) if "import ray" in block]
    batches = [[f"thanks for reply number {n}", f"shut up, id10t number {n}", "你好,朋友"] for n in range(4)]
    example = {"__name__": "__main__"}
    with ray.init("local", num_cpus=2, num_gpus=0, include_dashboard=False, _node_ip_address="127.0.0.1"):
        exec(code, example)
        kept = list(example["keep_harmless"](batches))
    assert kept == [texts[:1] for texts in batches]
    assert max(Detector.load().score(texts[0] for texts in batches)) < 0.5
