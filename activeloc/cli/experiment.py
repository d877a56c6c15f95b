"""`activeloc experiment`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from activeloc.errors import InputError
from activeloc.neural.experiments import NAMES

if TYPE_CHECKING:
    from activeloc.neural.experiments._conduct import Report


def experiment(
    names: Annotated[
        list[str] | None, Argument(metavar="NAME", help=f"Any of: {', '.join(NAMES)}.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="DIR", help="The folder for NAME.png and NAME.csv."),
    ] = None,
    everything: Annotated[bool, Option("--all", help="Run every experiment.")] = False,
) -> None:
    """Reproduce a published effect, with a figure and a table."""
    chosen = _chosen(names or [], everything)
    if not output:
        raise InputError("say where the results go, as in -o results")
    for table in (output / f"{name}.csv" for name in chosen):
        if table.exists():
            raise InputError(f"{table} exists already: remove it, or choose another folder")
    from activeloc.cli.console import console, printable, progress
    from activeloc.neural.experiments._conduct import conduct

    with progress() as bar:
        task = bar.add_task("", total=len(chosen))
        for done, name in enumerate(chosen):
            bar.update(task, description=name, completed=done)
            _show(name, conduct(name, output))
    console.print(printable(f"The figures and tables are in {output}"), soft_wrap=True)


def _chosen(given: list[str], everything: bool) -> list[str]:
    if everything == bool(given):
        raise InputError(f"give either --all or an experiment's name: {', '.join(NAMES)}")
    names = list(dict.fromkeys(name.lower().replace("_", "-") for name in given))
    for name in names:
        if name not in NAMES:
            raise InputError(f"{name!r} is not an experiment. They are: {', '.join(NAMES)}")
    return names or list(NAMES)


def _show(name: str, report: Report) -> None:
    from rich import box
    from rich.table import Column, Table

    from activeloc.cli.console import console

    columns = "", Column("Ours", justify="right", no_wrap=True), "Published", Column(min_width=7)
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for finding in report.findings:
        table.add_row(finding.what, finding.ours, finding.published, finding.verdict)
    console.print(f"{name}: {report.title}", style="bold")
    console.print(report.method, table)
