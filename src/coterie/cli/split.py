"""`coterie split`."""

import inspect
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.text import Text

import coterie as ct
from coterie.cli.methods import Method
from coterie.cli.options import Source, input_file, number, option
from coterie.cli.output import Output
from coterie.cli.summary import asides, graph_facts, graph_lines, partition_facts
from coterie.cli.terminal import counted, harmless

METHODS = {
    "multilevel": Method("Multilevel partitioning", "balanced_partition"),
    "kernighan-lin": Method("Kernighan-Lin", "kernighan_lin"),
    "spectral": Method("Spectral bisection", "spectral_bisection"),
    "exact": Method("Exact bisection", "exact_bisection"),
}

_PANEL = "Parts"
_METIS_NAME = re.compile(r"\.part(\.\d+)?$", re.IGNORECASE)
_SHOWN_PARTS = 12


def _sizes(text: str) -> list[int]:
    words = text.replace(",", " ").split()
    if not words or not all(word.isdecimal() and len(word) < 20 and int(word) for word in words):
        raise typer.BadParameter(f"{text!r} is not a list of counts of at least 1, such as 10,24")
    return [int(word) for word in words]


@dataclass(frozen=True)
class Request:
    """The parts that are wanted. Options have the library's names, and are `None` if not given."""

    parts: Annotated[
        int | None, option(_PANEL, "How many parts.", "--parts", "-k", min=1, metavar="K")
    ] = None
    sizes: Annotated[
        Any, option(_PANEL, "Each part's exact size.", parser=_sizes, metavar="N,N,...")
    ] = None
    method: Annotated[
        Literal[*METHODS],  # type: ignore[valid-type]
        option(
            _PANEL,
            "multilevel (default) or, for two parts, kernighan-lin, spectral or exact.",
            "--method",
            "-m",
            metavar="NAME",
        ),
    ] = "multilevel"
    imbalance: Annotated[
        float | None,
        option(_PANEL, "How far over an equal share; 0.03 by default.", parser=number, metavar="X"),
    ] = None
    effort: Annotated[
        int | None, option(_PANEL, "Take N times as long, for a smaller cut.", min=1, metavar="N")
    ] = None
    node_weights: Annotated[
        str | None, option(_PANEL, "The node attribute to balance.", metavar="NAME")
    ] = None
    no_node_weights: Annotated[
        bool, option(_PANEL, "Ignore a METIS file's vertex weights.", "--no-node-weights")
    ] = False
    initial: Annotated[
        Path | None, input_file(_PANEL, "Two parts for kernighan-lin to improve.")
    ] = None
    time_limit: Annotated[
        float | None,
        option(_PANEL, "When exact settles for a bound.", parser=number, metavar="SECONDS"),
    ] = None
    seed: Annotated[
        int | None, option(_PANEL, "One seed gives one answer; 0 by default.", min=0, metavar="N")
    ] = None

    def __post_init__(self) -> None:
        if self.sizes and self.parts not in (None, len(self.sizes)):
            raise typer.BadParameter(
                f"--parts is {self.parts}, but --sizes lists {len(self.sizes)}"
            )
        if "k" in self._taken and not (self.parts or self.sizes):
            raise typer.BadParameter("give --parts, or --sizes")
        if "k" not in self._taken and self._count != 2:
            raise typer.BadParameter(f"{self.method} makes 2 parts; for others, leave out --method")
        for name in self._given:
            if name not in self._taken:
                raise typer.BadParameter(f"{self.method} does not take --{name.replace('_', '-')}")
        if self.sizes and self.imbalance is not None:
            raise typer.BadParameter("--sizes are exact, so leave out --imbalance")
        if self.no_node_weights and self.node_weights is not None:
            raise typer.BadParameter("--node-weights and --no-node-weights contradict each other")

    @property
    def _function(self) -> Any:
        return getattr(ct, METHODS[self.method].function)

    @property
    def _taken(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self._function).parameters

    @property
    def _count(self) -> int:
        return self.parts or (len(self.sizes) if self.sizes else 2)

    @property
    def _given(self) -> dict[str, Any]:
        own = ("parts", "method", "no_node_weights")
        return {k: v for k, v in vars(self).items() if k not in own and v is not None}

    def options_for(self, graph: Any) -> tuple[dict[str, Any], list[str]]:
        """The method's options, with their defaults, and notes on those that the file decided."""
        defaults = {k: self._taken[k].default for k in vars(self) if k in self._taken}
        options = {k: v for k, v in (defaults | self._given).items() if v is not None}
        if self.sizes:
            options.pop("imbalance", None)
        declared = _vertex_weights(graph)
        if not declared or self.no_node_weights or self.node_weights is not None:
            return options, []
        if "node_weights" not in self._taken:
            return options, [f"{self.method} counts nodes, and ignores the file's vertex weights"]
        which = "" if len(declared) == 1 else f" {declared[0]} (--node-weights picks another)"
        note = f"balanced by the file's vertex weights{which}; --no-node-weights counts nodes"
        return options | {"node_weights": declared[0]}, [note]

    def run(self, graph: Any, options: dict[str, Any], threads: int | None) -> Any:
        extras = {"k": self._count, "threads": threads, "progress": True}
        options = options | {name: extras[name] for name in extras if name in self._taken}
        if self.initial:
            options["initial"] = ct.read_result(self.initial)
        return self._function(graph, **options)


