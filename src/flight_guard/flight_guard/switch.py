"""The guard's switch, for a computer that has ROS from wheels and so no `ros2` command."""

import time

from std_srvs.srv import SetBool

from ttql_ros.errors import TtqlError
from ttql_ros.node import Host

_TIMEOUT_S = 10.0
_ASK_AGAIN_S = 1.0


def set_enabled(host: Host, enabled: bool) -> str:
    """Return the guard's answer, or raise its refusal."""
    client = host.node.create_client(SetBool, "flight_guard/enable")
    deadline_s, ask_s, call = time.monotonic() + _TIMEOUT_S, 0.0, None
    while not (call and call.done()):
        if (now_s := time.monotonic()) > deadline_s:
            raise TtqlError(f"no flight guard answers in {host.node.get_namespace()}.")
        if now_s >= ask_s and client.service_is_ready():  # A first reply can be lost.
            ask_s, call = now_s + _ASK_AGAIN_S, client.call_async(SetBool.Request(data=enabled))
        host.spin_once()
    if not call.result().success:
        raise TtqlError(f"the guard refuses: {call.result().message}")
    return str(call.result().message)
