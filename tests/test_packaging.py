import tomllib
from pathlib import Path

from coterie.runtime.extras import EXTRAS

PYPROJECT = Path(__file__).parent.parent / "pyproject.toml"


def test_errors_name_the_libraries_that_each_extra_declares():
    declared = tomllib.loads(PYPROJECT.read_text())["project"]["optional-dependencies"]
    assert declared.pop("all") == [f"coterie[{','.join(EXTRAS)}]"]
    assert declared == EXTRAS
