import pytest

from minicontiguard.cli import COMMANDS, main


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_prints_and_keeps_the_capitals_of_its_summary(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main([command, "--help"])
    assert stop.value.code == 0
    assert COMMANDS[command][1:] in " ".join(capsys.readouterr().out.split())
