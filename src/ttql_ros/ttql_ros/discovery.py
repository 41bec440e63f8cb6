"""Who can hear a graph, and who already has a name in it. This module imports no ROS."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator

from ttql_ros.errors import TtqlError

Discovery = Literal["localhost", "subnet"]
DEFAULT_NAMESPACE = "ttql"

# Carries the `discovery` setting to a node, which needs it before it can read its parameters.
DISCOVERY_VARIABLE = "TTQL_DISCOVERY"
# A Fast DDS profile that holds on loopback too, since it is one of ours and names no peer.
DDS_PROFILE_VARIABLE = "TTQL_DDS_PROFILE"
_QUICK_DISCOVERY = Path(__file__).with_name("quick_discovery.xml")

# Each of these can name peers on other computers, whatever the discovery range says.
_REMOTE_PEERS = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS2_EASY_MODE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
)


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII) or len(name) > 200:
        raise ValueError(
            f"{name!r:.60} is not a ROS name. Use letters, digits, _ and /, with no digit at the "
            "start of a part."
        )
    return name


RosName = Annotated[str, AfterValidator(_checked_name)]


def discovery_environment(discovery: str, inherited: Mapping[str, str]) -> dict[str, str]:
    """Return the environment that gives a node this reach, whatever the sourced ROS exported."""
    local = discovery != "subnet"
    dropped = ("ROS_LOCALHOST_ONLY", *(_REMOTE_PEERS if local else ()))
    environment = {name: value for name, value in inherited.items() if name not in dropped}
    environment[DISCOVERY_VARIABLE] = "localhost" if local else "subnet"
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST" if local else "SUBNET"
    if local:
        # Fast DDS would otherwise read a profile from the working folder.
        environment["SKIP_DEFAULT_XML_FILE"] = "1"
        if inherited.get("ROS_DISTRO") == "humble":  # Later distributions warn about this one.
            environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment


@contextmanager
def applied_discovery(discovery: str) -> Iterator[None]:
    """Give this reach to the ROS contexts and nodes that are made inside the block."""

    def become(environment: Mapping[str, str]) -> None:
        for name in set(os.environ) - set(environment):
            del os.environ[name]
        os.environ.update(environment)

    inherited = dict(os.environ)
    wanted = discovery_environment(discovery, inherited)
    if "FASTDDS_DEFAULT_PROFILES_FILE" not in wanted:  # The user's own profile comes first.
        profile = inherited.get(DDS_PROFILE_VARIABLE, str(_QUICK_DISCOVERY))
        wanted.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", profile)
    become(wanted)
    try:
        yield
    finally:
        become(inherited)


def name_taken(namespace: str, name: str) -> TtqlError:
    return TtqlError(
        f"the namespace /{namespace.strip('/')} already has a {name}. "
        "Stop that run, or give this one another, as in namespace:=second."
    )


def private_folder() -> Path:
    """Return where this user's processes leave notes for each other."""
    folder = Path(tempfile.gettempdir(), f"ttql-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def node_file(namespace: str, name: str, suffix: str) -> Path:
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    return private_folder() / f"{domain}.{namespace.strip('/').replace('/', '.')}.{name}.{suffix}"


@contextmanager
def claimed_name(namespace: str, name: str) -> Iterator[None]:
    """Hold a node's name on this computer, or refuse.

    Discovery would find a twin too late: by then a second vehicle could have answered the first
    run's reset.
    """
    from filelock import FileLock, Timeout  # It loads asyncio, which --help shouldn't wait for.

    lock = FileLock(node_file(namespace, name, "lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise name_taken(namespace, name) from None
    try:
        yield
    finally:
        lock.release()
