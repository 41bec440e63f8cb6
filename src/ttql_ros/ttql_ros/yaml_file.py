"""Reading the YAML files that users write."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from ttql_ros.errors import TtqlError

MAX_BYTES = 1_000_000


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text: YAML's own guesses make `2e-6` a string and `off` a Boolean."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"{key.value} is given twice", key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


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
        hint = " Replace the file's no-break spaces." if "\xa0".encode() in content else ""
        raise TtqlError(f"{path}, line {line}: {error.problem}.{hint}") from error
    except yaml.YAMLError as error:
        raise TtqlError(f"{path}: this is not text in UTF-8. Save it as UTF-8.") from error
    if not document:
        raise TtqlError(f"{path}: the file is empty.")
    if not isinstance(document, dict):
        raise TtqlError(f"{path}: expected lines of `name: value`.")
    return document
