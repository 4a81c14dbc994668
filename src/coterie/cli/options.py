"""How options are declared, and those that several subcommands share.

An option has the library's name for it, and is `None` unless it was given, so that defaults are
the library's own.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import typer

STANDARD_STREAM = "-"

Null = Literal["configuration", "bipartite", "erdos-renyi", "constant"]


class Panel(NamedTuple):
    """A heading in the help. Its methods declare the options under it."""

    title: str

    def option(
        self, metavar: str, help: str, *flags: str, default: Any = None, **details: Any
    ) -> Any:
        details |= {"metavar": metavar, "rich_help_panel": self.title, "show_default": False}
        return typer.Option(default, *flags, help=help, **details)

    def flag(self, help: str, *flags: str, **details: Any) -> Any:
        return self.option("", help, *flags, **details)

    def name(self, help: str, *flags: str, default: str | None = None) -> Any:
        return self.option("NAME", help, *flags, default=default)

    def count(self, help: str, *flags: str, least: int = 1, default: int | None = None) -> Any:
        return self.option("N", help, *flags, min=least, default=default)

    def number(self, help: str, metavar: str = "X") -> Any:
        return self.option(metavar, help, parser=number)

    def file(self, help: str, *flags: str) -> Any:
        """Typer does not look at it: a file that cannot be read is bad input, not bad usage."""
        return self.option("FILE", help, *flags)

    def resolution(self) -> Any:
        return self.number("Above 1 for smaller communities, below for larger; 1 by default.")

    def null(self) -> Any:
        return self.name("What chance means: configuration, bipartite, erdos-renyi or constant.")

    def time_limit(self, methods: str) -> Any:
        return self.number(f"For {methods}: then settle for the best so far.", "SECONDS")


GENERAL = Panel("Options")
SEED = GENERAL.count("One seed gives one answer; 0 by default.", least=0)
THREADS = GENERAL.count("How many to use; by default, one for each core.")
OVERLAPPING = GENERAL.flag("Let a table list a node in several communities.", "--overlapping")
AS_JSON = Panel("Output").flag("Print one JSON object, not a summary.", "--json")


def number(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not a finite number of at least 0")


def count(text: str) -> int:
    if not (text.isdecimal() and len(text) < 20 and int(text)):
        raise typer.BadParameter(f"{text!r} is not a whole number of at least 1")
    return int(text)


def list_of(parse: Callable[[str], Any]) -> Callable[[str], list[Any]]:
    """The parser of items with commas or spaces between them."""
    return lambda text: [parse(item) for item in text.replace(",", " ").split() or [text]]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def flag_of(name: str) -> str:
    return "-k" if name == "k" else f"--{name.replace('_', '-')}"


def refuse(subject: str, names: Iterable[str]) -> None:
    """It is bad usage if there are any of these options."""
    for name in names:
        raise typer.BadParameter(f"{subject} does not take {flag_of(name)}")


def refuse_both(reason: str, **options: Any) -> None:
    """It is bad usage if both of two options were given."""
    if len(given(**options)) > 1:
        raise typer.BadParameter(f"{' and '.join(map(flag_of, options))} {reason}; give only one")
