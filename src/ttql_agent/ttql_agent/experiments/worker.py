"""A sweep's worker process. It carries out run after run, so torch and numba load only once.

Each line of its input is an order in JSON. Each line of its output answers one: null, or why the
run failed. When its input closes it stops, so it never outlives the sweep.
"""

import json
import os
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ttql_agent.experiments.process import PATIENCE_S
from ttql_agent.runs.folder import create_run_folder, write_summary
from ttql_agent.settings.drone import DroneSettings, EvaluationSettings
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest


def _drone(values: Mapping[str, Any], stop: StopRequest) -> None:
    from ttql_agent.runs.drone_run import run_drone
    from ttql_agent.task.drone_env import DroneEnv

    settings = DroneSettings.parse(values)
    if settings.real_time:
        raise TtqlError("a sweep never flies in real time.")
    with closing(DroneEnv(settings, stop=stop)) as env:
        run_drone(settings, stop, env, brief=True)


def _gridworld(values: Mapping[str, Any], stop: StopRequest) -> None:
    from ttql_agent.runs.grid_sweep import run_briefly

    run_briefly(GridworldSettings.parse(values), stop)


def _circler(values: Mapping[str, Any], stop: StopRequest) -> None:
    from ttql_agent.experiments.circler import fly_circler

    settings = EvaluationSettings.parse(values)
    summary = fly_circler(settings, stop)
    write_summary(create_run_folder(settings.out, "circler", settings), summary)


_KINDS = {"drone": _drone, "gridworld": _gridworld, "circler": _circler}


def _carry_out(order: Mapping[str, Any], stop: StopRequest) -> str | None:
    with Path(order["log"]).open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    try:
        _KINDS[order["kind"]](order["values"], stop)
    except Stopped:
        return f"its worker was stopped by {signal.Signals(stop.signal_number).name}."
    except (TtqlError, OSError) as error:
        print(error, file=sys.stderr)
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"
    finally:
        sys.stdout.flush()
    return None


def _listen(orders: "queue.SimpleQueue[str]") -> None:
    # Its own file object, since one that a thread is blocked on can't be closed at exit.
    for line in os.fdopen(os.dup(0)):
        orders.put(line)
    os.kill(os.getpid(), signal.SIGTERM)
    orders.put("")
    time.sleep(PATIENCE_S)
    os._exit(1)


def main() -> None:
    stop = StopRequest.from_signals()
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    orders: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[orders], daemon=True).start()
    while line := orders.get():
        print(json.dumps(_carry_out(json.loads(line), stop)), file=answers)
    # Every run has closed its files, and taking torch apart would take most of a second.
    os._exit(0)


if __name__ == "__main__":
    main()
