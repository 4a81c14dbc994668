import pytest

from coterie.cli import COMMANDS, run


@pytest.mark.parametrize("words", [[], *([command.__name__] for command in COMMANDS)])
def test_no_flag_shows_a_type(words, capsys):
    with pytest.raises(SystemExit):
        run([*words, "--help"])
    shown = capsys.readouterr().out
    assert "Show this message" in shown
    assert "bool" not in shown.lower()
