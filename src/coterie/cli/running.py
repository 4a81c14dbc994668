"""What surrounds every subcommand: its shared options, its notes, and its exit code."""

import contextlib
import dataclasses
import inspect
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import typer

import coterie as ct
from coterie.cli.terminal import tell
from coterie.runtime.extras import MissingExtraError

BAD_INPUT = 1


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """`function` as Typer needs it. A parameter that is a dataclass stands for all its fields."""
    parameters = inspect.signature(function).parameters.values()
    groups: dict[str, Any] = {
        p.name: p.annotation for p in parameters if dataclasses.is_dataclass(p.annotation)
    }
    flat = [
        field.replace(kind=field.KEYWORD_ONLY)
        for p in parameters
        for field in (_fields(p.annotation) if p.name in groups else [p])
    ]

    def command(**given: Any) -> None:
        with _exit_codes(), _warnings_as_notes():
            for name, group in groups.items():
                given[name] = group(**{p.name: given.pop(p.name) for p in _fields(group)})
            with _compile_notice():
                function(**given)
            sys.stdout.flush()

    command.__name__, command.__doc__ = function.__name__, function.__doc__
    command.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    return command


def _fields(group: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(group).parameters.values())


@contextlib.contextmanager
def _exit_codes() -> Iterator[None]:
    """Typer itself exits with 2 for bad usage, and with 130 on Ctrl-C."""
    try:
        yield
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        _discard_output()
    except (ct.InputError, MissingExtraError, OSError, MemoryError) as error:
        if isinstance(error, OSError):
            _discard_output()
        tell(
            "error", "there is not enough memory" if isinstance(error, MemoryError) else str(error)
        )
        raise typer.Exit(BAD_INPUT) from None


def _discard_output() -> None:
    """Keep Python from failing again, at exit, on output that could not be written."""
    with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


@contextlib.contextmanager
def _warnings_as_notes() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("default", ct.CoterieWarning)
        warnings.showwarning = lambda message, *_, **__: tell("note", str(message))
        yield


@contextlib.contextmanager
def _compile_notice() -> Iterator[None]:
    """Explain the pause, the first time that a kernel is not in Numba's cache."""
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        is_due = True

        def on_start(self, _: Any) -> None:
            if self.is_due:
                self.is_due = False
                tell("note", "compiling for this machine, which takes some seconds the first time")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
