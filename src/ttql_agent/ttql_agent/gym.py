"""Learning any Gymnasium environment from Python."""

from typing import Any

import gymnasium
import torch
from threadpoolctl import threadpool_limits

from ttql_agent.jobs.gym import GYM_JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.runs.gym_run import Learnt, run_gym
from ttql_ros.stopping import StopRequest


def learn(env: gymnasium.Env[Any, Any], **settings: Any) -> Learnt:
    """Learn pictures with the deep agent, or discrete states with the tabular one.

    It takes the settings of `ttql train deep` or `ttql train tabular`, and leaves `env` open.
    """
    pictures = isinstance(env.observation_space, gymnasium.spaces.Box)
    chosen = job_settings(GYM_JOBS["deep" if pictures else "tabular"], settings)
    threads = torch.get_num_threads()
    try:
        with threadpool_limits(), StopRequest.as_keyboard_interrupt() as stop:
            return run_gym(chosen, env, stop)
    finally:  # The run's `threads` must not outlast it in the caller's process.
        torch.set_num_threads(threads)
