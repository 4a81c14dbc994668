"""Run Coterie beside its peers, and print time, quality and peak memory as Markdown."""

import argparse
import contextlib
import json
import os
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

import coterie as ct
from benchmarks import graphs, report
from benchmarks.results import Measurement, Results, Row
from benchmarks.suite import Case, Job, Suite, suite_files, suites_in
from benchmarks.worker import Worker


def parse_options() -> argparse.Namespace:
    def patterns(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(suite_files())} (default: all)")
    add("--graphs", type=Path, action="append", default=[], metavar="FOLDER", help="graph files")
    add("--only", type=patterns, default=["*"], metavar="NAMES", help="such as 'karate,*-1M'")
    add("--skip", type=patterns, default=[], metavar="NAMES", help="cases to leave out")
    add("--contenders", type=patterns, default=["*"], metavar="NAMES", help="such as 'coterie*'")
    add("--seeds", type=int, default=3, metavar="N", help="default: 3")
    add("--threads", type=int, default=2, metavar="N", help="default: 2")
    add("--time-cap", type=float, default=120, metavar="SECONDS", help="for a call; default: 120")
    add(
        "--keep", type=Path, metavar="FOLDER", help="keep graphs and peers' figures, and reuse them"
    )
    add("--build", action="store_true", help="only build the graphs, for --keep")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(suite_files()):
        parser.error(f"no suite {unknown.pop()!r}; choose from {', '.join(suite_files())}")
    if missing := [path for path in options.graphs if not path.exists()]:
        parser.error(f"no folder {missing[0]}")
    if min(options.seeds, options.threads, options.time_cap) <= 0:
        parser.error("--seeds, --threads and --time-cap must be positive")
    return options


def matches(patterns: list[str], *names: str) -> bool:
    return any(fnmatch(name, pattern) for name in names for pattern in patterns)


def build(case: Case, folder: Path) -> int:
    """Save the case's graph in `folder`, unless it is there, and count its edges."""
    folder.mkdir(parents=True, exist_ok=True)
    if case.build is None:
        return 0
    if not (folder / "matrix.npz").exists():
        graphs.save(case.build(), folder / "matrix.npz")
    with np.load(folder / "matrix.npz") as saved:
        return int(saved["indptr"][-1]) // 2


def folder_name(case: Case) -> str:
    """Tells apart files of one name, and a file from its later versions."""
    return f"{case.graph}-{case.path.stat().st_size}" if case.path else case.graph


def measure_once(worker: Worker, job: Job, seeds: int, key: str) -> Measurement:
    """The figure that is kept under `key`, or else a new one, which is kept if it has a time."""
    path = job.folder / "peers.json"
    kept = json.loads(path.read_text()) if path.exists() else {}
    if key in kept:
        known = Measurement(*kept[key])
        if not known.problem or known.seconds >= job.time_cap:
            return known
    measurement = worker.measure(job, seeds)
    if measurement.seconds > 0:
        path.write_text(json.dumps({**kept, key: measurement}))
    return measurement


def run(file: str, suite: Suite, store: Path, options: argparse.Namespace) -> None:
    cases = [
        case
        for case in suite.cases(graphs.Folder(options.graphs))
        if matches(options.only, case.graph, case.name)
        and not matches(options.skip, case.graph, case.name)
    ]
    if not cases:
        print(f"{suite.title}: no cases; see --graphs and --only", file=sys.stderr)
        return
    seeds = options.seeds if suite.seeded else 1
    chosen = [c for c in suite.contenders if matches(options.contenders, c.name)]
    workers = {c.name: Worker(file, suite.title, c.name) for c in chosen}
    results = Results(suite.contenders, options.threads)
    report.print_heading(suite)
    try:
        for case in cases:
            folder = store / folder_name(case)
            try:
                row = Row(case, build(case, folder))
            except ct.InputError as error:
                print(f"skipped {case.graph}: {error}", file=sys.stderr)
                continue
            if options.build or (case.build and not row.n_edges):
                continue
            results.rows.append(row)
            job = Job(
                case.graph, case.options, case.path, folder, options.threads, options.time_cap
            )
            for contender in (c for c in chosen if c.takes(case)):
                name, worker = contender.name, workers[contender.name]
                key = f"{suite.title}, {case.name}, {name}, {job.threads} threads, {seeds} seeds"
                row.measurements[name] = (
                    worker.measure(job, seeds)
                    if contender.ours
                    else measure_once(worker, job, seeds, key)
                )
                report.print_measurement(row, name)
    finally:
        for worker in workers.values():
            worker.close()
    report.print_summary(suite, results)


def main() -> None:
    options = parse_options()
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(options.threads)
    keeping = (
        contextlib.nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory()
    )
    with keeping as store:
        for file in options.suites or suite_files():
            for suite in suites_in(file):
                run(file, suite, Path(store).resolve(), options)


if __name__ == "__main__":
    main()
