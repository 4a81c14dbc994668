"""Walking an XML file as a stream, without fetching or expanding any entity."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn
from xml.parsers import expat

from coterie.io.formats.listing import MAX_DEPTH
from coterie.io.source import BLOCK_BYTES, Source, as_utf8
from coterie.io.text.blocks import count_lines
from coterie.runtime.errors import InputError

MAX_TAG_BYTES = 2**24  # Expat scans an unfinished tag again with each block

Fields = Mapping[str, str]  # an element's XML attributes


@dataclass(slots=True)
class Scope:
    """What to do inside an element. Each of `children` reads one as it opens, and gives its scope.

    These functions report a fault as an `InputError` that completes "line 7 …".
    """

    children: Mapping[str, Callable[[Fields], "Scope"]] = field(default_factory=dict)
    take_text: Callable[[str], None] | None = None  # gets the text ahead of any child
    is_deep: bool = False  # whether `children` also count below an unknown element


SKIP = Scope()


class XmlStream:
    """A parser for a file whose outermost element is `root`, and has this `scope`."""

    def __init__(self, source: Source, root: str, scope: Scope) -> None:
        self.comments: set[str] = set()  # those ahead of the root
        self.is_utf8 = True
        self._source, self._is_recoded = source, source.encoding != "utf-8"
        self._parser = parser = expat.ParserCreate("utf-8" if self._is_recoded else None)
        self._n_bytes = 0
        if hasattr(parser, "SetReparseDeferralEnabled"):  # each `feed` must take effect at once
            parser.SetReparseDeferralEnabled(False)
        parser.buffer_text = True
        parser.CommentHandler = self.comments.add
        parser.XmlDeclHandler = self._take_declaration
        parser.StartDoctypeDeclHandler = _refuse_definitions
        parser.SkippedEntityHandler = _refuse_entity
        _follow_scopes(parser, root, scope)

    def read(self, feed: Callable[[bytes], None]) -> None:
        """Hand each block of the file to `feed`, which passes on all its bytes."""
        with self._source.open() as stream:
            blocks = iter(lambda: stream.read(BLOCK_BYTES), b"")
            for block in as_utf8(stream, self._source.encoding) if self._is_recoded else blocks:
                feed(block)
                if self._n_bytes - self._parser.CurrentByteIndex > MAX_TAG_BYTES:
                    raise InputError(
                        f"line {self._parser.CurrentLineNumber} has a tag or comment longer than "
                        f"the limit of {MAX_TAG_BYTES >> 20} MiB; check that it is closed"
                    )
        _parse(self._parser, b"", is_last=True)

    def parse(self, text: bytes) -> None:
        if text:
            self._n_bytes += len(text)
            _parse(self._parser, text)

    def skip(self, elements: bytes) -> None:
        """Pass over well-formed elements. Blanks stand in, to keep lines and columns right."""
        last_line = elements[max(elements.rfind(b"\n"), elements.rfind(b"\r")) + 1 :]
        self.parse(b"\n" * count_lines(elements) + b" " * len(last_line.decode()))

    def _take_declaration(self, _version: str, encoding: str | None, _standalone: int) -> None:
        self.is_utf8 = self._is_recoded or (encoding or "utf-8").lower() == "utf-8"


def _follow_scopes(parser: Any, root: str, root_scope: Scope) -> None:
    scopes, texts, prefix = [root_scope], list[str](), ""

    def open_root(tag: str, _: Fields) -> None:
        nonlocal prefix
        if tag.rpartition(":")[2] != root:
            raise InputError(
                f"opens with <{tag[:40]}>, not <{root}>; name its format with format= (--format)"
            )
        prefix = tag.removesuffix(root)
        parser.StartElementHandler, parser.CommentHandler = open_element, None

    def open_element(tag: str, fields: Fields) -> None:
        outer = scopes[-1]
        if outer.take_text:
            if (text := gathered()).strip():
                outer.take_text(text)
            outer = scopes[-1] = Scope(outer.children, None, outer.is_deep)
        read = outer.children.get(tag.removeprefix(prefix))
        scope = read(fields) if read else outer if outer.is_deep else SKIP
        scopes.append(scope)
        if scope.take_text:
            parser.CharacterDataHandler = texts.append
        if len(scopes) > MAX_DEPTH:
            raise InputError(f"nests elements deeper than the limit of {MAX_DEPTH}; flatten them")

    def close_element(_: str) -> None:
        if take_text := scopes.pop().take_text:
            take_text(gathered())

    def gathered() -> str:
        parser.CharacterDataHandler = None
        text = "".join(texts)
        texts.clear()
        return text

    parser.StartElementHandler, parser.EndElementHandler = open_root, close_element


def _parse(parser: Any, piece: bytes, *, is_last: bool = False) -> None:
    try:
        parser.Parse(piece, is_last)
        return
    except InputError as error:
        problem = str(error)
    except KeyError as error:
        problem = f"has an element without the attribute {error}; add it"
    except (ValueError, LookupError) as error:
        problem = f"declares an encoding that XML lacks ({error}); pass encoding= (--encoding)"
    except expat.ExpatError as error:
        mend = "check that the file is whole" if is_last else "correct it, or check its encoding"
        problem = f"is not valid XML at column {error.offset + 1} ({expat.ErrorString(error.code)})"
        problem += f"; {mend}"
    raise InputError(f"line {parser.CurrentLineNumber} {problem}")


def _refuse_definitions(_name: str, _system: Any, _public: Any, has_definitions: int) -> None:
    if has_definitions:
        raise InputError("has a DOCTYPE with definitions, which are never expanded; remove them")


def _refuse_entity(name: str, _: int) -> NoReturn:
    raise InputError(f"uses the entity {name[:40]!r}, which is never fetched; write its text out")
