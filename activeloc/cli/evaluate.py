"""`activeloc evaluate`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from activeloc.errors import InputError

if TYPE_CHECKING:
    from activeloc.sim.evaluation.results import Results
    from activeloc.sim.evaluation.suite import Suite

MOST_CAUSES = 3


def evaluate(
    suite: Annotated[Path, Argument(metavar="SUITE.yaml", help="The trials and the methods.")],
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="DIR", help="A new folder, or that of a run to resume."),
    ] = None,
    jobs: Annotated[
        int | None,
        Option("-j", "--jobs", min=1, max=256, help="Processes. By default, one a core."),
    ] = None,
    dask: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    ] = None,
    replay: Annotated[
        int | None, Option(metavar="TRIAL", help="Play one trial, and record it if -o is given.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="The method to replay. By default, the first.")
    ] = None,
) -> None:
    """Compare methods or designs over many scenes, and write a report."""
    if replay is None and not output:
        raise InputError("say where the results go, as in -o results")
    if replay is None and method:
        raise InputError("--method goes with --replay. A suite's methods are listed in its file")
    from activeloc.sim.evaluation.suite import load_suite

    if replay is not None:
        _replay(load_suite(suite), replay, method, output)
    elif output:
        _run(load_suite(suite), output, jobs, dask)


def _run(suite: Suite, folder: Path, jobs: int | None, dask: str | None) -> None:
    from activeloc.cli.console import console, printable, progress, warn
    from activeloc.sim.evaluation import runner

    with progress() as bar:
        task = bar.add_task("Starting", total=None)

        def advance(done: int, total: int) -> None:
            bar.update(task, description=f"{done:,} of {total:,} runs", completed=done, total=total)
            if not console.is_terminal and done * 10 // total > (done - 1) * 10 // total:
                console.print(f"{done:,} of {total:,} runs")

        try:
            results = runner.evaluate(suite, folder, jobs=jobs, dask=dask, progress=advance)
        except KeyboardInterrupt:
            console.print("Stopped. The same command resumes.")
            raise
    _show(results)
    if not (results.failed or results.heard_anyone):
        warn("nobody speaks for longer than settle_s, so there are no errors: are there talkers?")
    for cause, runs in list(results.failures.items())[:MOST_CAUSES]:
        number, method = runs[0]
        warn(f"{len(runs)} failed, first trial {number} with {suite.methods[method].name}: {cause}")
    console.print(printable(f"Wrote {folder / 'report.html'} and results.csv"), soft_wrap=True)
    if results.failed:
        raise Exit(1)


def _show(results: Results) -> None:
    from rich import box
    from rich.table import Table

    from activeloc.cli.console import console, printable
    from activeloc.sim.evaluation.measures import HEADLINES, MEASURES, shown

    table = Table("Method", box=box.SIMPLE_HEAD, show_edge=False)
    for name in HEADLINES:
        table.add_column(MEASURES[name].title, justify="right")
    for index, method in enumerate(results.suite.methods):
        means = (shown(name, results.interval(name, index).mean) for name in HEADLINES)
        table.add_row(printable(method.name), *means)
    console.print(table)


def _replay(suite: Suite, number: int, name: str | None, folder: Path | None) -> None:
    from activeloc.cli.console import console, printable
    from activeloc.settings.models import suggest
    from activeloc.sim.evaluation.measures import MEASURES
    from activeloc.sim.evaluation.trial import play

    methods = {method.name: method for method in suite.methods}
    if not 0 <= number < suite.trials:
        raise InputError(f"this suite's trials are numbered from 0 to {suite.trials - 1}")
    if name and name not in methods:
        raise InputError(f"the suite has no method {name!r}. {suggest(name, list(methods))}")
    outcome = play(suite, number, methods[name] if name else suite.methods[0], folder)
    measures = {name: outcome.measures[name] for name in MEASURES if name in outcome.measures}
    for key, value in (outcome.labels | measures).items():
        print(printable(f"{key}: {value}"))
    if folder:
        message = f"Recorded. To watch the scene: activeloc run {folder / 'scene.yaml'} --view"
        console.print(printable(message), soft_wrap=True)
