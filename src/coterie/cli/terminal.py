"""Text for the terminal. Whatever came from the user's files stays text, and is never markup."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from typing import Any

from coterie.runtime.progress import reporting
from coterie.runtime.wording import counted as counted
from coterie.runtime.wording import harmless as harmless

_PATIENT_SECONDS = 0.6
_STYLES = {"error": "bold red", "note": "yellow"}


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s"


def console(*, stderr: bool = False) -> Any:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(*parts: Any) -> None:
    """Print Rich's renderables, or plain text, to standard output."""
    screen = console()
    with screen.capture() as captured:
        for part in parts:
            screen.print(part)
    text = "".join(line.rstrip() + "\n" for line in captured.get().splitlines())
    # Rich would make a closed pipe an error, and fail on a name that the encoding lacks.
    sys.stdout.write(text.encode(screen.encoding, "backslashreplace").decode(screen.encoding))


@contextlib.contextmanager
def working(stage: str) -> Iterator[None]:
    """Show a bar if the block, which reports no progress of its own, turns out to be long."""
    with reporting(True) as report:
        timer = threading.Timer(_PATIENT_SECONDS, report, (stage, 0, None))
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


def tell(kind: str, message: str) -> None:
    """Print an "error" or a "note" to standard error, on one line."""
    from rich.text import Text

    line = Text.assemble((f"{kind}: ", _STYLES[kind]), harmless(message))
    console(stderr=True).print(line, soft_wrap=True)
