"""`coterie detect`."""

import time
from collections.abc import Iterator
from typing import Any

import typer

from coterie.cli.cluster import OnCluster
from coterie.cli.levels import levels_of, result_facts, result_lines
from coterie.cli.methods import Tuning
from coterie.cli.options import Source
from coterie.cli.output import Output
from coterie.cli.report import ReportFile
from coterie.cli.summary import asides, graph_facts, graph_lines
from coterie.cli.trees import TreeFile
from coterie.cli.validation import Validation, validation_lines


def detect(
    output: Output,
    tree: TreeFile,
    page: ReportFile,
    tuning: Tuning,
    source: Source,
    validation: Validation,
    cluster: OnCluster,
) -> None:
    """Find the communities in a graph."""
    if cluster.is_wanted:
        cluster.detect(output, tuning, source, tree, page, validation)
        return
    output.check(source.file, *tuning.files)
    if tree.tree and tuning.gives != "tree":
        raise typer.BadParameter(f"{tuning.method} builds no tree, so it does not take --tree")
    if tuning.gives == "cover":
        validation.refuse_cover()
    tree.check(output, source.file, *tuning.files)
    page.check(output, source.file, *tuning.files)
    find = tuning.prepared(source.threads)

    started = time.perf_counter()
    graph = source.read()
    read = time.perf_counter()
    result = find(graph)
    found = tuning.communities_in(result)
    seconds = {"read": read - started, "detect": time.perf_counter() - read}
    remarks = output.save(found, tuning.settings) + tree.save(result, output)
    checks = validation.facts(graph, levels_of(found)[0], tuning.seed, source.threads)
    remarks += page.save(graph, found, checks, tuning, source)

    def summary() -> Iterator[Any]:
        yield from graph_lines(source.name, graph)
        yield ""
        yield from result_lines(tuning.title, graph, found)
        yield ""
        yield from validation_lines(checks)
        yield output.footer(read=seconds["read"], found=seconds["detect"])
        yield from asides(remarks)

    facts = {**graph_facts(graph), **result_facts(found), **tuning.settings, "seconds": seconds}
    output.present(facts | checks, [*graph.notes, *remarks], summary)
