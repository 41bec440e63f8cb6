import runpy
from pathlib import Path

import pytest

from ttql_agent.settings.manual import entries


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(Path(__file__).resolve().parents[1] / "settings_page.py"))


def test_page_is_current(script):
    current = script["PAGE"].read_text(encoding="utf-8") == script["page"]()
    assert current, "Run: ./run python scripts/settings_page.py"


def test_every_setting_says_what_it_means(script):
    for _, model, _ in script["SECTIONS"]:
        assert [name for name, entry in entries(model).items() if not entry.meaning] == []


def test_row_has_the_default_and_the_range(script):
    assert "| `slip` | 0 | ≥ 0, < 1 | Chance that a move" in script["page"]()
