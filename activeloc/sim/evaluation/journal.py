"""The outcomes of an evaluation, kept on disk as they come, so that it can resume."""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from activeloc.errors import InputError
from activeloc.files.output import new_file, new_folder
from activeloc.files.paths import typed_path
from activeloc.sim.evaluation.methods import Method
from activeloc.sim.evaluation.suite import Suite
from activeloc.sim.evaluation.trial import Outcome

FORMAT = 1
NAME = "journal.jsonl"


class Journal:
    """A line for each trial and method. Memory holds only where each line is.

    Seeds and methods may be added between runs. A method that was changed, or that failed, runs
    again. Any other change makes it another suite, which needs another folder.
    """

    def __init__(self, folder: Path, suite: Suite) -> None:
        self._suite, path = suite, folder / NAME
        free = {"name", "description", "scene", "seeds", "methods", "timeout_s"}
        fixed = suite.model_dump(exclude=free)
        header = {
            "format": FORMAT,
            "activeloc": version("activeloc"),
            "suite": _digest([fixed, suite.base], suite),
        }
        if not path.is_file():
            with new_file(new_folder(folder) / NAME) as temporary:
                temporary.write_text(json.dumps(header) + "\n")
        self._methods = [_digest([one.model_dump(), _module(one)], suite) for one in suite.methods]
        self._places = np.zeros((suite.trials, len(suite.methods)), int)
        self.succeeded = np.zeros(self._places.shape, bool)
        with path.open("rb") as file:
            if file.readline(1000).strip() != json.dumps(header).encode():
                raise InputError(
                    f"{folder} holds results of other settings, other files or another version of "
                    "activeloc: remove it, or choose another folder"
                )
            self._index(file)
        self._file = path.open("a+b")
        self._file.write(b"\n")  # a run that was killed may have left half a line

    def _key(self, number: int, method: int) -> str:
        suite = self._suite
        return f"{number % suite.combinations} {suite.seed(number)} {self._methods[method]}"

    def _index(self, file: BinaryIO) -> None:
        runs = {self._key(*run): run for run in np.ndindex(self._places.shape)}
        place = file.tell()
        for line in file:
            try:
                entry = json.loads(line)
                run, outcome = runs[entry.pop("key")], Outcome(**entry)
                self._places[run], self.succeeded[run] = place, not outcome.failure
            except ValueError, KeyError, TypeError, AttributeError:
                pass  # it is damaged or no longer asked for; what is missing runs again
            place += len(line)

    def add(self, number: int, method: int, outcome: Outcome) -> None:
        self._places[number, method] = self._file.seek(0, 2)
        self.succeeded[number, method] = not outcome.failure
        entry = {"key": self._key(number, method)} | outcome._asdict()
        self._file.write(json.dumps(entry, separators=(",", ":")).encode() + b"\n")
        self._file.flush()

    def outcome(self, number: int, method: int) -> Outcome:
        self._file.seek(self._places[number, method])
        entry = json.loads(self._file.readline())
        return Outcome(*(entry[field] for field in Outcome._fields))

    def __iter__(self) -> Iterator[tuple[int, int, Outcome]]:
        for number, method in np.ndindex(self._places.shape):
            yield number, method, self.outcome(number, method)

    def close(self) -> None:
        self._file.close()


def _digest(settings: Any, suite: Suite) -> str:
    """Of settings, and of the contents of every file that they name."""
    digest = hashlib.sha256(repr(settings).encode())
    for name in dict.fromkeys(_texts(settings)):
        with suppress(OSError, ValueError):  # most texts name no file
            path = typed_path(name, suite.path.parent)
            if (path / NAME).exists():  # results, in a folder that is named like a method
                continue
            for file in filter(Path.is_file, sorted(path.iterdir()) if path.is_dir() else [path]):
                with file.open("rb") as opened:
                    digest.update(hashlib.file_digest(opened, "sha256").digest())
    return digest.hexdigest()[:16]


def _module(method: Method) -> str | None:
    """The file of a class that is named by its module."""
    module = sys.modules.get(method.use.rpartition(":")[0])
    return getattr(module, "__file__", None)


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, str | Path) and str(node):
        yield re.sub(r"(?<=\.py):\w+$", "", str(node))
    elif isinstance(node, dict | list | tuple):
        for item in node.values() if isinstance(node, dict) else node:
            yield from _texts(item)
