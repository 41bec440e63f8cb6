"""Reading the YAML files that users write."""

from collections.abc import Hashable
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import yaml

from ttql_ros.errors import TtqlError

MAX_BYTES = 1_000_000
MAX_DEPTH = 32

_MERGE = "<<"
_HINTS = {
    "\xa0": "Replace the file's no-break spaces.",
    "\t": "Indent with spaces, not tabs.",
    "```": "Remove the ``` lines.",
}


class _Extent(NamedTuple):
    """What a node comes to with its aliases written out."""

    characters: int
    depth: int


def _refuse(problem: str, mark: Any) -> NoReturn:
    raise yaml.MarkedYAMLError(None, None, problem, mark)


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text: YAML's own guesses make `2e-6` a string and `off` a Boolean."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._extents: dict[yaml.Node, _Extent] = {}
        self._depth = self._repeated = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        """Bound the nesting and the aliases, since whoever reads the result walks all of it."""
        event = self.peek_event()
        self._depth += 1
        self._check_depth(0, event.start_mark)
        node = super().compose_node(parent, index)
        assert node
        self._depth -= 1
        if not isinstance(event, yaml.AliasEvent):
            self._extents[node] = self._measured(node)
        elif extent := self._extents.get(node):
            self._check_depth(extent.depth, event.start_mark)
            self._repeated += extent.characters
            if self._repeated > MAX_BYTES:
                limit = f"{MAX_BYTES:,} characters"
                _refuse(f"aliases repeat more than the limit of {limit}", event.start_mark)
        else:
            _refuse(f"*{event.anchor} is inside what it stands for", event.start_mark)
        return node

    def _check_depth(self, more: int, mark: Any) -> None:
        if self._depth + more > MAX_DEPTH:
            _refuse(f"this is nested deeper than the limit of {MAX_DEPTH} levels", mark)

    def _measured(self, node: yaml.Node) -> _Extent:
        if isinstance(node, yaml.ScalarNode):
            return _Extent(1 + len(node.value), 1)
        children = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        parts = [self._extents[child] for child in children]
        depth = max((part.depth for part in parts), default=0)
        return _Extent(1 + sum(part.characters for part in parts), 1 + depth)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                _refuse(f"{key.value!s:.60} is given twice", key.start_mark)
            seen.add(str(key.value))
        own = super().construct_mapping(node, deep)
        merged = own.pop(_MERGE, [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                _refuse(f"{_MERGE} takes an alias of `name: value` lines", node.start_mark)
            own = other | own
        return own


def read_yaml(path: Path) -> dict[str, Any]:
    """Return the file's mapping, with its scalars as text for a settings model to convert."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise TtqlError(f"{path}: the file is over the limit of {MAX_BYTES:,} bytes.")
        document = yaml.load(content, _TextLoader)
    except OSError as error:
        raise TtqlError(f"{path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hints = [hint for text, hint in _HINTS.items() if text.encode() in content]
        raise TtqlError(" ".join([f"{path}, line {line}: {error.problem}.", *hints])) from error
    except yaml.YAMLError as error:
        raise TtqlError(f"{path}: this is not text in UTF-8. Save it as UTF-8.") from error
    if not document:
        raise TtqlError(f"{path}: the file is empty.")
    if not isinstance(document, dict):
        raise TtqlError(f"{path}: expected lines of `name: value`.")
    return document
