"""From a subcommand's options to a call of the library, whose signatures say who takes what."""

import inspect
from collections.abc import Mapping
from operator import attrgetter
from typing import Any, NamedTuple

import coterie as ct
from coterie.cli.options import refuse
from coterie.runtime.wording import harmless


class Method(NamedTuple):
    title: str
    function: str  # its name in `ct`, so that it is loaded only when it is used

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(attrgetter(self.function)(ct)).parameters

    def check(self, subject: str, options: Mapping[str, Any]) -> None:
        """Refuse the options that the function does not take. Users know it as `subject`."""
        refuse(subject, [name for name in options if name not in self.parameters])

    def settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """What a saved result and --json record of a run: `options`, and the other defaults."""
        defaults = {
            name: each.default
            for name, each in self.parameters.items()
            if each.default not in (None, each.empty) and name != "progress"
        }
        return defaults | {
            name: harmless(value) if isinstance(value, str) else value
            for name, value in options.items()
        }

    def run(self, *arguments: Any, threads: int | None, **options: Any) -> Any:
        common = {"threads": threads, "progress": True}
        options |= {name: value for name, value in common.items() if name in self.parameters}
        return attrgetter(self.function)(ct)(*arguments, **options)
