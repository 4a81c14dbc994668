"""Run Coterie beside its peers, and print time, quality and peak memory as Markdown."""

import argparse
import sys
from pathlib import Path

import coterie as ct
from benchmarks import graphs, report
from benchmarks.results import Results, Row
from benchmarks.running import (
    add_common_options,
    build,
    folder_name,
    matches,
    measure,
    session,
    wanted,
)
from benchmarks.suite import Job, Suite, suite_files, suites_in
from benchmarks.worker import Worker


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(suite_files())} (default: all)")
    add("--graphs", type=Path, action="append", default=[], metavar="FOLDER", help="graph files")
    add_common_options(parser, time_cap=120)
    add("--seeds", type=int, default=3, metavar="N", help="default: 3")
    add("--build", action="store_true", help="only build the graphs, for --keep")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(suite_files()):
        parser.error(f"no suite {unknown.pop()!r}; choose from {', '.join(suite_files())}")
    if missing := [path for path in options.graphs if not path.exists()]:
        parser.error(f"no folder {missing[0]}")
    if min(options.seeds, options.threads, options.time_cap) <= 0:
        parser.error("--seeds, --threads and --time-cap must be positive")
    return options


def run(file: str, suite: Suite, store: Path, options: argparse.Namespace) -> None:
    cases = [case for case in suite.cases(graphs.Folder(options.graphs)) if wanted(case, options)]
    if not cases:
        print(f"{suite.title}: no cases; see --graphs and --only", file=sys.stderr)
        return
    seeds = options.seeds if suite.seeded else 1
    chosen = [c for c in suite.contenders if matches(options.contenders, c.name)]
    workers = {c.name: Worker() for c in chosen}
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
                name = contender.name
                row.measurements[name] = measure(workers[name], file, suite, contender, job, seeds)
                report.print_measurement(row, name)
    finally:
        for worker in workers.values():
            worker.close()
    report.print_summary(suite, results)


def main() -> None:
    options = parse_options()
    with session(options) as store:
        for file in options.suites or suite_files():
            for suite in suites_in(file):
                run(file, suite, store, options)


if __name__ == "__main__":
    main()
