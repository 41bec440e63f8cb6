"""Write docs/settings.md from the settings models.

./run python scripts/settings_page.py
"""

import re
from pathlib import Path

from airsim_bridge.settings import StandinSettings
from ttql_agent.settings.drone import DroneSettings, EvaluationSettings
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_agent.settings.gym import DeepGymSettings, TabularGymSettings
from ttql_agent.settings.manual import Entry, entries
from ttql_agent.settings.report import ReportOptions
from ttql_agent.settings.sweep import SweepOptions
from ttql_ros.settings import Section
from ttql_ros.yaml_file import MAX_BYTES, MAX_DEPTH

PAGE = Path(__file__).resolve().parent.parent / "docs" / "settings.md"

INTRODUCTION = f"""\
<!-- Written by scripts/settings_page.py. Edit that, or the text under a setting in its model. -->

# Settings

A value comes from the preset, then from `params_file`, then from `name:=value`, and the last wins.
`ttql` and the launch files take the same names, and a command's `--help` lists its own. An unknown
name or a value out of range is refused in one line before anything starts.

## Files

```yaml
map: complex
learning_rate: 2e-6
steps: 1e5
```

| A params file | Is read as follows |
|---|---|
| Layout | `name: value` lines, on their own or under `ros__parameters`. All apply to the whole graph, whichever node they stand under. ROS's own parameters, such as `use_sim_time`, are ignored |
| Encoding | UTF-8, or UTF-16 with a byte-order mark, with any line endings |
| Values | `2e-6`, `1` for `1.0`, `1e5` or `100_000` for a count, and choices in any case. `none`, `null`, `~` or nothing unsets an optional setting |
| Paths | Relative ones start from the working folder, and `~` is your home |
| Anchors | Aliases and `<<` merges work |
| Limits | {MAX_BYTES:,} bytes, {MAX_DEPTH} levels of nesting, and {MAX_BYTES:,} characters repeated by aliases. They hold for every YAML file that ttql reads |
| Refused | An empty file, a name given twice, and a line that is cut short of being YAML |
"""  # noqa: E501

# A title, a model, and the model whose table already has some of its settings.
SECTIONS: list[tuple[str, type[Section], type[Section] | None]] = [
    ("The drone", DroneSettings, None),
    ("`ttql evaluate`", EvaluationSettings, DroneSettings),
    ("The gridworld", GridworldSettings, None),
    ("`ttql train deep`", DeepGymSettings, DroneSettings),
    ("`ttql train tabular`", TabularGymSettings, GridworldSettings),
    ("`ttql sweep`", SweepOptions, None),
    ("`ttql report`", ReportOptions, SweepOptions),
    ("`ttql airsim-standin`", StandinSettings, None),
]


def row(name: str, entry: Entry) -> str:
    allowed = ", ".join([*(f"`{word}`" for word in entry.words), *entry.bounds])
    meaning = re.sub(r"[|<*]", r"\\\g<0>", entry.meaning)
    return f"| `{name}` | {entry.default} | {allowed} | {meaning} |"


def section(title: str, model: type[Section], like: type[Section] | None) -> str:
    own, earlier = entries(model), entries(like) if like else {}
    shared = [name for name, entry in own.items() if earlier.get(name) == entry]
    lines = [f"## {title}"]
    if rows := [row(name, entry) for name, entry in own.items() if name not in shared]:
        lines += ["", "| Setting | Default | Values | Meaning |", "|---|---|---|---|", *rows]
    if shared:
        lines += ["", f"It takes these as above: {', '.join(f'`{name}`' for name in shared)}."]
    return "\n".join(lines) + "\n"


def page() -> str:
    return "\n".join([INTRODUCTION, *(section(*each) for each in SECTIONS)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
