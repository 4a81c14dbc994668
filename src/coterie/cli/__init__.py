"""The `coterie` command: one file a subcommand, each listed in `COMMANDS`.

Help must be quick, so these modules reach the library through `ct`, which loads names on first
use, or import it inside their functions.
"""

import gc
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import coterie as ct
from coterie.cli.compare import compare
from coterie.cli.detect import detect
from coterie.cli.find import find
from coterie.cli.generate import generate
from coterie.cli.options import option
from coterie.cli.running import as_command
from coterie.cli.scan import scan
from coterie.cli.score import score
from coterie.cli.split import split
from coterie.cli.update import update

COMMANDS: list[Callable[..., None]] = [detect, update, score, split, find, compare, scan, generate]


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
    version: Annotated[
        bool,
        option("Options", "Show the version.", "--version", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Find the communities in a graph. Start with: coterie detect edges.csv"""


def run(arguments: Sequence[str] | None = None) -> None:
    """Run the command with these arguments, and exit."""
    app = typer.Typer(
        cls=_Group,
        callback=_overview,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for command in COMMANDS:
        app.command(cls=_Command)(as_command(command))
    app(arguments, prog_name="coterie")


def main() -> None:
    # Loading Numba makes many objects and little garbage. Collecting less often, and not at all
    # on the way out, saves a fifth of a small job's time.
    gc.set_threshold(200_000)
    try:
        run()
    finally:
        gc.freeze()
