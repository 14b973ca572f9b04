"""peer.torch: oneDNN on a CPU, and cuDNN on an NVIDIA GPU."""

from importlib.metadata import version

from kbench.errors import Unsupported
from kbench.impls.base import Case, Convolution, Implementation, Params
from kbench.impls.peers.extras import missing
from kbench.layouts import Array
from kbench.target import Target


class Torch(Implementation):
    precisions = ("fp32", "tf32", "fp16")

    def absence(self, target: Target) -> str | None:
        if target.device and target.on_gpu and not target.device.compute_capability:
            return "cuDNN needs an NVIDIA GPU"
        return missing("torch", "torch")

    def configure(self, case: Case, pinned: Params) -> Params:
        if case.precision != "fp32" and not case.target.on_gpu:
            raise Unsupported("computes only in fp32 on a CPU")
        return {}

    def prepare(self, case: Case, params: Params, w: Array, bias: Array | None) -> Convolution:
        from kbench.impls.peers.torch_backends import Cudnn, OneDnn  # late: it imports torch

        return (Cudnn if case.target.on_gpu else OneDnn)(case, w, bias)

    def device_name(self, target: Target) -> str:
        return target.device.name if target.device else super().device_name(target)

    def driver(self, target: Target) -> str:
        return f"torch {version('torch')} with {'cuDNN' if target.on_gpu else 'oneDNN'}"
