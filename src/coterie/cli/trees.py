"""`--tree`: the whole dendrogram of a hierarchical method, as Newick or as a table of merges."""

import os
from dataclasses import dataclass, replace
from typing import Annotated, Any

import typer

import coterie as ct
from coterie.cli.options import STANDARD_STREAM, option
from coterie.cli.output import Output
from coterie.cli.tables import TABLE_FORMATS
from coterie.cli.terminal import harmless


@dataclass(frozen=True)
class TreeFile:
    tree: Annotated[
        str | None,
        option("Output", "Save the tree of merges: .nwk, or a table as for -o.", metavar="FILE"),
    ] = None

    def check(self, output: Output, *inputs: str | os.PathLike[str]) -> None:
        """Find out before the work that the tree can be saved, and not over another file."""
        from coterie.io.destination import check_writable, is_newick

        if self.tree is None:
            return
        if not (is_newick(self.tree) or _is_table(self.tree)):
            raise typer.BadParameter(
                "end it in .nwk for Newick, or in .csv, .tsv, .json or .parquet",
                param_hint="--tree",
            )
        output.refuse_clash("--tree", self.tree, *inputs)
        check_writable(self.tree)

    def save(self, tree: Any, output: Output) -> list[str]:
        """Write the file, if one was asked for, and return notes on it."""
        if self.tree is None:
            return []
        notes = replace(output, output=self.tree).save(tree, {})
        return [f"the tree is in {harmless(self.tree)}", *notes]


def _is_table(path: str) -> bool:
    from coterie.io.destination import output_format

    try:
        return path != STANDARD_STREAM and output_format(path) in TABLE_FORMATS
    except ct.InputError:
        return False
