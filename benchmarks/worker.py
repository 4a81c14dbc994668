"""A contender's own process, which times one job after another and can be stopped in any."""

import contextlib
import ctypes
import gc
import math
import multiprocessing
import os
import re
import time
from pathlib import Path
from statistics import fmean, median
from typing import Any

from benchmarks.results import Measurement
from benchmarks.suite import Contender, Job, Suite, suites_in

_QUICK_SECONDS = 0.25  # a quicker call is repeated until this much time has gone
_COLD_SECONDS = 1.0  # a peer's first call counts only if it is so long that warming up is nothing
_UNTIMED_SECONDS = 600.0  # for preparing, compiling and scoring


class Worker:
    """The harness's handle on the process, which starts on first use and again after a failure."""

    def __init__(self, file: str, title: str, contender: str) -> None:
        self._names = file, title, contender
        self._process: Any = None

    def measure(self, job: Job, seeds: int) -> Measurement:
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._pipe, far_end = context.Pipe()
            self._process = context.Process(target=_serve, args=(far_end, *self._names))
            self._process.start()
            far_end.close()
        self._pipe.send((job, seeds))
        allowed = _UNTIMED_SECONDS
        try:
            while self._pipe.poll(allowed):
                message = self._pipe.recv()
                if isinstance(message, Measurement):
                    return message
                allowed = message
        except (EOFError, ConnectionError):
            self.close()
            return Measurement(problem="its process died")
        self.close()
        if allowed == job.time_cap:
            return Measurement(job.time_cap, problem="stopped at the time cap")
        return Measurement(problem="stopped in an untimed step")

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None


def _serve(pipe: Any, file: str, title: str, name: str) -> None:
    os.dup2(2, 1)  # a peer's chatter stays out of the table
    suite = next(suite for suite in suites_in(file) if suite.title == title)
    contender = next(contender for contender in suite.contenders if contender.name == name)
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            try:
                measurement = _measure(suite, contender, *pipe.recv(), allow=pipe.send)
            except ModuleNotFoundError as error:
                measurement = Measurement(problem=f"skipped: {error.name} is not installed")
            except EOFError:
                return
            except Exception as error:
                measurement = Measurement(problem=f"failed: {error!r}"[:200])
            _release_memory()
            pipe.send(measurement)


def _measure(suite: Suite, contender: Contender, job: Job, seeds: int, allow: Any) -> Measurement:
    """The mean time and quality over the seeds. `allow(seconds)` sets the next step's limit."""
    prepared = contender.prepare(job)

    def call(limit: float) -> tuple[float, Any]:
        allow(limit)
        start = time.perf_counter()
        result = contender.run(prepared, job)
        seconds = time.perf_counter() - start
        allow(_UNTIMED_SECONDS)
        return seconds, result

    def call_for_peak() -> tuple[float, Any, float]:
        before = _reset_peak()
        seconds, result = call(job.time_cap)
        return seconds, result, contender.peak(result) if contender.peak else _peak() - before

    if contender.ours:
        call(job.time_cap + _UNTIMED_SECONDS)  # may compile
    seconds, result, peak = call_for_peak()
    if not contender.ours and seconds < _COLD_SECONDS:
        seconds, result = call(job.time_cap)

    times, qualities = [], []
    for job.seed in range(seeds):
        if job.seed:
            seconds, result = call(job.time_cap)
        qualities.append(suite.score(job, contender.answer(result)))
        repeats = [seconds]
        while sum(repeats) < _QUICK_SECONDS and len(repeats) < 200:
            repeats.append(call(job.time_cap)[0])
        times.append(median(repeats))
    return Measurement(fmean(times), fmean(qualities), peak)


def _release_memory() -> None:
    """Hand freed memory back, or a later call would reuse it unseen."""
    gc.collect()
    with contextlib.suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def _reset_peak() -> float:
    """Start the peak again from the memory in use, and return that. NaN where Linux is not."""
    _release_memory()
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return math.nan
    return _peak()


def _peak() -> float:
    try:
        return peak_in(Path("/proc/self/status").read_text())
    except OSError:
        return math.nan


def peak_in(status: str) -> float:
    """The peak resident bytes in the text of a process's status file."""
    match = re.search(r"VmHWM:\s*(\d+) kB", status)
    return 1024.0 * int(match[1]) if match else math.nan
