"""Where, and at what precision, the networks run."""

import copy
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np
import psutil
import torch
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ttql_agent.learning.networks import Dropout, QNetwork
from ttql_agent.learning.settings import ComputeSettings
from ttql_agent.learning.strips import Backward, Floats, Strips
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
    """Decide the device and the precision, and set the threads of torch and NumPy."""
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
    threadpool_limits(threads, "blas")
    return Compute(name, precision, threads)


class QFunction:
    """A network's values, from NumPy frames.

    Without gradients, bfloat16 runs a converted twin of the network, because autocast would convert
    all the weights again at every call.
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
        quick = network.layout.strips and compute[:2] == ("cpu", "float32")
        self._strips = Strips(network) if quick else None

    def weights_changed(self) -> None:
        self._stale = self._twin is not self.network

    def __call__(self, frames: NDArray[np.uint8]) -> Floats:
        if self._strips:
            return self._strips.values(frames)
        with torch.inference_mode():
            return self._current().head(self._features(frames)).numpy(force=True)

    def advantages(self, frames: NDArray[np.uint8]) -> Floats:
        """Return Q up to a constant for each frame, which is all that choosing an action needs."""
        if self._strips:
            return self._strips.advantages(frames)
        with torch.inference_mode():
            return self._current().advantages(self._features(frames)).numpy(force=True)

    def train(
        self, frames: NDArray[np.uint8], dropout: Dropout | None
    ) -> tuple[Floats, Callable[[], Floats], Backward]:
        """Return the values for training, what gives them without dropout, and the way back."""
        if self._strips and not dropout:
            values, backward = self._strips.train(frames)
            return values, lambda: values, backward
        compute, network = self._compute, self.network
        with compute.autocast():
            features = network.features(compute.tensor(frames))
            trained = network.head(features, dropout)

        def undropped() -> Floats:
            with torch.no_grad(), compute.autocast():
                return (network.head(features) if dropout else trained).numpy(force=True)

        def gradients(slopes: Floats) -> list[torch.Tensor]:
            weights = list(network.parameters())
            return list(torch.autograd.grad(trained, weights, compute.tensor(slopes)))

        return trained.numpy(force=True), undropped, gradients

    def _features(self, frames: NDArray[np.uint8]) -> torch.Tensor:
        return self._current().features(self._compute.tensor(frames), self._dtype)

    def _current(self) -> QNetwork:
        if self._stale:
            for low, full in zip(self._twin.parameters(), self.network.parameters(), strict=True):
                low.copy_(full)
            self._stale = False
        return self._twin
