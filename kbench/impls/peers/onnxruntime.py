"""peer.onnxruntime: a model of one layer, fully optimised, with its input and output bound."""

import numpy as np

from kbench.impls.base import Case, Convolution, Implementation, Params
from kbench.impls.peers.extras import missing
from kbench.layouts import Array, weights_to_oihw
from kbench.target import Target


def _model(case: Case, w: Array, bias: Array | None) -> bytes:
    """The weights are a constant, which the session packs once, unless their packing is timed."""
    from onnx import TensorProto, helper, numpy_helper

    p = case.problem
    constants = {} if bias is None else {"bias": bias}
    convolve = {
        "strides": [p.stride_h, p.stride_w],
        "dilations": [p.dilation_h, p.dilation_w],
        "pads": list(p.padding),
        "group": p.groups,
    }
    steps: list[tuple[str, list[str], dict[str, object]]] = [
        ("Conv", ["w", *constants], {**convolve})
    ]
    if p.activation == "relu":
        steps.append(("Relu", [], {}))
    elif p.activation == "relu6":
        constants |= {"zero": np.array(0, np.float32), "six": np.array(6, np.float32)}
        steps.append(("Clip", ["zero", "six"], {}))
    if case.layout == "nhwc":
        steps.insert(0, ("Transpose", [], {"perm": [0, 3, 1, 2]}))
        steps.append(("Transpose", [], {"perm": [0, 2, 3, 1]}))
    inputs = {"x": case.input_shape}
    if case.weights_included:
        inputs["w"] = w.shape
    else:
        constants["w"] = w

    values = ["x", *(f"value{i}" for i in range(1, len(steps))), "y"]
    graph = helper.make_graph(
        [
            helper.make_node(operator, [values[i], *others], [values[i + 1]], **attributes)
            for i, (operator, others, attributes) in enumerate(steps)
        ],
        "layer",
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n, shape in inputs.items()],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, case.output_shape)],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())


class OnnxRuntimeConvolution(Convolution):
    def __init__(self, case: Case, w: Array, bias: Array | None) -> None:
        import onnxruntime as ort

        options = ort.SessionOptions()
        options.intra_op_num_threads = case.target.threads
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
        # Idle threads spin: for much longer than the gap between samples, but not so long that
        # the next rival waits.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "3000")
        options.log_severity_level = 3
        w = np.ascontiguousarray(weights_to_oihw(w, case.layout))
        model = _model(case, w, bias)
        self._session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._binding = self._session.io_binding()
        # Values from the runtime's own allocator are aligned as its kernels like them.
        self._x, self._y = (
            ort.OrtValue.ortvalue_from_shape_and_type(shape, np.float32)
            for shape in (case.input_shape, case.output_shape)
        )
        self._binding.bind_ortvalue_input("x", self._x)
        self._binding.bind_ortvalue_output("y", self._y)
        if case.weights_included:
            self._w = ort.OrtValue.ortvalue_from_numpy(w)
            self._binding.bind_ortvalue_input("w", self._w)

    def set_input(self, x: Array) -> None:
        self._x.update_inplace(x)

    def run(self) -> None:
        self._session.run_with_iobinding(self._binding)

    def output(self) -> Array:
        return np.array(self._y.numpy())

    def poison(self) -> None:
        self._y.update_inplace(np.full(self._y.shape(), np.nan, np.float32))

    def close(self) -> None:
        self._binding = self._session = None


class OnnxRuntime(Implementation):
    def absence(self, target: Target) -> str | None:
        if target.on_gpu:
            return "it runs on the CPU only"
        return missing("onnxruntime", "onnx", "onnxruntime")

    def prepare(self, case: Case, params: Params, w: Array, bias: Array | None) -> Convolution:
        return OnnxRuntimeConvolution(case, w, bias)

    def driver(self, target: Target) -> str:
        import onnxruntime

        return f"onnxruntime {onnxruntime.__version__}"
