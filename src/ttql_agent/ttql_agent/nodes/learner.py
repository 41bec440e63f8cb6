"""The `learner` node: any job's run, with the graph as its environment."""

from ttql_agent.jobs import JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.nodes.side_node import side_node
from ttql_agent.nodes.watched_env import WatchedEnv
from ttql_ros.errors import TtqlError
from ttql_ros.node import Host, run_node


def serve(host: Host) -> None:
    given = host.given_parameters()
    name = given.pop("job", "drone")
    if name not in JOBS:
        raise TtqlError(f"job is {name!r}, but it should be {' or '.join(JOBS)}.")
    job = JOBS[name]
    settings = job_settings(job, given)
    host.declare(settings)
    job.load()
    with side_node(host, "learner_controls") as controls:
        env = WatchedEnv(host, controls, *job.spaces(settings), settings)
        job.run(settings, host.stop, env, env.watch)


def main() -> int:
    return run_node("learner", serve, has_an_end=True)
