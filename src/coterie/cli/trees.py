"""`--tree`: the whole dendrogram of a hierarchical method, as Newick or as a table of merges."""

import os
from dataclasses import dataclass, replace
from typing import Annotated, Any

import typer

import coterie as ct
from coterie.cli.options import STANDARD_STREAM, option
from coterie.cli.output import Output
from coterie.cli.tables import save_columns
from coterie.cli.terminal import harmless

_NEWICK = (".nwk", ".newick", ".tree", ".tre")
_TABLES = (".csv", ".tsv", ".json", ".parquet")


@dataclass(frozen=True)
class TreeFile:
    tree: Annotated[
        str | None,
        option("Output", "Save the tree of merges: .nwk, or a table as for -o.", metavar="FILE"),
    ] = None

    def check(self, output: Output, *inputs: str | os.PathLike[str]) -> None:
        """Find out before the work that the tree can be saved, and not over another file."""
        from coterie.io.destination import check_writable

        if self.tree is None:
            return
        if not (self._is_newick or self._is_table):
            raise typer.BadParameter(
                f"end it in .nwk for Newick, or in one of {', '.join(_TABLES)}", param_hint="--tree"
            )
        output.refuse_clash("--tree", self.tree, *inputs)
        check_writable(self.tree)

    def save(self, tree: Any, output: Output) -> list[str]:
        """Write the file, if one was asked for, and return notes on it."""
        if self.tree is None:
            return []
        from coterie.io.destination import whole_file
        from coterie.io.spelling import utf8
        from coterie.io.trees import merge_columns, to_newick

        notes = [f"the tree is in {harmless(self.tree)}"]
        if self._is_table:
            return notes + save_columns(
                replace(output, output=self.tree), "tree", merge_columns(tree)
            )
        with whole_file(self.tree) as stream:
            stream.write(utf8(to_newick(tree)))
        return notes

    @property
    def _is_newick(self) -> bool:
        return str(self.tree).lower().endswith(_NEWICK)

    @property
    def _is_table(self) -> bool:
        from coterie.io.destination import output_format

        try:
            return self.tree != STANDARD_STREAM and f".{output_format(str(self.tree))}" in _TABLES
        except ct.InputError:
            return False
