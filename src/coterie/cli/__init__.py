"""The `coterie` command: a module and a function for each name in `COMMANDS`.

Help must be quick, so these modules reach the library through `ct`, which loads names on first
use, or import it inside their functions.
"""

import gc
import importlib
import re
import sys
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

import coterie as ct
from coterie.cli.options import GENERAL
from coterie.cli.running import as_command

COMMANDS = ("detect", "update", "score", "split", "find", "compare", "scan", "generate")

_LIST_OPTIONS = ("--sizes", "--resolutions")
_LIST_ITEM = re.compile(r"[\d.]+(e[-+]?\d+)?,?")


class _PlainHelp:
    """Shows --help as the other flags are shown, without a type."""

    def get_help_option(self, context: Any) -> Any:
        flag = super().get_help_option(context)  # type: ignore[misc]
        flag.metavar = ""
        return flag


class _Group(_PlainHelp, TyperGroup):
    pass


class _Command(_PlainHelp, TyperCommand):
    pass


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"coterie {ct.__version__}")
        raise typer.Exit


def _overview(
    version: bool = GENERAL.flag(
        "Show the version.", "--version", callback=_print_version, is_eager=True
    ),
) -> None:
    """Find the communities in a graph. Start with: coterie detect edges.csv"""


def _with_lists_joined(arguments: Sequence[str]) -> list[str]:
    """Typer gives an option a fixed number of words, so `--sizes 10 24` must become one."""
    words = list(arguments)
    for start, word in enumerate(words, 1):
        if word in _LIST_OPTIONS and (items := [*takewhile(_LIST_ITEM.fullmatch, words[start:])]):
            words[start : start + len(items)] = [" ".join(items)]
    return words


def run(arguments: Sequence[str]) -> None:
    """Run the command with these arguments, and exit."""
    app = typer.Typer(
        cls=_Group,
        callback=_overview,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    # Typer prepares every option of every subcommand that it is given, which is slow.
    for name in [name for name in COMMANDS if name in arguments[:1]] or COMMANDS:
        module = importlib.import_module(f"coterie.cli.{name}")
        app.command(cls=_Command)(as_command(getattr(module, name)))
    app(_with_lists_joined(arguments), prog_name="coterie")


def main() -> None:
    # Loading Numba makes many objects and little garbage. Collecting less often, and not at all
    # on the way out, saves a fifth of a small job's time.
    gc.set_threshold(200_000)
    try:
        run(sys.argv[1:])
    finally:
        gc.freeze()
