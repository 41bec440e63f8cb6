"""Which client package a simulator needs."""

import importlib
import importlib.util
from contextlib import ExitStack
from typing import Any

from airsim_bridge.link import Link, Refused
from airsim_bridge.settings import AirSimSettings
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

CLASSIC, COSYS = "airsim", "cosysairsim"

_FIRST_COSYS_VERSION = 3
# A healthy server tells its version at once, whatever its renderer is doing.
_GREETING_S = 4.0
_INSTALL = {
    CLASSIC: "pip install rpc-msgpack==0.6 && pip install --no-build-isolation --no-deps "
    "airsim==1.8.1",
    COSYS: "pip install cosysairsim==3.5.0",
}


def open_link(settings: AirSimSettings, stop: StopRequest) -> Link:
    """Connect with the client that speaks the server's dialect."""
    installed = (name for name in _INSTALL if importlib.util.find_spec(name))
    chosen = settings.airsim_client
    name = chosen if chosen != "auto" else next(installed, CLASSIC)
    link, needed = _greet(name, settings, stop)
    if name == needed:
        return link
    link.close()
    if chosen != "auto":
        raise TtqlError(
            f"the simulator at {settings.address} needs the client {needed}, not {chosen}. "
            f"Leave airsim_client out, and if it is missing: {_INSTALL[needed]}"
        )
    return _greet(needed, settings, stop)[0]


def _greet(name: str, settings: AirSimSettings, stop: StopRequest) -> tuple[Link, str]:
    """Return a link through this client, and the name of the client that the server needs."""
    timeout_s = min(settings.airsim_timeout_s, _GREETING_S)
    with ExitStack() as on_failure:
        link = Link(_imported(name), stop)
        on_failure.callback(link.close)
        version = link.connect(settings.host, settings.port, timeout_s)
        if not isinstance(version, int):
            raise Refused(f"its version is {version!r:.60}")
        needed = COSYS if version >= _FIRST_COSYS_VERSION else CLASSIC
        if name == needed == CLASSIC:
            _check_structs(link, settings)
        on_failure.pop_all()
    return link, needed


def _imported(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise TtqlError(
            f"the client {name} can't be loaded ({error}). Use ./run, or: {_INSTALL[name]}"
        ) from error


def _check_structs(link: Link, settings: AirSimSettings) -> None:
    """Colosseum 2.3 sends lists where AirSim sends maps, and its client has the same name."""
    pose = link.call(
        lambda client: client.client.call("simGetVehiclePose", settings.vehicle or ""),
        settings.airsim_timeout_s,
    )
    sends_maps = isinstance(pose, dict)
    if sends_maps != isinstance(link.package.Vector3r().to_msgpack(), dict):
        raise TtqlError(
            f"the simulator at {settings.address} needs AirSim's client, not Colosseum's: "
            f"pip uninstall airsim && {_INSTALL[CLASSIC]}"
            if sends_maps
            else f"the simulator at {settings.address} is Colosseum 2.3 or later, which needs its "
            "own client: pip install --no-build-isolation --no-deps --force-reinstall "
            "./Colosseum/PythonClient"
        )
