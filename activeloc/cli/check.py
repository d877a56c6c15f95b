"""`activeloc check`: test a rig, and name the remedy for each fault."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from activeloc.errors import DeviceError

if TYPE_CHECKING:
    from activeloc.hardware.checkup import Finding

MARKS = {True: ("ok    ", "green"), False: ("FAULT ", "bold red"), None: ("look  ", "yellow")}


def check(
    file: Annotated[Path, Argument(metavar="[RIG.yaml]")] = Path("rig.yaml"),
    seconds: Annotated[
        float, Option(min=1, max=60, help="How long to wait for a voice at each pose.")
    ] = 15,
) -> None:
    """Test a rig's wiring while you talk to it. The head turns a little to each side."""
    from activeloc import conformance
    from activeloc.cli.console import console, printable, starting
    from activeloc.hardware.checkup import TALKER_DEG, Checkup, Finding
    from activeloc.hardware.robot import open_rig
    from activeloc.settings.rig import load_rig

    rig, faults = load_rig(file), 0
    console.print(
        f"Stand about {TALKER_DEG:.0f} degrees to the robot's own left, a metre away, and talk "
        "until the check ends.",
        style="bold",
    )
    with ExitStack() as stack:
        with starting():
            ears, microphone, camera, head = stack.enter_context(open_rig(rig))
        checkup = Checkup(rig, ears, microphone, head, camera)
        conformance.check_microphone(microphone)
        _show(Finding(True, f"the microphone records at {microphone.sample_rate} Hz"))
        if camera:
            conformance.check_camera(camera, microphone)
            _show(Finding(True, "the camera gives fresh pictures, and the face detector runs"))
        if head:
            checkup.go(checkup.rest)  # a slow head would outlast the check's patience
            conformance.check_head(head, microphone, checkup.rest)
            _show(Finding(True, "the servos answer, and the head is at rest"))
        for finding in checkup.findings(seconds):
            _show(finding)
            faults += finding.passed is False
    if faults:
        raise DeviceError(f"the check found {faults} fault(s) in {file}")
    console.print(printable(f"No fault found. Next: activeloc run {file}"), soft_wrap=True)


def _show(finding: Finding) -> None:
    from rich.text import Text

    from activeloc.cli.console import console

    console.print(Text.assemble(MARKS[finding.passed], finding.message), soft_wrap=True)
