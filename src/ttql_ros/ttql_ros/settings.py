"""The base of every settings model: one place that converts text and words the errors."""

import ast
import contextlib
import difflib
import functools
import itertools
import linecache
import sys
import typing
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from ttql_ros.errors import TtqlError

SectionT = TypeVar("SectionT", bound="Section")

_UNSET = ("", "~", "null", "none")


class Section(BaseModel):
    """A group of settings. Groups combine by inheritance into one flat model."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        coerce_numbers_to_str=True,
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        # Pydantic's use_attribute_docstrings would take a seventh of every command's start.
        file = getattr(sys.modules.get(cls.__module__), "__file__", "")
        for name, text in _attribute_docstrings(file).get(cls.__name__, {}).items():
            if field := cls.model_fields.get(name):
                field.description = text

    @model_validator(mode="before")
    @classmethod
    def _read_text(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        for name in values:
            if name not in cls.model_fields:
                raise ValueError(unknown_name(str(name), cls))
        return {
            name: _converted(value, cls.model_fields[name].annotation)
            for name, value in values.items()
        }

    @classmethod
    def parse(cls: type[SectionT], values: Mapping[str, Any], origin: str = "") -> SectionT:
        """Validate the values, or raise one line on the first fault, starting with `origin`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = _describe(error.errors()[0])
            raise TtqlError(f"{origin}: {fault}" if origin else fault) from None

    def values_of(self, section: type["Section"]) -> dict[str, Any]:
        """Return the settings that `section` also has, as plain values, without the unset ones."""
        return self.model_dump(mode="json", include=set(section.model_fields), exclude_none=True)

    def replace(self: SectionT, **changes: Any) -> SectionT:
        return self.parse(self.model_dump() | changes)


def choices(annotation: Any) -> tuple[str, ...]:
    """Return the words that a setting of this type accepts; none if it isn't a choice."""
    if typing.get_origin(annotation) is Literal:
        return typing.get_args(annotation)
    return tuple(word for part in typing.get_args(annotation) for word in choices(part))


def unknown_name(name: str, model: type[Section]) -> str:
    close = difflib.get_close_matches(name.lower(), model.model_fields, n=1)
    return f"unknown setting {name!r:.60}." + (f" Did you mean {close[0]}?" if close else "")


@functools.cache
def _attribute_docstrings(file: str) -> dict[str, dict[str, str]]:
    """Return, for each class in a file, the text under each of its annotated names."""
    found: dict[str, dict[str, str]] = {}
    for owner in ast.parse("".join(linecache.getlines(file))).body:
        if isinstance(owner, ast.ClassDef):
            for pair in itertools.pairwise(owner.body):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found.setdefault(owner.name, {})[name] = " ".join(text.split())
    return found


def _converted(value: Any, annotation: Any) -> Any:
    """Accept what people type and pydantic doesn't: `Fast`, `1e4` for a count, `none`."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text.lower() in choices(annotation):
        return text.lower()
    types = (annotation, *typing.get_args(annotation))
    if type(None) in types and text.lower() in _UNSET:
        return None
    if int in types and "e" in text.lower():
        with contextlib.suppress(ValueError):
            return float(text)
    return text


def _describe(error: Mapping[str, Any]) -> str:
    where = "".join(
        f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]
    ).lstrip(".")
    if error["type"] == "value_error":
        cause = str(error["ctx"]["error"])
        return f"{where}: {cause}" if where else cause
    if error["type"] == "missing":
        return f"{where} is missing."
    wanted = error["msg"].split(", unable to")[0].replace("Input", "it")
    return f"{where} is {error['input']!r:.60}, but {wanted[0].lower()}{wanted[1:]}."
