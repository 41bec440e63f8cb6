"""The jobs that `ttql`, the launch files and the learner node can run."""

from typing import Any

from ttql_agent.jobs.drone import DroneJob
from ttql_agent.jobs.gridworld import GridworldJob
from ttql_agent.jobs.job import Job

JOBS: dict[str, Job[Any]] = {"drone": DroneJob(), "gridworld": GridworldJob()}
