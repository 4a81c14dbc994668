"""Time every feature on graphs that it was not tuned to, and rank the gaps, worst first."""

import argparse
import sys
import time
from pathlib import Path

from benchmarks import report, running
from benchmarks.results import Measurement, Results, Row
from benchmarks.suite import Case, Job, Suite, suites_in
from benchmarks.survey import ranking
from benchmarks.survey.shapes import kind_of
from benchmarks.worker import Pace, Worker

# A peer that is this far behind, and takes this long, is not run on larger graphs of that kind.
_LOST_BY, _LONG_SECONDS = 5, 0.02


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.survey", description=__doc__)
    add = parser.add_argument
    add(
        "features", nargs="*", default=["*"], metavar="NAME", help="a feature or area; default: all"
    )
    running.add_common_options(parser, time_cap=10)
    add("--cpu-time", action="store_true", help="count processor time, on a busy machine")
    add("--verbose", action="store_true", help="print every measurement to standard error")
    return parser.parse_args()


def feature_files() -> list[str]:
    paths = sorted((Path(__file__).parent / "features").glob("[!_]*.py"))
    return [f"benchmarks.survey.features.{path.stem}" for path in paths]


class Survey:
    """Measures features a graph at a time, smallest first, so that workers build each once."""

    def __init__(self, store: Path, options: argparse.Namespace) -> None:
        self._store, self._options = store, options
        clock = time.process_time if options.cpu_time else time.perf_counter
        pace = Pace(repeat_for=0.01, cold_after=0.5, weighs=False, clock=clock)
        self._workers = {True: Worker(pace), False: Worker(pace)}  # ours, and the peers'
        self._dropped: set[tuple[str, str, str]] = set()

    def row(self, file: str, suite: Suite, case: Case) -> Row:
        options, folder = self._options, self._store / case.graph
        row = Row(case, running.build(case, folder))
        job = Job(case.graph, case.options, None, folder, options.threads, options.time_cap)
        for contender in suite.contenders:
            name = contender.name
            entry = suite.title, kind_of(case.graph), name
            if entry in self._dropped or not running.matches(options.contenders, name):
                continue
            worker = self._workers[contender.ours]
            row.measurements[name] = running.measure(worker, file, suite, contender, job, 1)
            if _is_out(row[name], row["coterie"]):
                self._dropped.add(entry)
            if options.verbose:
                seconds, score, _, problem = row[name]
                cells = suite.title, case.name, name, report.duration(seconds), problem or score
                print(*cells, sep="\t", file=sys.stderr)
        return row

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()


def _is_out(theirs: Measurement, ours: Measurement) -> bool:
    return bool(theirs.problem) or theirs.seconds > max(_LOST_BY * ours.seconds, _LONG_SECONDS)


def main() -> None:
    options = parse_options()
    features = [
        (file, suite, Results(suite.contenders, options.threads))
        for file in feature_files()
        for suite in suites_in(file)
        if running.matches(options.features, suite.title, file.rpartition(".")[2])
    ]
    with running.session(options) as store:
        runs = [
            (running.build(case, store / case.graph), case, feature)
            for feature in features
            for case in feature[1].cases(None)
            if running.wanted(case, options)
        ]
        survey = Survey(store, options)
        try:
            for _, case, (file, suite, results) in sorted(runs, key=lambda r: (r[0], r[1].graph)):
                results.rows.append(survey.row(file, suite, case))
        finally:
            survey.close()

    print("| Feature | Best peers | Small | Large | Worst | Longest | Growth for 10x |")
    print("|:--|:--|--:|--:|--:|--:|--:|")
    for _, suite, results in features:
        print(f"| {' | '.join(ranking.summary(suite, results))} |")
    print("\n| Gap | Feature | Case | |\n|--:|:--|:--|:--|")
    gaps = [gap for _, suite, results in features for gap in ranking.gaps(suite, results)]
    for factor, *cells in sorted(gaps, reverse=True):
        print(f"| {factor:.1f} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
