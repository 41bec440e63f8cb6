"""Where, and at what precision, the networks run."""

import copy
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np
import psutil
import torch
from numpy.typing import NDArray

from ttql_agent.learning.networks import QNetwork, quick_advantages
from ttql_agent.learning.settings import ComputeSettings
from ttql_ros.errors import TtqlError


class Compute(NamedTuple):
    """The compute settings with every `auto` decided."""

    device: str
    precision: str
    threads: int

    def autocast(self) -> AbstractContextManager[object]:
        if self.precision == "float32":
            return nullcontext()
        return torch.autocast(torch.device(self.device).type, torch.bfloat16)

    def tensor(self, array: NDArray[np.generic]) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)


def set_up_compute(settings: ComputeSettings) -> Compute:
    """Decide the device and the precision, and set torch's threads."""
    name = settings.device
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda":
        if (device.index or 0) >= torch.cuda.device_count():
            raise TtqlError(
                f"device is {name}, but torch finds {torch.cuda.device_count()} CUDA devices. "
                "Use device:=cpu."
            )
        torch.backends.cudnn.deterministic = True
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        abilities = torch.cpu.get_capabilities()
        native = any(abilities.get(each) for each in ("avx512_bf16", "amx_bf16", "bf16"))
    precision = settings.precision
    if precision == "auto":
        precision = "bfloat16" if native else "float32"
    threads = settings.threads or psutil.cpu_count(logical=False) or 1
    torch.set_num_threads(threads)
    return Compute(name, precision, threads)


class QFunction:
    """A network's values without gradients or dropout, from NumPy frames.

    In bfloat16 it runs a converted twin of the network, because autocast would convert all the
    weights again at every call.
    """

    def __init__(self, network: QNetwork, compute: Compute) -> None:
        self.network = network.to(compute.device)
        self._compute = compute
        self._twin = self.network
        self._stale = False
        self._dtype = getattr(torch, compute.precision)
        if compute.precision == "bfloat16":
            self._twin = copy.deepcopy(self.network)
            for hidden in self._twin.hidden_layers():
                hidden.bfloat16()
        quick = network.layout.strips and compute.device == "cpu"
        self.advantages = quick_advantages(network) if quick else self._advantages
        """Return one frame's Q up to a constant, which is all that choosing an action needs."""

    def weights_changed(self) -> None:
        self._stale = self._twin is not self.network

    @torch.inference_mode()
    def __call__(self, frames: NDArray[np.uint8]) -> NDArray[np.float32]:
        network = self._current()
        features = network.features(self._compute.tensor(frames), self._dtype)
        return network.head(features).numpy(force=True)

    @torch.inference_mode()
    def _advantages(self, frame: NDArray[np.uint8]) -> NDArray[np.float32]:
        network = self._current()
        features = network.features(self._compute.tensor(frame[None]), self._dtype)
        return network.advantages(features).numpy(force=True)[0]

    def _current(self) -> QNetwork:
        if self._stale:
            for low, full in zip(self._twin.parameters(), self.network.parameters(), strict=True):
                low.copy_(full)
            self._stale = False
        return self._twin
