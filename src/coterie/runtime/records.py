"""The base of the immutable types that users hold."""

import dataclasses
from collections.abc import Hashable
from typing import Any, NoReturn

import numpy as np

from coterie.runtime.arrays import frozen


def _refuse(held: Any, *_: Any, **__: Any) -> NoReturn:
    raise TypeError("this is part of a graph or a result, which never changes; change its .copy()")


def _not_in_place(held: Any, other: Any) -> Any:
    return NotImplemented  # so `a |= b` makes a new object, as it does of a frozenset


class ReadOnlySet(set[Hashable]):
    """A record's own set, handed out without a copy. Copies and pickles of it are plain sets."""

    __slots__ = ()
    add = clear = discard = pop = remove = update = _refuse
    difference_update = intersection_update = symmetric_difference_update = _refuse
    __ior__ = __iand__ = __isub__ = __ixor__ = _not_in_place

    def __reduce__(self) -> tuple[Any, ...]:
        return set, (list(self),)

    def __repr__(self) -> str:
        return repr(set(self))


class ReadOnlyDict(dict[Any, Any]):
    """Likewise, for a dict."""

    __slots__ = ()
    __setitem__ = __delitem__ = clear = pop = popitem = setdefault = update = _refuse
    __ior__ = _not_in_place

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Record:
    """A frozen dataclass whose arrays are read-only, and which pickles without its caches."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray) and value.flags.writeable:
                object.__setattr__(self, name, frozen(value))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in dataclasses.fields(self))
