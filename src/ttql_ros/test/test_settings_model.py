from pathlib import Path
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

from ttql_ros.errors import TtqlError
from ttql_ros.seeding import keyed_generator
from ttql_ros.settings import Section
from ttql_ros.yaml_file import MAX_BYTES, MAX_DEPTH, read_yaml


class Example(Section):
    rate: float = Field(0.5, gt=0, le=1)
    """How fast it
    learns."""
    steps: int = 1
    limit: int | None = 7
    rule: Literal["none", "ttql"] = "ttql"
    enabled: bool = True
    name: str = ""


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("rate", "2e-6", 2e-6),
        ("rate", "1", 1.0),
        ("steps", "1e4", 10_000),
        ("steps", "10_000", 10_000),
        ("steps", "010", 10),
        ("limit", "None", None),
        ("rule", "None", "none"),
        ("rule", " TTQL ", "ttql"),
        ("enabled", "off", False),
        ("name", "no", "no"),
    ],
)
def test_text_becomes_the_settings_own_type(tmp_path, name, text, value):
    (file := tmp_path / "a.yaml").write_text(f"{name}: {text}\n")
    for values in ({name: text}, read_yaml(file)):
        result = getattr(Example.parse(values), name)
        assert (result, type(result)) == (value, type(value))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"stpes": "1"}, "unknown setting 'stpes'. Did you mean steps?"),
        ({"rate": "2"}, "rate is '2', but it should be less than or equal to 1."),
        ({"rate": "nan"}, "rate is 'nan', but it should be a finite number."),
        ({"rate": "0,5"}, "rate is '0,5', but it should be a valid number."),
        ({"rule": "tql"}, "rule is 'tql', but it should be 'none' or 'ttql'."),
    ],
)
def test_a_fault_is_one_line_that_names_the_setting(values, message):
    with pytest.raises(TtqlError) as error:
        Example.parse(values)
    assert str(error.value) == message


@given(st.sampled_from(list(Example.model_fields)), st.text(max_size=12))
def test_any_text_is_accepted_or_refused_in_one_line(name, text):
    try:
        outcome = repr(Example.parse({name: text}))
    except TtqlError as error:
        outcome = str(error)
    assert name in outcome
    assert "\n" not in outcome


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_read_alike_however_they_were_saved(tmp_path, encoding, newline):
    text = newline.join(["# Café", "", "name: büro  ", "steps: 3", ""])
    (file := tmp_path / "a.yaml").write_bytes(text.encode(encoding))
    assert read_yaml(file) == {"name": "büro", "steps": "3"}


def test_aliases_and_merges_are_written_out(tmp_path):
    (file := tmp_path / "a.yaml").write_text(
        "a: &a {x: 1, y: 1}\nb: &b {<<: *a, y: 2}\nc: {<<: [*b, *a]}\nd: [*a]\n"
    )
    a, b = {"x": "1", "y": "1"}, {"x": "1", "y": "2"}
    assert read_yaml(file) == {"a": a, "b": b, "c": b, "d": [a]}


def test_nesting_up_to_the_limit_is_read(tmp_path):
    (file := tmp_path / "a.yaml").write_text("a: " + "[" * (MAX_DEPTH - 1) + "]" * (MAX_DEPTH - 1))
    assert str(read_yaml(file)).count("[") == MAX_DEPTH - 1


@given(st.text(" \n:-[]{},&*<?!|'ab", max_size=24))
def test_any_punctuation_is_read_or_refused_by_name(text):
    (file := Path("a.yaml")).write_text(text)
    try:
        outcome = read_yaml(file)
    except TtqlError as error:
        outcome = str(error)
    assert isinstance(outcome, dict) or outcome.startswith("a.yaml")


def chain_of_aliases(copies, links):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * copies)}]" for n in range(1, links)]
    return "\n".join(["a0: &a0 x", *lines]).encode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"steps: 1\nsteps: 2\n", "line 2: steps is given twice"),
        (b"steps: [1,\n", "line 2"),
        ("steps:\xa01\nname: a\n".encode(), "no-break spaces"),
        (b"steps:=5\n", "name: value"),
        ("name: büro\n".encode("cp1252"), "UTF-8"),
        (b"#" * (MAX_BYTES + 1), "limit"),
        (b"a:\n\tb: 1\n", "line 2.*Indent with spaces"),
        (b"```yaml\nsteps: 1\n```\n", "Remove the ``` lines"),
        (b"steps: 1\nname: 'cut sh", "line 2.*end of stream"),
        (b"steps: 1\nnam", "line 2"),
        (b"a: " + b"[" * 500_000, "line 1.*nested deeper"),
        (b"- " * 400_000, "line 1.*nested deeper"),
        (chain_of_aliases(copies=1, links=1000), "line 32.*nested deeper"),
        (chain_of_aliases(copies=10, links=25), "line 7: aliases repeat more than the limit"),
        (b"a: &a {b: *a}", r"\*a is inside what it stands for"),
        (b"a: {<<: 1}", "<< takes an alias"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name(tmp_path, content, cause):
    (file := tmp_path / "a.yaml").write_bytes(content)
    with pytest.raises(TtqlError, match=rf"a\.yaml.*{cause}"):
        read_yaml(file)


def test_the_text_under_a_setting_describes_it_in_every_section_that_inherits_it():
    class Wider(Example):
        pass

    fields = Wider.model_fields
    assert (fields["rate"].description, fields["steps"].description) == (
        "How fast it learns.",
        None,
    )


def test_each_key_has_a_stream_of_its_own():
    keys = [("a", 0, 0, 0), ("b", 0, 0, 0), ("a", 1, 0, 0), ("a", 0, 1, 0), ("a", 0, 0, 1)]
    keys.append(("a", 2**32, 0, 0))
    draws = [keyed_generator(*key).random() for key in keys]
    assert len(set(draws)) == len(keys)
    assert draws == [keyed_generator(*key).random() for key in keys]
