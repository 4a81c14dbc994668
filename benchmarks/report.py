"""Results as Markdown tables, printed a line at a time."""

import math

from benchmarks.results import Results, Row, mean
from benchmarks.suite import Suite, Target


def print_heading(suite: Suite) -> None:
    print(f"\n## {suite.title}\n")
    _print_line("case", "edges", "contender", "time", suite.quality, "peak MB")
    _print_line(":--", "--:", ":--", "--:", "--:", "--:")


def print_measurement(row: Row, contender: str) -> None:
    seconds, quality, peak, problem = row[contender]
    is_first = len(row.measurements) == 1
    _print_line(
        row.case.name if is_first else "",
        f"{row.n_edges:,}" if is_first and row.n_edges else "",
        contender,
        ("> " if problem and seconds > 0 else "") + duration(seconds),
        problem or _number(quality, ",.6g"),
        _number(peak / 1e6, ",.1f"),
    )


def print_summary(suite: Suite, results: Results) -> None:
    if results.peers:
        print(f"\n| {results.ours} against | speed-up (geometric mean) | mean lead | cases |")
        print("|:--|--:|--:|--:|")
        for peer in results.peers:
            speedup, lead = results.speedup(peer), mean(results.leads(peer))
            count = len(results.speedups(peer))
            print(f"| {peer} | {_number(speedup, '.2f')} | {_number(lead, '+.4g')} | {count} |")
        if len(results.peers) > 1:
            speedup, count = _number(results.speedup(), ".2f"), len(results.speedups())
            print(f"| the fastest on each case | {speedup} | | {count} |")
    if suite.targets:
        print("\n| target | wanted | measured | |\n|:--|--:|--:|:--|")
    for target in suite.targets:
        figure = target.figure(results)
        cells = target.text, _wanted(target), _number(figure, ".4g"), _verdict(target, figure)
        print(f"| {' | '.join(cells)} |")
    if failed := [row.case.name for row in results.rows if row[results.ours].problem]:
        print(f"\n{results.ours} gave no answer on: {', '.join(failed)}")


def _wanted(target: Target) -> str:
    limits = ("≥", target.at_least), ("≤", target.at_most)
    return ", ".join(f"{sign} {limit:g}" for sign, limit in limits if math.isfinite(limit))


def _verdict(target: Target, figure: float) -> str:
    if math.isnan(figure):
        return "not measured"
    if not _wanted(target):
        return ""
    return "met" if target.at_least <= figure <= target.at_most else "MISSED"


def _print_line(case: str, edges: str, contender: str, time: str, quality: str, peak: str) -> None:
    cells = f"{case:22} | {edges:>11} | {contender:26} | {time:>9} | {quality:>10} | {peak:>8}"
    print(f"| {cells} |", flush=True)


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return ""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.2f} s"


def _number(value: float, style: str) -> str:
    return "" if math.isnan(value) else format(value, style)
