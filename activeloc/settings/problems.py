"""Pydantic's complaints, in the words of a settings file."""

import re

from pydantic_core import ErrorDetails

MAX_MESSAGES = 5


def explain_all(details: list[ErrorDetails]) -> list[str]:
    """One for each setting. Of the forms that it might have had, the one that got furthest."""
    places = [(_place(detail), detail) for detail in details[:100]]
    problems: dict[str, str] = {}
    for where, detail in sorted(places, key=lambda place: place[1]["type"].endswith("_type")):
        if not any(other.startswith((f"{where}.", f"{where}[")) for other, _ in places):
            problems.setdefault(where, _explain(where, detail))
    return list(problems.values())[:MAX_MESSAGES]


def _place(detail: ErrorDetails) -> str:
    # Pydantic names the member of a union that it tried, as in `float` or `function-after[...]`.
    steps = [
        s
        for s in detail["loc"]
        if not re.search(r"[\[A-Z]|^(float|int|str|constrained-.*)$", str(s))
    ]
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")


def _explain(where: str, detail: ErrorDetails) -> str:
    message, given = detail["msg"].removeprefix("Value error, "), detail["input"]
    if detail["type"] == "missing":
        return f"{where} is missing"
    if detail["type"] == "model_type":
        message = "Input should be a group of `name: value` settings"
    if detail["type"] in ("tuple_type", "list_type"):
        message = "should be a list, in [brackets]"
    if detail["type"] == "too_long":
        message = f"takes {detail['ctx']['max_length']} values at most"
    if detail["type"] != "value_error":
        message = f"{message.removeprefix('Input ')}, not {given!r:.60}"
        if isinstance(given, str) and re.fullmatch(r"-?\d+,\d+", given):
            message += ": write decimals with a point, and lists in [brackets]"
    return f"{where}: {message}" if where else message
