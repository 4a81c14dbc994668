"""`coterie detect` on a Dask cluster."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.text import Text

import coterie as ct
from coterie.cli.methods import Tuning
from coterie.cli.options import STANDARD_STREAM, Source, option
from coterie.cli.output import Output
from coterie.cli.summary import asides, partition_facts
from coterie.cli.terminal import counted, harmless, working

_PANEL = "On a cluster"
_TUNING = ("resolution", "iterations", "seed")
_NOT_TAKEN = ("bipartite", "sheet")


@dataclass(frozen=True)
class OnCluster:
    scheduler: Annotated[
        str | None, option(_PANEL, "Run on this Dask cluster; FILE is a folder.", metavar="ADDRESS")
    ] = None
    workers: Annotated[
        int | None, option(_PANEL, "Start so many local Dask workers.", min=1, metavar="N")
    ] = None
    shards: Annotated[
        int | None, option(_PANEL, "How many shards hold the edges.", min=1, metavar="N")
    ] = None
    handover: Annotated[
        int | None, option(_PANEL, "Finish on one worker at so many edges.", min=0, metavar="N")
    ] = None

    def __post_init__(self) -> None:
        if self.scheduler is not None and self.workers:
            raise typer.BadParameter("--workers starts a cluster, and --scheduler names one")
        if not self.is_wanted and (self.shards, self.handover) != (None, None):
            raise typer.BadParameter("--shards and --handover need --scheduler or --workers")

    @property
    def is_wanted(self) -> bool:
        return self.scheduler is not None or self.workers is not None

    def detect(self, output: Output, tuning: Tuning, source: Source, *others: Any) -> None:
        """Do the whole of `detect`. No option of the `others` groups applies."""
        from coterie.distributed.result import new_folder

        options = self._options(tuning, source, others)
        folder = output.output if _names_a_folder(output.output) else None
        if folder is None:
            output.check(source.file)
        else:
            new_folder(folder)

        started = time.perf_counter()
        with self._client(source.threads) as client:
            found = ct.distributed.leiden(source.file, client=client, progress=True, **options)
        seconds = time.perf_counter() - started
        settings = {"method": "leiden", "seed": 0, **tuning.given}
        remarks = output.save(found, settings) if folder is None else []
        if folder is not None:
            with working("Writing"):
                found.write(folder)

        def summary() -> Iterator[Any]:
            size = f"{counted(found.nodes.size, 'node')}, {counted(found.n_edges, 'edge')}"
            kind = f"{'un' * (not found.directed)}directed, {'un' * (not found.weighted)}weighted"
            yield Text.assemble((harmless(source.name), "bold"), f": {size}, {kind}")
            yield from asides(found.notes)
            count = (counted(len(found), "community", "communities"), "bold cyan")
            score = (f"modularity {found.modularity:.4f}", "bold cyan")
            yield Text.assemble("\nLeiden found ", count, " with ", score)
            yield output.footer(read_and_found=seconds)
            yield from asides(remarks)

        facts: dict[str, Any] = {
            "nodes": found.nodes.size,
            "edges": found.n_edges,
            "directed": found.directed,
        }
        facts |= {"weighted": found.weighted, "bipartite": False, **partition_facts(found)}
        facts |= {**settings, "seconds": {"detect": seconds}}
        output.present(facts, [*found.notes, *remarks], summary)

    def _options(self, tuning: Tuning, source: Source, others: tuple[Any, ...]) -> dict[str, Any]:
        """The library's options. One that a cluster cannot honour is bad usage."""
        if tuning.method != "leiden":
            raise typer.BadParameter(f"a cluster runs only leiden, not {tuning.method}")
        if tuning.iterations == "stable":
            raise typer.BadParameter("on a cluster, --iterations must be a count")
        if source.file == STANDARD_STREAM:
            raise typer.BadParameter("a cluster reads files, not standard input")
        refused = [name for name in tuning.given if name not in _TUNING]
        refused += [name for name in _NOT_TAKEN if getattr(source, name)]
        refused += ["threads"] * bool(source.threads and not self.workers)
        for group in others:
            refused += [k for k, value in vars(group).items() if value != getattr(type(group), k)]
        if refused:
            raise typer.BadParameter(f"a cluster does not take --{refused[0].replace('_', '-')}")
        chosen = {**source.reading, **tuning.given, "shards": self.shards}
        chosen |= {} if self.handover is None else {"handover": self.handover}
        return {k: value for k, value in chosen.items() if k not in (*_NOT_TAKEN, "threads")}

    @contextlib.contextmanager
    def _client(self, threads: int | None) -> Iterator[Any]:
        from coterie.distributed.cluster import dask_module, local_client

        with contextlib.ExitStack() as stack:
            with working("Reaching the cluster"):
                if self.workers:
                    client = stack.enter_context(local_client(self.workers, threads or 1))
                else:
                    try:
                        client = dask_module().Client(self.scheduler, set_as_default=False)
                    except (OSError, ValueError) as error:
                        raise ct.InputError(
                            f"no scheduler answers at {self.scheduler!r} ({error}); give the "
                            "address that `dask scheduler` prints"
                        ) from error
                    stack.enter_context(client)
            yield client


def _names_a_folder(output: str | None) -> bool:
    if output is None or output == STANDARD_STREAM:
        return False
    return output.endswith("/") or "://" in output or not Path(output).suffix
