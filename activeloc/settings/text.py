"""YAML as people write it, to plain data and back."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from activeloc.errors import InputError

MAX_BYTES = 256_000
MAX_DEPTH = 20
MAX_VALUES = 100_000


class _Loader(yaml.SafeLoader):
    """Plain data only, with repeated keys refused."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key.value, Hashable):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value} is set twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return node


# YAML 1.1 reads 045 as octal 37, 1:30 as 90, 1e-3 as text and 2024-01-02 as a date.
_Loader.yaml_implicit_resolvers = {
    first: [rule for rule in rules if not rule[0].endswith((":int", ":float", ":timestamp"))]
    for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?$|0x[\da-fA-F]+$")


def _number(loader: _Loader, node: yaml.ScalarNode) -> float:
    text = node.value.replace("_", "")
    if text.startswith("0x"):
        return int(text, 16)
    return int(text) if text.lstrip("+-").isdigit() else float(text)


_Loader.add_implicit_resolver("!number", _NUMBER, "-+.0123456789")
_Loader.add_constructor("!number", _number)


class _Dumper(yaml.SafeDumper):
    """Also quotes the text that `_Loader` would take for a number."""


_Dumper.add_implicit_resolver("!number", _NUMBER, "-+.0123456789")


def _require_modest(text: str) -> None:
    """Refuse tags, deep nesting and aliases that multiply, before anything is built from them."""
    values = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise ValueError("it holds a tag (a word after !), and only plain values are read")
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # an alias inside its own anchor never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_DEPTH:
            raise ValueError(f"settings may nest at most {MAX_DEPTH} deep")
        if values > MAX_VALUES:
            raise ValueError(f"it holds over {MAX_VALUES:,} values, aliases counted in full")


def _read_text(path: Path) -> str:
    """The text, with the minus signs and spaces of word processors made plain."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES:,} bytes")
    if b"\0" in content:
        raise ValueError("it is not UTF-8 text: save it as UTF-8")
    return content.decode("utf-8-sig", "replace").translate({0x2212: "-", 0xA0: " "})


def is_yaml(name: object) -> bool:
    return str(name).strip().lower().endswith((".yaml", ".yml"))


def read_yaml(path: Path) -> dict[str, Any]:
    """The plain data in a settings file. Nothing in it is run."""
    try:
        text = _read_text(path).expandtabs(2)
        _require_modest(text)
        data = yaml.load(text, _Loader)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise InputError(f"{path}{line}: {cause}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error
    if not isinstance(data, dict):
        raise InputError(f"{path} holds no settings: it needs lines such as `name: value`")
    return data


def to_yaml(settings: BaseModel | dict[str, Any]) -> str:
    """Text that `read_settings` turns back into the same settings."""
    if isinstance(settings, BaseModel):
        settings = settings.model_dump(mode="json", by_alias=True)
    return yaml.dump(settings, Dumper=_Dumper, sort_keys=False, default_flow_style=None)
