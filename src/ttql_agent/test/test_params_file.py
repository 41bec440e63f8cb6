from pathlib import Path

import pytest

from ttql_agent.settings.gridworld import GridworldSettings
from ttql_agent.settings.layers import resolve
from ttql_ros.errors import TtqlError


def test_file_from_ros2_param_dump_is_a_params_file():
    Path("mes réglages.yaml").write_bytes(
        b"\xef\xbb\xbf/ttql/gridworld:\r\n  ros__parameters:\r\n    map: Severe\r\n"
        b"    qos_overrides: {/parameter_events: {publisher: {depth: 1000}}}\r\n"
        b"    slip: 1e-1\r\n    start_type_description_service: true\r\n    use_sim_time: false\r\n"
        b"/ttql/other:\r\n  ros__parameters:\r\n"
    )
    from_file = resolve(GridworldSettings, {"params_file": "mes réglages.yaml"})
    assert from_file == GridworldSettings(map="severe", slip=0.1)


def test_setting_with_two_values_under_two_nodes_is_refused_by_name():
    Path("two.yaml").write_text("a: {ros__parameters: {slip: 0.1}}\nb: {slip: 0.2}\n")
    with pytest.raises(TtqlError, match=r"two\.yaml: slip is both 0\.1 and 0\.2"):
        resolve(GridworldSettings, {"params_file": "two.yaml"})
