from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

from activeloc.errors import InputError
from activeloc.settings.models import Document, FilePath, Settings, read_settings
from activeloc.settings.text import to_yaml


class Person(Settings):
    azimuth_deg: float = 0
    voice: FilePath | None = None


class Example(Document):
    name: str = ""
    rt60_s: float = Field(0.4, le=3)
    kind: Literal["speech", "any"] | None = None
    people: tuple[Person, ...] = ()


CLEAN = "rt60_s: 0.001\nkind: any\npeople:\n  - azimuth_deg: -45\n  - azimuth_deg: 45\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "example.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_settings(path, Example)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace(": ", ":\u00a0").replace("-45", "\u221245"),
        CLEAN.replace("rt60_s", "RT60 s").replace("azimuth_deg", "Azimuth-Deg"),
        CLEAN.replace("any", "Any"),
        f"{CLEAN}# 45° to the left".encode("cp1252"),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("0.001", '"0.001"'),
        CLEAN.replace("45", "045"),
        f"---\nversion: 1\nname:\n{CLEAN}...\n",
    ],
)
def test_yaml_as_people_write_it(read, text):
    people = Person(azimuth_deg=-45), Person(azimuth_deg=45)
    assert read(text) == Example(rt60_s=0.001, kind="any", people=people)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rt6O_s: 1", "Did you mean rt60_s"),
        ("people: [{azimuth: 1}]", r"people\[0\].*Did you mean azimuth_deg"),
        ("rt60_s: 1\nrt60_s: 2", "line 2: rt60_s is set twice"),
        ("rt60_s: 1\nRT60_S: 2", "set twice"),
        ("rt60_s: 0,4", "decimals with a point"),
        ("people: [{azimuth_deg: 2,5}]", "decimals with a point"),
        ("rt60_s: 4", "rt60_s: .* 3, not 4"),
        ("rt60_s: .nan", "rt60_s"),
        ("rt60_s: 1e999", "finite"),
        ("rt60_s: yes", "cannot be true"),
        ("people: [{azimuth_deg: 1:30}]", "number"),
        ("people: [{voice: nobody.wav}]", "nobody.wav does not exist"),
        ("version: 2\nfuture: 1", "reads version 1, not 2"),
        ("name: !!python/object/apply:os.getcwd []", "tag"),
        ("name: !!int x", "example.yaml"),
        ("name: !!bool x", "example.yaml"),
        ("name: !!timestamp x", "example.yaml"),
        ("name: [", "line"),
        ("", "no settings"),
        ("- 1", "no settings"),
        ("name: " + "[" * 50_000, "nest"),
        ("name: &loop [*loop]", "values"),
        (LAUGHS, "values"),
        ("#" * 300_000, "larger than"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_faults_are_named(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_paths_are_relative_to_the_file(read, tmp_path):
    (tmp_path / "voices").mkdir()
    (tmp_path / "voices" / "ann.wav").touch()
    assert read(r"people: [{voice: voices\ann.wav}]").people[0].voice == tmp_path / "voices/ann.wav"


def test_anchors_may_be_merged_and_overridden(read):
    example = read("people: [&one {azimuth_deg: 5}, {<<: *one}, {<<: *one, azimuth_deg: 7}]")
    assert [person.azimuth_deg for person in example.people] == [5, 5, 7]


@given(name=st.text() | st.sampled_from(["1e3", "089", "no"]), rt60_s=st.floats(-1e30, 3))
def test_written_settings_read_back(tmp_path_factory, name, rt60_s):
    path = tmp_path_factory.getbasetemp() / "round-trip.yaml"
    example = Example(name=name, rt60_s=rt60_s)
    path.write_text(to_yaml(example), encoding="utf-8")
    assert read_settings(path, Example) == example
