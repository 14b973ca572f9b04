"""A `torch.nn.Module`, by running it once and watching the functions that it calls."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

from kbench.errors import InputError
from kbench.suites.collector import THREE_D, TRANSPOSED, Collector, planar
from kbench.suites.suite import Reading

_CONV_ARGUMENTS = ("input", "weight", "bias", "stride", "padding", "dilation", "groups")
_CONV_DEFAULTS = {"bias": None, "stride": 1, "padding": 0, "dilation": 1, "groups": 1}


@dataclass
class _Use:
    """A call that took a watched tensor: `relu`, `relu6`, `batch_norm` or `other`."""

    kind: str
    #: The calls that took its result in turn.
    uses: list["_Use"] = field(default_factory=list)


def read(module: Any, example_input: Any, name: str) -> Reading:
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"expected a torch.nn.Module, not {type(module).__name__}")
    if any(isinstance(part, torch.jit.ScriptModule) for part in module.modules()):
        raise InputError("TorchScript hides its layers; pass the eager module, or export to ONNX")
    watcher = _Watcher(Collector(name))
    training = {part: part.training for part in module.modules()}
    hooks = [hook for path, part in module.named_modules() for hook in watcher.track(path, part)]
    try:
        module.eval()  # so that running statistics stay as they are
        with torch.no_grad(), watcher:
            result = module(*(example_input if type(example_input) is tuple else (example_input,)))
        watcher.used(result, _Use("other"))
    finally:
        for hook in hooks:
            hook.remove()
        for part, mode in training.items():
            part.training = mode
    for keys, uses in watcher.convolutions:
        if [use.kind for use in uses] == ["batch_norm"]:
            keys["bias"], uses = True, uses[0].uses
        if [use.kind for use in uses] in (["relu"], ["relu6"]):
            keys["activation"] = uses[0].kind
        watcher.collector.add(**keys)
    return watcher.collector.reading()


class _Watcher(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, collector: Collector) -> None:
        super().__init__()
        self.collector = collector
        self.convolutions: list[tuple[dict[str, Any], list[_Use]]] = []
        self._paths: list[str] = []
        self._watched = WeakIdKeyDictionary()

    def track(self, path: str, part: Any) -> list[Any]:
        """Hooks that keep the name of the running submodule."""

        def leave(*_: Any) -> None:
            self._paths.pop()

        return [
            part.register_forward_pre_hook(lambda *_: self._paths.append(path)),
            part.register_forward_hook(leave),
        ]

    def used(self, values: Any, use: _Use) -> None:
        for tensor in _tensors(values):
            self._watched.get(tensor, []).append(use)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        if not any(True for _ in _tensors(result)):  # a question, such as the shape
            return result
        name = getattr(func, "__name__", "").rstrip("_")
        use = _Use(_kind(name, [*args[1:], *kwargs.values()]))
        self.used((args, kwargs), use)
        if name in ("conv1d", "conv2d"):
            call = _CONV_DEFAULTS | dict(zip(_CONV_ARGUMENTS, args, strict=False)) | kwargs
            self.convolutions.append((_keys(call) | {"name": self._paths[-1]}, use.uses))
        elif name == "conv3d" or name.startswith("conv_transpose"):
            self.collector.skip(THREE_D if name == "conv3d" else TRANSPOSED)
        if isinstance(result, torch.Tensor):
            self._watched[result] = use.uses
        return result


def _kind(name: str, arguments: list[Any]) -> str:
    if name in ("hardtanh", "clamp", "clip"):
        bounds = [value for value in arguments if type(value) in (int, float)]
        return "relu6" if bounds == [0, 6] else "other"
    return name if name in ("relu", "relu6", "batch_norm") else "other"


def _tensors(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _tensors(item)


def _keys(call: dict[str, Any]) -> dict[str, Any]:
    data, weights, padding = call["input"].shape, call["weight"].shape, call["padding"]
    axes = len(weights) - 2

    def per_axis(value: Any, fill: int) -> tuple[int, ...]:
        values = [value] if isinstance(value, int) else list(value)
        return planar(values * (axes // len(values)), fill)

    return {
        "batch": data[0] if len(data) == len(weights) else 1,
        "in_channels": weights[1] * call["groups"],
        "out_channels": weights[0],
        "groups": call["groups"],
        "size": planar(data[-axes:]),
        "kernel": planar(weights[2:]),
        "stride": per_axis(call["stride"], 1),
        "dilation": per_axis(call["dilation"], 1),
        "padding": padding if isinstance(padding, str) else per_axis(padding, 0),
        "bias": call["bias"] is not None,
        "dtype": str(call["weight"].dtype).removeprefix("torch."),
    }
