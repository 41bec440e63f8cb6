"""An outcome as a Step."""

from std_msgs.msg import Header
from ttql_msgs.msg import Step, VehicleState

from ttql_agent.task.outcome import Outcome
from ttql_ros.images import colour_message


def step_message(outcome: Outcome, state: VehicleState, picture: Header) -> Step:
    return Step(
        header=state.header,
        episode=state.episode,
        step=state.step,
        image=colour_message(outcome.observation, picture),
        reward=outcome.reward,
        terminated=outcome.terminated,
        truncated=outcome.truncated,
        interrupted=state.interrupted,
        unscored=outcome.unscored,
        position=state.position,
        distance_m=state.distance_m,
        collided=state.collided,
    )
