import signal

import pytest

from ttql_agent.cli import main
from ttql_ros.stopping import STOPPING_SIGNALS

# Long enough for updates, a refreshed lagged network and a replay that wraps round.
BRIEF = {
    "steps": 400,
    "warmup_steps": 50,
    "train_interval": 8,
    "trusted_interval_factor": 1,
    "lagged_period": 100,
    "replay_size": 300,
    "episode_steps": 30,
    "evaluation_flights": 0,
}


@pytest.fixture(scope="session")
def brief():
    """Return the arguments of a drone run that takes a second or two."""
    return lambda **changes: [f"{name}:={value}" for name, value in (BRIEF | changes).items()]


@pytest.fixture(scope="session")
def call_ttql():
    """Run the command in this process, which saves loading torch again, and return its status."""

    def call(*arguments):
        handlers = {each: signal.getsignal(each) for each in STOPPING_SIGNALS}
        try:
            return main([str(argument) for argument in arguments])
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    return call


@pytest.fixture(scope="session")
def drone_run(call_ttql, brief, tmp_path_factory):
    """The folder of a finished in-process run."""
    out = tmp_path_factory.mktemp("drone") / "run"
    assert call_ttql("train", "drone", *brief(seed=3, out=out)) == 0
    return out
