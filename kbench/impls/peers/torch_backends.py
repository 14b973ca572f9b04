"""oneDNN and cuDNN through PyTorch. Each tries its ways of making the call, and keeps the best."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import torch

from kbench import host
from kbench.errors import Unsupported
from kbench.impls.base import Case, Convolution
from kbench.layouts import Array, to_nchw, weights_to_oihw

Tensor = Any
Call = Callable[[Tensor], Tensor]


class _TorchConvolution(Convolution):
    def __init__(self, case: Case, w: Array, bias: Array | None, device: str) -> None:
        self.case, p = case, case.problem
        self.format = torch.channels_last if case.layout == "nhwc" else torch.contiguous_format
        self.w = torch.tensor(weights_to_oihw(w, case.layout), device=device)
        self.w = self.w.contiguous(memory_format=self.format)
        self.bias = None if bias is None else torch.tensor(bias, device=device)
        self.x = self._like_input(p.input_shape).normal_()
        self.y: Tensor = None
        self.stride, self.dilation = [p.stride_h, p.stride_w], [p.dilation_h, p.dilation_w]
        alike = p.rows.pads_alike and p.columns.pads_alike  # torch takes no other padding
        self.padding = [p.pad_top, p.pad_left] if alike else [0, 0]
        self._padded = self._inner = self.x
        if not alike:
            self._padded = self._like_input((*p.input_shape[:2], p.rows.padded, p.columns.padded))
            self._inner = self._padded.narrow(2, p.pad_top, p.height).narrow(3, p.pad_left, p.width)

    def _like_input(self, shape: tuple[int, ...]) -> Tensor:
        like = {"dtype": self.w.dtype, "device": self.w.device, "memory_format": self.format}
        return torch.empty(shape, **like).zero_()

    def padded(self) -> Tensor:
        if self._padded is not self.x:
            self._inner.copy_(self.x)
        return self._padded

    def plain(self, x: Tensor) -> Tensor:
        p = self.case.problem
        y = torch.conv2d(x, self.w, self.bias, self.stride, self.padding, self.dilation, p.groups)
        if p.activation == "none":
            return y
        return y.relu_() if p.activation == "relu" else y.clamp_(0, 6)

    def set_input(self, x: Array) -> None:
        self.x.copy_(torch.tensor(to_nchw(x, self.case.layout, self.case.problem.in_channels)))

    def output(self) -> Array:
        y = self.y.permute(0, 2, 3, 1) if self.case.layout == "nhwc" else self.y
        result: Array = y.cpu().numpy().copy()
        return result

    def poison(self) -> None:
        if self.y is not None:
            self.y.fill_(torch.nan)


class OneDnn(_TorchConvolution):
    def __init__(self, case: Case, w: Array, bias: Array | None) -> None:
        torch.set_num_threads(case.target.threads)
        host.keep_freed_memory()  # torch allocates each output, and page faults would be timed
        super().__init__(case, w, bias, "cpu")
        self._geometry = self.padding, self.stride, self.dilation, case.problem.groups
        self._activation = {
            "none": ("none", [], ""),
            "relu": ("relu", [], ""),
            "relu6": ("hardtanh", [0.0, 6.0], ""),
        }[case.problem.activation]
        self._call: Call = self.plain
        if torch.backends.mkldnn.is_available():
            self._pointwise = torch.ops.mkldnn._convolution_pointwise.default
            self._call = min((self._fused, self.plain), key=self._seconds)

    def _fused(self, x: Tensor) -> Tensor:
        return self._pointwise(x, self._packed, self.bias, *self._geometry, *self._activation)

    def _seconds(self, call: Call) -> float:
        self._call, times = call, [0.0]
        self.load_weights()
        self.run()
        while len(times) < 3 or sum(times) < 0.01:
            started = perf_counter()
            if self.case.weights_included:
                self.load_weights()
            self.run()
            times.append(perf_counter() - started)
        return min(times[1:])

    def load_weights(self) -> None:
        if self._call == self._fused:
            reorder = torch.ops.mkldnn._reorder_convolution_weight.default
            self._packed = reorder(self.w, *self._geometry, list(self._padded.shape))

    def run(self) -> None:
        self.y = None  # so that the allocator can hand the same, cached, memory out again
        self.y = self._call(self.padded()).contiguous(memory_format=self.format)


class Cudnn(_TorchConvolution):
    """One call, replayed from a CUDA graph."""

    has_device_clock = True

    def __init__(self, case: Case, w: Array, bias: Array | None) -> None:
        if not torch.cuda.is_available() or case.target.device is None:
            raise Unsupported("this build of torch has no CUDA")
        torch.cuda.set_device(case.target.device.ordinal)
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = case.precision == "tf32"
        super().__init__(case, w, bias, "cuda")
        self._events = [torch.cuda.Event(enable_timing=True) for _ in range(2)]
        calls = [self.plain, self._fused] if case.problem.activation == "relu" else [self.plain]
        self._graph, self.y = min(map(self._capture, calls), key=self._best_ms)

    def _fused(self, x: Tensor) -> Tensor:
        geometry = self.stride, self.padding, self.dilation, self.case.problem.groups
        return torch.cudnn_convolution_relu(x, self.w, self.bias, *geometry)

    def _capture(self, call: Call) -> tuple[Any, Tensor]:
        call(self.padded())  # cuDNN's search for its best algorithm cannot be captured
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            graph.capture_begin()
            y = call(self.padded()).contiguous(memory_format=self.format)
            graph.capture_end()
        return graph, y

    def _best_ms(self, captured: tuple[Any, Tensor]) -> float:
        self._graph = captured[0]
        return min(self.device_ms() for _ in range(7))

    def run(self) -> None:
        self._graph.replay()
        torch.cuda.synchronize()

    def device_ms(self, *, with_weights: bool = False) -> float:
        """cuDNN takes plain weights at every call, so there is nothing more to include."""
        start, end = self._events
        torch.cuda._sleep(200_000)  # cycles: the rest is queued by the time that it ends
        start.record()
        self._graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end))

    def evict(self) -> None:
        torch.zeros(2**27, dtype=torch.uint8, device="cuda")
        torch.cuda.synchronize()

    def close(self) -> None:
        self._graph = self.y = None
        torch.cuda.empty_cache()
