"""Calling the learner's services, for a computer that has no `ros2` command."""

import os
import time
from typing import Any

from ttql_agent.settings.run import ReachSettings
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

_DISCOVERY_S = 10.0
_REPLY_S = 120.0
# A reply can be lost just after discovery. The wait doubles, since a large run saves slowly.
_FIRST_RESEND_S = 2.0


def ask_learner(request: str, settings: ReachSettings, stop: StopRequest) -> str:
    """Call `learner/REQUEST`, and return the learner's answer or raise its refusal."""
    try:
        from std_srvs.srv import Trigger

        from ttql_ros.node import open_node
    except ImportError as error:
        raise TtqlError("this needs ROS 2. Use ./run or source a built workspace.") from error

    name = f"{request}_{os.getpid()}"
    with open_node(name, settings.namespace, settings.discovery, stop=stop) as host:
        client = host.node.create_client(Trigger, f"learner/{request}")
        calls: list[Any] = []
        began_s = ready_s = time.monotonic()
        resend_s = 0.0
        while not (replies := [call.result() for call in calls if call.done()]):
            now_s = time.monotonic()
            if client.service_is_ready():
                ready_s = now_s
                if now_s >= resend_s:
                    resend_s = now_s + _FIRST_RESEND_S * 2 ** len(calls)
                    calls.append(client.call_async(Trigger.Request()))
            if now_s - ready_s > _DISCOVERY_S:
                raise TtqlError(f"there is no learner in /{settings.namespace}.")
            if now_s - began_s > _REPLY_S:
                raise TtqlError(
                    f"the learner in /{settings.namespace} has taken no step on the graph for "
                    f"{_REPLY_S:g} s. It will {request} after its next."
                )
            host.spin_once()
    if not replies[0].success:
        raise TtqlError(f"the learner can't {request}: {replies[0].message}")
    return str(replies[0].message)
