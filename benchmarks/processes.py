"""Contenders that are a whole Python process, from its start to its exit."""

import subprocess
import sys
from collections.abc import Callable

from benchmarks.suite import Contender, Job
from benchmarks.worker import peak_in

# A child's `ru_maxrss` starts at its parent's, so the child reports its own peak.
_REPORT_PEAK = """
import atexit, os, sys
if os.path.exists("/proc/self/status"):
    atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
"""


def python(code: str, job: Job, environment: dict[str, str] | None = None) -> str:
    """Run `code` in the job's folder, and return what it wrote to standard error."""
    done = subprocess.run(
        [sys.executable, "-c", _REPORT_PEAK + code],
        capture_output=True,
        text=True,
        cwd=job.folder,
        env=environment,
        timeout=job.time_cap,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(done.stderr.partition("Name:\t")[0].strip().rpartition("\n")[2])
    return done.stderr


def command(*arguments: object) -> str:
    """The code that the `coterie` command runs for these arguments."""
    words = ["coterie", *map(str, arguments)]
    return f"sys.argv = {words!r}; from coterie.cli import main; sys.exit(main())"


def process(name: str, code: Callable[[Job], str], *, ours: bool = False) -> Contender:
    """The contender that runs `code(job)`, whose peak memory is that of its whole process."""
    return Contender(name, code, python, ours=ours, peak=peak_in)
