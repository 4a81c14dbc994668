import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import coterie

MODULES = {
    "constant": "STEP = 1",
    "helper": """
from coterie.constant import STEP
from coterie.runtime.kernels import inlined

@inlined
def step():
    return STEP
""",
    "user": """
from coterie import helper
from coterie.runtime.kernels import kernel

@kernel
def advance(start):
    return start + helper.step()
""",
}


@pytest.mark.subprocess
def test_code_on_disk_is_reused_until_a_helper_in_another_file_changes(tmp_path):
    package = tmp_path / "coterie"
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(coterie.__file__).parent / "runtime", package / "runtime", ignore=skipped)
    for name, text in {"__init__": "", **MODULES}.items():
        (package / f"{name}.py").write_text(text)

    def result_and_cache_hits():
        code = "from coterie.user import advance as f; print(f(10), len(f.stats.cache_hits))"
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert result_and_cache_hits() == ["11", "0"]
    assert result_and_cache_hits() == ["11", "1"]
    (package / "constant.py").write_text("STEP = 2")
    assert result_and_cache_hits() == ["12", "0"]
