"""`ttql/DroneRos-v0`: the drone's nodes, started for a learner that isn't ours."""

from contextlib import ExitStack
from typing import Any

from ttql_agent.graph import describe_graph
from ttql_agent.jobs.drone import DroneJob
from ttql_agent.jobs.job import job_settings
from ttql_agent.monitor.graph import watching_nodes
from ttql_agent.nodes.ros_env import RosEnv
from ttql_agent.settings.drone import DroneTaskSettings
from ttql_agent.settings.layers import resolve
from ttql_agent.settings.run import GraphSettings
from ttql_agent.supervisor import running
from ttql_agent.task.vehicles import SIMULATORS, open_vehicle
from ttql_ros.errors import TtqlError
from ttql_ros.node import open_node


class _Settings(DroneTaskSettings, GraphSettings):
    """No setting of our learner, and no real drone."""


class GraphEnv(RosEnv):
    """It takes the settings of `ttql/Drone-v0` and of the graph. Closing it stops the nodes."""

    def __init__(self, render_mode: str | None = None, **given: Any) -> None:
        if render_mode:
            raise TypeError("ttql/DroneRos-v0 takes no render_mode. Watch it with rviz=True.")
        resolve(_Settings, given)
        job = DroneJob()
        settings = job_settings(job, given)
        if settings.real_time:
            raise TtqlError("ttql/DroneRos-v0 runs in lock-step. Leave rehearsal out.")
        open_vehicle(settings).close()  # A faulty map is named now, and not by a node.
        nodes = job.task_nodes(settings) + watching_nodes("drone", settings)
        with ExitStack() as stack:
            host = stack.enter_context(open_node("learner", settings.namespace, settings.discovery))
            stack.enter_context(SIMULATORS[settings.backend].claim(settings))
            stack.enter_context(running(describe_graph(settings, nodes)))
            super().__init__(host, *job.spaces(settings), settings.patience_s)
            self._opened = stack.pop_all()

    def close(self) -> None:
        self._opened.close()
