"""The learner's environment: the graph, which can also be watched, paused and saved."""

import time
from typing import Any

from gymnasium import Space
from ttql_msgs.msg import Choice, Status
from ttql_msgs.srv import Reset

from ttql_agent.nodes.learner_reports import Reports
from ttql_agent.nodes.learner_services import LearnerServices
from ttql_agent.nodes.ros_env import RosEnv
from ttql_agent.runs.watcher import LiveRun
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.run import GraphSettings
from ttql_ros.lockstep import to_nanoseconds
from ttql_ros.node import Host

# Requests are answered, and reports sent, this often. In between, a step only reads the clock.
_EVERY_S = 0.1


class _PausedInReset(Exception):
    pass


class WatchedEnv(RosEnv):
    def __init__(
        self,
        host: Host,
        controls: Host,
        observation_space: Space[Any],
        action_space: Space[Any],
        settings: GraphSettings,
    ) -> None:
        """`controls` is a side node, which keeps all this out of the wait for each step."""
        super().__init__(
            host, observation_space, action_space, settings.patience_s, settings.longest_resend_s
        )
        self._guarded = (
            isinstance(settings, DroneSettings) and settings.real_time and settings.mode != "shadow"
        )
        self._controls = controls
        self._services = LearnerServices(controls.node, self._guarded)
        self._reports = Reports(controls.node, observation_space)
        self._next_look_s = self._next_choice_s = 0.0
        self._observation: Any = None
        self._info: dict[str, Any] = {}
        self._drone_was_stopped = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        reset = self._reset_for_operator if self._guarded else super().reset
        self._observation, self._info = reset(seed=seed, options=options)
        self._drone_was_stopped = False
        self._reports.record(self._current)
        return self._observation, self._info

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._drone_was_stopped:  # That ended the episode, and the next waits for the operator.
            return self._observation, 0.0, False, True, self._info | {"interrupted": True}
        if (now_s := time.monotonic()) >= self._next_choice_s:
            self._next_choice_s = now_s + _EVERY_S
            self._publish_choice(action)
        result = super().step(action)
        self._observation, self._info = result[0], result[4]
        self._reports.record(self._current)
        return result

    def watch(self, run: LiveRun) -> None:
        """Be the run's watcher."""
        self._services.run = run
        if (now_s := time.monotonic()) >= self._next_look_s:
            self._next_look_s = now_s + _EVERY_S
            self._look(Status.RUNNING)
            if self._services.pause_is_due:
                self._sit_out_pause()

    def _look(self, state: int, wait_s: float = 0.0) -> None:
        self._controls.executor.spin_once(wait_s)
        self._reports.publish_status(
            Status.PAUSED if self._services.paused else state, self._services.run
        )

    def _publish_choice(self, action: int) -> None:
        if run := self._services.run:
            seed, step = self._key[0], self._current
            self._reports.publish_choice(run, seed, step, self._observation, action)

    def _sit_out_pause(self) -> None:
        logger = self._host.node.get_logger()
        self._stop_drone()
        logger.info(f"paused until: ttql resume namespace:={self._host.node.get_namespace()}")
        while self._services.paused:
            self._publish_choice(Choice.NO_ACTION)
            self._host.spin_once(0)
            self._look(Status.RUNNING, _EVERY_S)
        self._services.pause_is_due = False
        # The guard may have been enabled just as the pause began.
        self._stop_drone()
        logger.info("resumed")

    def _stop_drone(self) -> None:
        """End the guard's episode, and return once it says that it waits for the operator."""
        if not self._guarded:
            return
        calls: list[Any] = []
        self._wait(
            lambda: any(call.done() and not to_nanoseconds(call.result().stamp) for call in calls),
            lambda: calls.append(self._reset.call_async(Reset.Request())),
        )
        self._drone_was_stopped = True

    def _reset_for_operator(
        self, *, seed: int | None, options: dict[str, Any] | None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset, and answer requests for as long as the operator takes."""

        def look() -> None:
            self._look(Status.WAITING)
            if self._services.pause_is_due:
                raise _PausedInReset

        while True:
            timer = self._host.node.create_timer(_EVERY_S, look)
            try:
                return super().reset(seed=seed, options=options)
            except _PausedInReset:
                options = {"episode": self._key[1]}
            finally:
                self._host.node.destroy_timer(timer)
            self._sit_out_pause()
