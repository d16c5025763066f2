import importlib
import subprocess
import sys
from pathlib import Path

import pytest

from minicontiguard.cli import COMMANDS, main


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_prints_and_keeps_the_capitals_of_its_summary(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main([command, "--help"])
    assert stop.value.code == 0
    assert COMMANDS[command][1:] in " ".join(capsys.readouterr().out.split())


def test_help_needs_no_torch_unless_it_lists_the_methods():
    commands = sorted(COMMANDS.keys() - {"train", "experiment"})
    script = f"""
import contextlib, sys
sys.modules.update(torch=None, requests=None)
from minicontiguard.cli import parse
for command in {commands}:
    with contextlib.suppress(SystemExit):
        parse([command, "--help"])
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.stderr, done.stdout.count("usage:")) == ("", len(commands))


@pytest.mark.parametrize("command", COMMANDS)
def test_ctrl_c_promises_a_resume_only_where_there_is_one(command, refused, monkeypatch):
    def interrupt(parser):
        raise KeyboardInterrupt

    module = importlib.import_module("minicontiguard.cli." + command.replace("-", "_"))
    monkeypatch.setattr(module, "configure", interrupt)
    message = refused(command)
    assert "interrupted" in message
    assert ("goes on" in message) == (command in ("train", "enrich", "experiment"))
