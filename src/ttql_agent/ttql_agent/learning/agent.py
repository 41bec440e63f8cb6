"""What the episode loop needs of an agent, and the agents that don't learn."""

from collections.abc import Callable
from typing import Any, Protocol


class Agent(Protocol):
    def begin_episode(self, observation: Any) -> None: ...

    def act(self, observation: Any) -> int: ...

    def learn(self, action: int, reward: float, terminated: bool, next_observation: Any) -> None:
        """Learn from the step that followed the last observation."""


class FixedAgent:
    """Follows a policy and learns nothing."""

    def __init__(self, policy: Callable[[Any], int]) -> None:
        self._policy = policy

    def begin_episode(self, observation: Any) -> None:
        pass

    def act(self, observation: Any) -> int:
        return self._policy(observation)

    def learn(self, action: int, reward: float, terminated: bool, next_observation: Any) -> None:
        pass