def _vertex_weights(graph: Any) -> list[str]:
    """The attributes that a METIS file gives for balancing. Other formats declare none."""
    is_metis = any(note.startswith("METIS") for note in graph.notes)
    return [name for name in graph.node_data if is_metis and name.startswith("weight")]


@dataclass(frozen=True)
class PartsOutput(Output):
    """`Output`, which can also be a METIS partition file: each node's part on a line."""

    output: Annotated[
        str | None,
        option(
            "Output",
            "Save as .csv, .tsv, .json, .parquet, or METIS's .part or .part.K; - prints CSV.",
            "--output",
            "-o",
            metavar="FILE",
        ),
    ] = None

    def check_format(self, path: str) -> None:
        if not _METIS_NAME.search(path):
            super().check_format(path)

    def save(self, result: Any, settings: Mapping[str, Any]) -> list[str]:
        from coterie.io.destination import whole_file

        if self.output is None or not _METIS_NAME.search(self.output):
            return super().save(result, settings)
        with whole_file(self.output) as stream:
            stream.write("".join(f"{label}\n" for label in result.labels.tolist()).encode())
        if result.nodes.tolist() == list(range(1, result.nodes.size + 1)):
            return []
        return ["a METIS partition file names no nodes; its lines follow the rows of -o FILE.csv"]


def split(request: Request, output: PartsOutput, source: Source) -> None:
    """Cut a graph into parts of equal or given sizes, with few edges between them."""
    output.check(source.file, *filter(None, [request.initial]))

    started = time.perf_counter()
    graph = source.read()
    read = time.perf_counter()
    options, remarks = request.options_for(graph)
    found = request.run(graph, options, source.threads)
    seconds = {"read": read - started, "split": time.perf_counter() - read}
    settings = {"method": request.method} | options
    if request.initial:
        settings["initial"] = harmless(request.initial)
    remarks += output.save(found, settings)

    loads = {"sizes": found.sizes.tolist()}
    if "node_weights" in options:
        loads["weights"] = _weights(found, graph.node_data[options["node_weights"]])

    def summary() -> Iterator[Any]:
        yield from graph_lines(source.name, graph)
        yield ""
        yield from _part_lines(METHODS[request.method].title, graph, found, loads)
        yield ""
        yield output.footer(read=seconds["read"], split=seconds["split"])
        yield from asides(remarks)

    facts = {
        **graph_facts(graph),
        **partition_facts(found),
        **settings,
        **loads,
        "seconds": seconds,
    }
    output.present(facts, [*graph.notes, *remarks], summary)


def _weights(found: Any, node_weights: Any) -> list[float]:
    import numpy as np

    return np.bincount(found.labels, node_weights.astype(float)).tolist()


def _part_lines(title: str, graph: Any, found: Any, loads: dict[str, Any]) -> Iterator[Any]:
    parts, cut = counted(len(found), "part"), f"a cut of {found.cut_size:,.10g}"
    yield Text.assemble(f"{title} made ", (parts, "bold cyan"), " with ", (cut, "bold cyan"))
    remarks = [f"{name}: {_listed(amounts)}" for name, amounts in loads.items()]
    if graph.total_weight:
        what = "weight is" if graph.weighted else "edges are"
        share = 100 * (found.cut_size / graph.total_weight)
        remarks.append(f"{share:.3g}% of the {what} cut; modularity {found.modularity:.4f}")
    if found.optimal:
        remarks.append("proved: no bisection of these sizes cuts less")
    elif found.bound is not None:
        remarks.append(f"not proved the best; no bisection cuts less than {found.bound:,.10g}")
    yield from asides(remarks)


def _listed(amounts: list[float]) -> str:
    if len(amounts) > _SHOWN_PARTS:
        return f"from {min(amounts):,.10g} to {max(amounts):,.10g}"
    return " | ".join(f"{amount:,.10g}" for amount in amounts)
