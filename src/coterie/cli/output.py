"""Where a subcommand's result goes: a file, JSON for programs, or a summary for people."""

import contextlib
import json
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import typer
from rich.text import Text

import coterie as ct
from coterie.cli.options import STANDARD_STREAM, option
from coterie.cli.terminal import counted, duration, harmless, show, tell, working

_PANEL = "Output"


@dataclass(frozen=True)
class Output:
    output: Annotated[
        str | None,
        option(
            _PANEL,
            "Save as .csv, .tsv, .json, .parquet, .graphml or .gexf; - prints CSV.",
            "--output",
            "-o",
            metavar="FILE",
        ),
    ] = None
    verbatim: Annotated[
        bool, option(_PANEL, "In CSV, put no ' before names such as =SUM(A1).", "--verbatim")
    ] = False
    as_json: Annotated[bool, option(_PANEL, "Print one JSON object, not a summary.", "--json")] = (
        False
    )

    def __post_init__(self) -> None:
        if self.as_json and self.output == STANDARD_STREAM:
            raise typer.BadParameter("--json and -o - both print; give -o a file")

    def check(self, *inputs: str | os.PathLike[str]) -> None:
        """Find out before the work that the result can be saved, and not over one of `inputs`."""
        from coterie.io.destination import check_writable

        if self.output is None or self.output == STANDARD_STREAM:
            return
        if any(_same_file(self.output, path) for path in inputs):
            raise ct.InputError(f"{self.output!r} is also an input; give -o another name")
        self.check_format(self.output)
        check_writable(self.output)

    def refuse_clash(self, flag: str, path: str, *inputs: str | os.PathLike[str]) -> None:
        """Keep another option's file from replacing an input, or the file of -o."""
        if _resolved(path) in map(_resolved, [*inputs, self.output or STANDARD_STREAM]):
            raise ct.InputError(f"{path!r} is also an input or -o; give {flag} another name")

    def check_format(self, path: str) -> None:
        from coterie.io.destination import output_format

        try:
            output_format(path)
        except ct.InputError as error:
            raise typer.BadParameter(str(error), param_hint="-o") from None

    def save(self, result: Any, settings: Mapping[str, Any]) -> list[str]:
        """Write the file, if one was asked for, and return notes on it."""
        from coterie.io.write import save

        if self.output is None:
            return []
        with contextlib.nullcontext() if self.output == STANDARD_STREAM else working("Writing"):
            return guard_notes(save(result, self.output, settings, verbatim=self.verbatim))

    def footer(self, what: str = "", **seconds: float) -> Text:
        """A summary's last line: how long each step took, by its verb, and where `what` went."""
        steps = (f"{verb.replace('_', ' ')} in {duration(s)}" for verb, s in seconds.items())
        times = f"{', '.join(steps).capitalize()}. " if seconds else ""
        words = ["Saved", what, f"to {harmless(self.output)}."]
        words = words if self.output else ["Save", what, "with -o FILE."]
        return Text(times + " ".join(filter(None, words)), "dim")

    def present(
        self, facts: Mapping[str, Any], notes: Sequence[str], summary: Callable[[], Iterable[Any]]
    ) -> None:
        """Print the `summary`, which includes the `notes`, unless a program is reading."""
        if not self.as_json and self.output != STANDARD_STREAM:
            show(*summary())
            return
        for note in notes:
            tell("note", note)
        if self.as_json:
            print(json.dumps(_without_nan({**facts, "notes": notes}), allow_nan=False))


def guard_notes(guarded: int) -> list[str]:
    note = (
        f"{counted(guarded, 'name')} written with a leading ' so that no spreadsheet runs "
        f"{'it' if guarded == 1 else 'them'}; --verbatim leaves names alone"
    )
    return [note] if guarded else []


def _resolved(path: str | os.PathLike[str]) -> str:
    return os.path.realpath(os.path.expanduser(path))  # noqa: PTH111 (Path's may raise)


def _same_file(output: str, path: str | os.PathLike[str]) -> bool:
    def status(name: str | os.PathLike[str]) -> os.stat_result:
        return os.stat(0 if name == STANDARD_STREAM else os.path.expanduser(name))  # noqa: PTH111, PTH116

    with contextlib.suppress(OSError):
        return os.path.samestat(status(output), status(path))
    return False


def _without_nan(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, Mapping):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
