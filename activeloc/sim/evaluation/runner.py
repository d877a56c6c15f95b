"""A whole evaluation: trials spread over cores or a cluster, and the files that result."""

from collections.abc import Callable, Generator
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from activeloc.errors import InputError
from activeloc.settings.models import validate
from activeloc.settings.tuning import Tuning, load_ears
from activeloc.sim.evaluation.journal import Journal
from activeloc.sim.evaluation.report import write_report
from activeloc.sim.evaluation.results import Results
from activeloc.sim.evaluation.suite import Suite
from activeloc.sim.evaluation.trial import Outcome, attempt
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import fitting_ears

CONNECT_S = 10

Run = tuple[int, int]
"""The numbers of a trial and of a method."""


def evaluate(
    suite: Suite,
    folder: Path,
    *,
    jobs: int | None = None,
    dask: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Results:
    """Run what the folder does not hold yet, then write the tables and the report."""
    check(suite)
    with ExitStack() as stack:
        crashes = _join_cluster(dask, stack) if dask else BrokenProcessPool
        journal = stack.enter_context(closing(Journal(folder, suite)))
        waiting = [(int(number), int(method)) for number, method in np.argwhere(~journal.succeeded)]
        total = journal.succeeded.size
        progress(total - len(waiting), total)
        useful = max(len(waiting), 2)  # one job would run in this process, where a crash ends all
        workers = -1 if dask and not jobs else min(jobs or effective_n_jobs(-1), useful)
        outcomes = stack.enter_context(closing(_outcomes(suite, waiting, workers, crashes)))
        for done, (run, outcome) in enumerate(outcomes, total - len(waiting) + 1):
            journal.add(*run, outcome)
            progress(done, total)
        results = Results(suite, journal)
        results.write_tables(folder)
        write_report(results, folder / "report.html")
    return results


def check(suite: Suite) -> None:
    """Refuse at once what would fail trial after trial."""
    for method in suite.methods:
        method.check()
        if suite.recordings:
            method.for_recording(Tuning(), suite.path)
    if suite.recordings:
        return
    scenes: list[Any] = [suite.trial(number).settings for number in range(suite.combinations)]
    for method in suite.methods:
        sighted = (validate(Scene, method.applied(one), suite.path).camera for one in scenes)
        if method.kind == "eyes-only" and not any(sighted):
            raise InputError(f"{method.name} needs a camera, as in `set: {{camera.fov_deg: 70}}`")
    load = cache(load_ears)
    for settings in (*scenes, *(method.applied(scenes[0]) for method in suite.methods)):
        fitting_ears(validate(Scene, settings, suite.path), load)


def _attempt(suite: Suite, run: Run) -> tuple[Run, Outcome]:
    return run, attempt(suite, run[0], suite.methods[run[1]])


def _outcomes(
    suite: Suite, waiting: list[Run], workers: int, crashes: type[Exception]
) -> Generator[tuple[Run, Outcome]]:
    """A trial that kills its process takes others down too, so the next few then run singly."""
    left, suspects = dict.fromkeys(waiting), 0
    while left:
        batch = [next(iter(left))] if suspects else list(left)
        parallel = Parallel(workers, return_as="generator_unordered", batch_size=1)
        try:
            for run, outcome in parallel(delayed(_attempt)(suite, run) for run in batch):
                del left[run]
                yield run, outcome
            suspects = max(suspects - 1, 0)
        except crashes:
            if len(batch) == 1:
                del left[batch[0]]
                labels = suite.trial(batch[0][0]).labels
                yield batch[0], Outcome(labels, {}, [], "its process crashed, or ran out of memory")
            suspects = 0 if suspects else 2 * effective_n_jobs(workers)


def _join_cluster(address: str, stack: ExitStack) -> type[Exception]:
    """Send joblib's work to a Dask scheduler. Returns the error that a crashed worker raises."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--dask needs Dask: pip install 'activeloc[dask]'") from None
    try:
        client = stack.enter_context(Client(address, timeout=CONNECT_S))
        client.wait_for_workers(1, timeout=CONNECT_S)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler with workers answers at {address}: {error}") from None
    stack.enter_context(parallel_config(backend="dask"))
    return cast(type[Exception], KilledWorker)
