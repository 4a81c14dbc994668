import json
import shlex
from pathlib import Path

import pytest

from coterie.cli import run
from tests.support import BARBELL

EXAMPLE = Path(__file__).parents[2] / "examples" / "les-miserables.csv"


@pytest.fixture
def coterie(capsys, tmp_path, monkeypatch):
    """Runs a command line beside g.csv (the barbell) and novel.csv.

    It gives what was printed, the object of --json, or the error. `coterie.told` has the notes.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    Path("g.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in BARBELL.split()))
    Path("novel.csv").write_bytes(EXAMPLE.read_bytes())

    def coterie(line, code=0):
        with pytest.raises(SystemExit) as stop:
            run(shlex.split(line))
        out, coterie.told = capsys.readouterr()
        assert stop.value.code == code, coterie.told
        if code:
            assert not out
            return coterie.told
        return json.loads(out, parse_constant=pytest.fail) if "--json" in line else out

    return coterie
