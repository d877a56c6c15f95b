"""`activeloc init`: write a commented rig file."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer
from typer import Argument, Option

from activeloc.cli.options import EARS_HELP, Channels, EarsSpec, parse_channels
from activeloc.errors import InputError

HeadKind = Literal["none", "dynamixel", "feetech", "maestro", "pca9685", "python"]
HEADS = "none, dynamixel, feetech, maestro, pca9685 or python"
OF_A_HEAD = {"port", "baud_rate", "pan_id", "tilt_id", "python_class"}


def init(
    file: Annotated[Path, Argument(metavar="[RIG.yaml]")] = Path("rig.yaml"),
    mic: Annotated[str | None, Option(metavar="NAME", help="Part of its name.")] = None,
    ears: EarsSpec = None,
    channels: Channels = None,
    head: Annotated[
        HeadKind | None,
        Option(case_sensitive=False, metavar="KIND", help=f"The servos: {HEADS}."),
    ] = None,
    port: Annotated[str | None, Option(help="The servos' serial port.")] = None,
    baud_rate: Annotated[int | None, Option(help="If not the factory's.")] = None,
    pan_id: Annotated[int | None, Option(help="The pan servo's id or channel.")] = None,
    tilt_id: Annotated[int | None, Option(help="The tilt servo's, if there is one.")] = None,
    python_class: Annotated[
        str | None, Option(metavar="FILE.py:CLASS", help="Your own motors.")
    ] = None,
    camera: Annotated[str | None, Option(help="An index, a device path or a URL.")] = None,
) -> None:
    """Write a rig file. Without both --mic and --ears, it asks questions."""
    given = {name: value for name, value in locals().items() if value is not None}
    from activeloc.cli.console import console, printable
    from activeloc.files.output import new_file

    with new_file(file) as temporary:
        if mic and ears and not head and given.keys() & OF_A_HEAD:
            raise InputError(f"say which servos these are, with --head: {HEADS}")
        answers = given if mic and ears else _interview(given)
        temporary.write_text(_rig_text(answers, file), "utf-8")
        _require_usable(temporary, file)
    console.print(printable(f"Wrote {file}. Next: activeloc check {file}"), soft_wrap=True)


def _interview(given: dict[str, Any]) -> dict[str, Any]:
    from activeloc.cli.console import warn
    from activeloc.ears import Ears
    from activeloc.hardware.inventory import cameras, microphones, serial_ports

    answers = dict(given)
    checks: dict[str, Callable[[Any], object]] = {
        "ears": Ears.from_spec,
        "channels": parse_channels,
        "head": _require_kind,
    }

    def ask(name: str, question: str, default: str | None, found: Iterable[Any] = ()) -> Any:
        while name not in answers:
            answer = _ask(question, default, list(found))
            try:
                checks.get(name, str)(answer)
                answers[name] = answer
            except InputError as error:
                warn(str(error))
        return answers[name]

    ask("mic", "Microphone", None, microphones())
    ask("ears", f"Ears: {EARS_HELP}", None)
    ask("channels", "Their channels, left ear first, as in 0,1", "in order")
    kind = (ask("head", f"Servos: {HEADS}", "none") or "none").lower()
    if kind == "python":
        ask("python_class", "Your class, as in my_head.py:MyHead", None)
    elif kind != "none":
        if kind != "pca9685":
            ask("port", "Serial port", None, serial_ports())
        if kind in ("dynamixel", "feetech"):
            ask("baud_rate", "Baud rate", "the factory's")
        ask("pan_id", "The pan servo's id or channel", str(_first_id(kind)))
        ask("tilt_id", "The tilt servo's", "none")
    ask("camera", "Camera: a path or a URL", "none", cameras())
    return answers


def _require_kind(answer: str | None) -> None:
    if answer and answer.lower() not in get_args(HeadKind):
        raise InputError(f"answer {HEADS}")


def _ask(question: str, default: str | None, found: list[tuple[str, str]]) -> str | None:
    """The answer may be the number of something found."""
    from activeloc.cli.console import console, printable

    names = {str(number): name for number, (name, _) in enumerate(found, 1)}
    for number, (name, detail) in enumerate(found, 1):
        console.print(printable(f"  {number}. {name}  ({detail})"), soft_wrap=True)
    try:
        answer: str = typer.prompt(question, default, err=True).strip()
    except typer.Abort:
        raise InputError(
            "nothing was written: answer the questions, or give --mic and --ears"
        ) from None
    is_none = answer.lower() in ("none", "in order", "the factory's")
    return None if is_none else names.get(answer, answer)


def _first_id(kind: str) -> int:
    return 1 if kind in ("dynamixel", "feetech") else 0


def _rig_text(answers: dict[str, Any], file: Path) -> str:
    import json

    from jinja2 import Environment, PackageLoader

    from activeloc.hardware.buses import BUSES
    from activeloc.settings.rig import HeadSettings

    def beside_the_rig(text: str | None) -> str | None:
        is_file = text and (".py:" in text or Path(text).is_file())
        return os.path.relpath(text, file.parent) if text and is_file else text

    kind = str(answers.get("head") or "none").lower()
    environment = Environment(
        loader=PackageLoader("activeloc", "cli"),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["yaml"] = lambda value: json.dumps(value, ensure_ascii=False)
    return environment.get_template("rig.yaml.jinja").render(
        {"pan_id": _first_id(kind), "port": None} | answers,
        kind=kind,
        ears=beside_the_rig(answers["ears"]),
        python_class=beside_the_rig(answers.get("python_class")),
        channels=parse_channels(answers.get("channels")),
        bus=BUSES.get(kind),
        defaults={name: field.default for name, field in HeadSettings.model_fields.items()},
    )


def _require_usable(temporary: Path, file: Path) -> None:
    from activeloc.settings.models import validate
    from activeloc.settings.rig import Rig
    from activeloc.settings.text import read_yaml

    rig = validate(Rig, read_yaml(temporary), file)
    rig.channels(rig.load_ears())
