"""The formats that kbench reads, and how a file's format is recognised."""

import re
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from kbench.errors import InputError, check_choice
from kbench.suites import limits
from kbench.suites.suite import Reading, Source


class Format(NamedTuple):
    module: str
    max_bytes: int
    #: What marks a text file as this format, looked for outside comments.
    mark: bytes = b""


#: Marks are tried in this order.
FORMATS = {
    "onednn": Format("onednn", limits.TEXT_BYTES),
    "tvm": Format("tvm", limits.TEXT_BYTES, rb'"(?:i|input)": ?\['),
    "csv": Format("results_csv", limits.TEXT_BYTES, rb"(?i)kernel[_ ]h\W{1,5}\w"),
    "yaml": Format("yaml_suite", limits.YAML_BYTES, rb"""(?:layers|in_channels)["']? ?:"""),
    "kbenchmark": Format("kbenchmark", limits.TEXT_BYTES, rb"input0?(?:_type)? ?:\s{0,9}[\[A-Z]"),
    "miopen": Format("miopen", limits.TEXT_BYTES, rb"MIOpenDriver|conv\w{0,8}\s{1,9}--?[a-zA-Z]"),
    "benchdnn": Format("benchdnn", limits.TEXT_BYTES, rb"ic\d{1,12}_?(?:[iok][cdhw]|mb|g)\d"),
    "onnx": Format("onnx_model", limits.MODEL_BYTES),
    "tflite": Format("tflite_model", limits.MODEL_BYTES),
}
_SUFFIXES = {".yaml": "yaml", ".yml": "yaml", ".onnx": "onnx", ".tflite": "tflite", ".csv": "csv"}
_OTHER_NAMES = {"tophub": "tvm", "autotvm": "tvm", "onednn_verbose": "onednn", "yml": "yaml"}
_LOG_PREFIXES = {b"dnn_verbose,": "onednn", b"dnnl_verbose,": "onednn", b"[LogCmd": "miopen"}
_HEAD_BYTES = 2**16


def open_file(path: Path, format: str | None) -> tuple[str, bytes]:
    """A file's format and content. One past its format's limit is refused before it is read."""
    if format is not None:
        format = _OTHER_NAMES.get(format.lower(), format.lower())
        check_choice("--from:", format, FORMATS)
    try:
        with path.open("rb") as file:
            data = file.read(_HEAD_BYTES)
            format = format or _by_name_or_magic(path, data)
            limit = FORMATS[format].max_bytes if format else limits.TEXT_BYTES
            _check_size(path, path.stat().st_size, limit)
            data += file.read(-1 if path.is_file() else limit)  # a pipe has no size
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    format = format or _by_log_prefix(data) or _by_mark(data[:_HEAD_BYTES]) or _by_mark(data)
    if format is None:
        raise InputError(f"{path}: {_why_unrecognised(data)}")
    _check_size(path, len(data), FORMATS[format].max_bytes)
    return format, data


def read_as(format: str, source: Source) -> Reading:
    try:
        module = import_module(f"kbench.suites.{FORMATS[format].module}")
    except ModuleNotFoundError as error:
        raise InputError(
            f"{source.path}: reading it needs the package {error.name}: "
            f"pip install {error.name}, or install kbench with its extra [{format}]"
        ) from None
    reading: Reading = module.read(source)
    return reading


def _by_name_or_magic(path: Path, head: bytes) -> str | None:
    if head[4:8] == b"TFL3":
        return "tflite"
    if head[:1] == b"\x08":  # protobuf's tag for ir_version, the first field of a model
        return "onnx"
    return _SUFFIXES.get(path.suffix.lower())


def _by_log_prefix(data: bytes) -> str | None:
    """These logs are mixed with a program's own output, which may look like anything."""
    return next((name for prefix, name in _LOG_PREFIXES.items() if prefix in data), None)


def _by_mark(data: bytes) -> str | None:
    data = re.sub(rb"#[^\r\n]*|\x1b\[[0-9;]*m", b"", data)  # comments and colours
    return next((n for n, f in FORMATS.items() if f.mark and re.search(f.mark, data)), None)


def _check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{path}: larger than the limit of {limit // limits.MIB} MiB")


def _why_unrecognised(data: bytes) -> str:
    if not data.strip():
        return "the file is empty, so it has no layers"
    if b"\0" in data[:_HEAD_BYTES]:
        return "neither an ONNX or TFLite model nor UTF-8 text; if it is text, save it as UTF-8"
    return f"found no layers in a known format; name it with --from ({', '.join(FORMATS)})"
