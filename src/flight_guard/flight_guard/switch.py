"""The guard's switch, for a computer that has ROS from wheels and so no `ros2` command."""

import time
from collections.abc import Callable

from std_srvs.srv import SetBool

from ttql_ros.errors import TtqlError
from ttql_ros.node import Host

_DISCOVERY_S = 10.0
_SETTLE_S = 0.5
_REPLY_S = 2.0


def set_enabled(host: Host, enabled: bool) -> str:
    """Return the guard's answer, or raise its refusal."""
    client = host.node.create_client(SetBool, "flight_guard/enable")
    namespace = host.node.get_namespace()

    def wait(done: Callable[[], bool], timeout_s: float) -> bool:
        deadline_s = time.monotonic() + timeout_s
        while not done() and time.monotonic() < deadline_s:
            host.spin_once(0.02)
        return done()

    if not wait(client.service_is_ready, _DISCOVERY_S):
        raise TtqlError(f"there is no flight guard in {namespace}.")
    if enabled:  # A reply can be lost just after discovery, and enabling twice isn't safe.
        wait(lambda: False, _SETTLE_S)
    for _ in range(1 if enabled else 5):
        call = client.call_async(SetBool.Request(data=enabled))
        if wait(call.done, _REPLY_S):
            break
    else:
        raise TtqlError(f"the guard in {namespace} has not replied. Its log says what it did.")
    if not call.result().success:
        raise TtqlError(f"the guard refuses: {call.result().message}")
    return str(call.result().message)
