"""One run for each simulator: a reset or a pause by one would spoil the other's episodes."""

from urllib.parse import quote

from filelock import FileLock, Timeout

from airsim_bridge.settings import LOOPBACK, AirSimSettings
from ttql_ros.discovery import private_folder
from ttql_ros.errors import TtqlError


def claim_simulator(settings: AirSimSettings) -> FileLock:
    """Return a held lock on the address, among this user's processes, or refuse."""
    address = settings.address.lower().replace("localhost:", f"{LOOPBACK}:")
    name = f"airsim.{quote(address, safe='')[-200:]}.lock"
    lock = FileLock(private_folder() / name, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise TtqlError(
            f"another run or environment is using AirSim at {settings.address}. Close it, or "
            "give this one a simulator of its own with another port."
        ) from None
    return lock
