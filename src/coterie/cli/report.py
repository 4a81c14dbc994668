"""`--report`: a page to explore the communities in."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from coterie.cli.methods import Tuning
from coterie.cli.options import Source, option
from coterie.cli.output import Output
from coterie.cli.terminal import harmless, working


@dataclass(frozen=True)
class ReportFile:
    report: Annotated[
        str | None,
        option("Output", "Save an .html page with a verdict, a map and a table.", metavar="FILE"),
    ] = None

    def check(self, output: Output, *inputs: str | os.PathLike[str]) -> None:
        """Find out before the work that the page can be made, and not over another file."""
        if self.report is None:
            return
        from coterie.viz.reports import check_report

        if not self.report.lower().endswith((".html", ".htm")):
            raise typer.BadParameter("end its name in .html", param_hint="--report")
        output.refuse_clash("--report", self.report, *inputs)
        check_report(self.report)

    def save(
        self, graph: Any, found: Any, facts: Mapping[str, Any], tuning: Tuning, source: Source
    ) -> list[str]:
        """Write the page, if one was asked for. `facts` are those of `--validate`, if it ran."""
        if self.report is None:
            return []
        from coterie.validate.significance import Significance
        from coterie.viz.reports import write_report
        from coterie.viz.verdict import Checks, is_quick_to_check, run_checks

        options: dict[str, Any] = {"seed": tuning.seed or 0, "threads": source.threads}
        if facts:
            rows = facts["stability"]["communities"]
            scores = {row["community"]: row["stability"] for row in rows}
            checks = Checks(Significance(**facts["significance"]), scores)
        elif is_quick_to_check(graph):
            checks = run_checks(graph, found, progress=True, **options)
        else:
            checks = None
        with working("Drawing"):
            title = f"Communities in {Path(source.name).name}"
            write_report(
                graph, found, self.report, checks, title=title, method=tuning.title, **options
            )
        return [f"the report is in {harmless(self.report)}"]
