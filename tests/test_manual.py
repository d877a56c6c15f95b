import re
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command

from activeloc.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("hardware/*.md")]


class Robot(list):
    def turn_to(self, pan_deg):
        self.goal_deg = pan_deg


def run_examples(page, **names):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    exec(example, names)
    return names


def test_the_readmes_loop_turns_toward_a_voice(speech):
    robot = Robot((block, 0.0) for block in np.split(speech(60, rate=48_000, seconds=1), 100))
    run_examples("README.md", robot=robot)
    assert robot.goal_deg > 20


def test_the_librarys_example_holds_still_in_silence():
    assert run_examples("docs/library.md")["goal"].pan_deg == 12


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def options_of(command):
    own = {name for option in command.params for name in option.opts}
    return own.union(*map(options_of, getattr(command, "commands", {}).values()))


def test_pages_and_messages_name_only_options_that_exist():
    activeloc = get_command(app)
    mentions = f"`(?:activeloc )?(?:{'|'.join(activeloc.commands)}) [^`]*`"
    named = {
        option
        for file in (*PAGES, *ROOT.glob("activeloc/**/*.py"))
        for command in re.findall(mentions, file.read_text("utf-8"))
        for option in re.findall(r"--[a-z-]+", command)
    }
    assert "--record" in named
    assert named <= options_of(activeloc)
