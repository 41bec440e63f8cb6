"""The Q-function that a drone run has left."""

from pathlib import Path
from typing import TYPE_CHECKING

from ttql_agent.learning.architectures import LAYOUTS
from ttql_agent.learning.settings import ComputeSettings
from ttql_agent.runs.checkpoint import stored_settings, stored_weights
from ttql_agent.task.actions import ACTION_GRID

if TYPE_CHECKING:
    from ttql_agent.learning.compute import QFunction


def stored_q_function(folder: Path, settings: ComputeSettings) -> "QFunction":
    from ttql_agent.learning.compute import QFunction, set_up_compute
    from ttql_agent.learning.networks import QNetwork

    learnt = stored_settings(folder)
    network = QNetwork(LAYOUTS[learnt.network], learnt.frame_shape, ACTION_GRID)
    network.load_state_dict(stored_weights(folder))
    return QFunction(network, set_up_compute(settings))
