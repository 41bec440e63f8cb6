"""The policy that a drone run has left."""

from pathlib import Path
from typing import TYPE_CHECKING

from ttql_agent.learning.architectures import LAYOUTS
from ttql_agent.learning.settings import ComputeSettings
from ttql_agent.runs.checkpoint import stored_facts, stored_settings, stored_weights
from ttql_agent.task.actions import ACTION_GRID

if TYPE_CHECKING:
    from ttql_agent.learning.policy import DeepPolicy


def stored_policy(folder: Path, settings: ComputeSettings) -> "DeepPolicy":
    from ttql_agent.learning.compute import QFunction, set_up_compute
    from ttql_agent.learning.networks import QNetwork
    from ttql_agent.learning.policy import DeepPolicy

    learnt, compute = stored_settings(folder), set_up_compute(settings)

    def stored(part: str) -> QFunction:
        network = QNetwork(LAYOUTS[learnt.network], learnt.frame_shape, ACTION_GRID)
        network.load_state_dict(stored_weights(folder, part))
        return QFunction(network, compute)

    tau = float(stored_facts(folder)["tau"])
    return DeepPolicy(
        stored("network."), stored("source.") if tau else None, tau, learnt.mirror_acting
    )
