"""`coterie find`."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer
from rich.padding import Padding
from rich.text import Text

import coterie as ct
from coterie.cli.options import Source, number, option
from coterie.cli.output import Output
from coterie.cli.summary import asides, graph_facts, graph_lines
from coterie.cli.terminal import counted, harmless

_PANEL = "The search"
_SHOWN_MEMBERS = 60
_DEFAULT_K = {"plex": 2, "club": 2, "clique": 1}
_TAKEN_BY = {"size": ("plex", "dense"), "around": ("dense",), "method": ("plex",)}


@dataclass(frozen=True)
class Search:
    """A kind of group, and the options of its function."""

    kind: Annotated[
        Literal["plex", "club", "clique", "dense"],
        typer.Argument(metavar="KIND", help="plex, club, clique or dense."),
    ]
    k: Annotated[
        int | None,
        option(
            _PANEL,
            "plex: a member may lack K − 1 neighbours. club: at most K hops inside the group. "
            "clique: at most K hops. dense: K nodes. By default 2, or 1 for clique.",
            "-k",
            min=1,
            metavar="K",
        ),
    ] = None
    size: Annotated[
        int | None, option(_PANEL, "plex, dense: exactly this many nodes.", min=1, metavar="N")
    ] = None
    around: Annotated[
        list[str] | None, option(_PANEL, "dense: hold this node; may be repeated.", metavar="NODE")
    ] = None
    method: Annotated[
        Literal["search", "ilp"] | None,
        option(
            _PANEL, "plex: search (default), or the slower ilp.", "--method", "-m", metavar="NAME"
        ),
    ] = None
    time_limit: Annotated[
        float | None,
        option(_PANEL, "Then settle for the best so far.", parser=number, metavar="SECONDS"),
    ] = None

    def __post_init__(self) -> None:
        for name, kinds in _TAKEN_BY.items():
            if getattr(self, name) and self.kind not in kinds:
                raise typer.BadParameter(f"{self.kind} does not take --{name}")
        if self.size and self.method == "ilp":
            raise typer.BadParameter("--method ilp seeks the largest group, so it takes no --size")
        if self.kind == "dense" and (len({self.k, self.size} - {None}) != 1 or self.order < 2):
            raise typer.BadParameter("dense needs one size of at least 2, as -k or --size")

    @property
    def order(self) -> int:
        """The k of the definition, or for a dense group its size."""
        return self.k or _DEFAULT_K.get(self.kind) or self.size or 0

    @property
    def noun(self) -> str:
        return "clique" if self.order == 1 else f"{self.order}-{self.kind}"

    @property
    def meaning(self) -> str:
        if self.order == 1:
            return "every two members are neighbours"
        if self.kind == "plex":
            return f"each member is a neighbour of all but at most {self.order - 1:,} of the others"
        paths = "inside the group" if self.kind == "club" else "by paths that may leave the group"
        return f"every two members are within {self.order:,} hops, {paths}"

    def run(self, graph: Any, threads: int | None) -> Any:
        """A `Group`, or `None` if there is no k-plex of the given size."""
        options: dict[str, Any] = {"time_limit": self.time_limit, "progress": True}
        if self.kind == "dense":
            return ct.dense_group(graph, size=self.order, around=self.around or None, **options)
        options["threads"] = threads
        if self.size:
            return ct.find_k_plex(graph, self.order, size=self.size, **options)
        if self.method:
            options["method"] = self.method
        return getattr(ct, f"max_k_{self.kind}")(graph, self.order, **options)

    def answer(self, group: Any) -> bool | None:
        """Whether there is a group of the kind and size sought, or `None` if time ran out first."""
        if group is None:
            return False
        return None if group.size < (self.size or 0) else group.size > 0


def find(search: Search, output: Output, source: Source) -> None:
    """Find the largest tightly knit group, or the densest of a size."""
    from coterie.io.write import as_community

    output.check(source.file)
    started = time.perf_counter()
    graph = source.read()
    read = time.perf_counter()
    group = search.run(graph, source.threads)
    seconds = {"read": read - started, "find": time.perf_counter() - read}
    inner = graph.subgraph(group or ())
    settings = {"kind": search.kind, "k": search.order}
    remarks = output.save(
        as_community(ct.Group((), 0, True) if group is None else group, inner), settings
    )

    def summary() -> Iterator[Any]:
        yield from graph_lines(source.name, graph)
        yield ""
        yield from _group_lines(search, group, inner)
        yield ""
        yield output.footer(read=seconds["read"], searched=seconds["find"])
        yield from asides(remarks)

    facts = {
        **graph_facts(graph),
        "communities": int(inner.n_nodes > 0),
        "modularity": None,
        **settings,
        "found": search.answer(group),
        "size": inner.n_nodes,
        "members": inner.nodes.tolist(),
        **{name: getattr(group, name, None) for name in ("bound", "optimal", "contrast")},
        "seconds": seconds,
    }
    output.present(facts, [*graph.notes, *remarks], summary)


def _group_lines(search: Search, group: Any, inner: Any) -> Iterator[Any]:
    if not group:
        size = f" of {counted(search.size, 'node')}" if search.size else ""
        verdict = "was found in time" if search.answer(group) is None else "exists"
        yield Text.assemble((f"No {search.noun}{size}", "bold cyan"), f" {verdict}")
        return
    headline, evidence = _dense_words(group) if search.kind == "dense" else _words(search, group)
    yield Text.assemble(headline[0], (headline[1], "bold cyan"))
    pairs, joined = group.size * (group.size - 1) // 2, inner.links.neighbours.size // 2
    yield from asides([*evidence, f"{joined:,} of its {counted(pairs, 'pair')} joined by an edge"])
    yield ""

    strongest = (-inner.degrees).argsort(kind="stable")[:_SHOWN_MEMBERS]
    names = [harmless(name) for name in inner.nodes[strongest].tolist()]
    members = Text(", ".join(f'"{name}"' if "," in name else name for name in names))
    if rest := group.size - len(names):
        members.append(f" and {rest:,} more", "dim")
    yield Padding(members, (0, 0, 0, 2))


def _words(search: Search, group: Any) -> tuple[tuple[str, str], list[str]]:
    nodes, limit = counted(group.size, "node"), f"none can have over {counted(group.bound, 'node')}"
    if search.size == group.size:
        return (f"There is a {search.noun} of ", nodes), [search.meaning]
    if group.optimal:
        return (f"The largest {search.noun} has ", nodes), [
            search.meaning,
            "proved: none is larger",
        ]
    headline = f"The largest {search.noun} found in time has ", nodes
    return headline, [search.meaning, f"not proved the largest, but {limit}"]


def _dense_words(group: Any) -> tuple[tuple[str, str], list[str]]:
    subject = f"The densest group of {group.size:,} nodes{'' if group.optimal else ' found'} has "
    proof = f"not proved the best, but none can be over {group.bound:.4g}"
    return (subject, f"contrast {group.contrast:.4g}"), [
        "contrast is the weight per pair inside it, less that between it and the rest",
        "proved: none is higher" if group.optimal else proof,
    ]
