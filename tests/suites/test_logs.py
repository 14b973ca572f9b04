import json

import pytest

from kbench.errors import InputError
from kbench.problem import Problem
from kbench.report.recorded import recorded_table
from kbench.results.row import Row
from kbench.suites import load


def conv(**keys):
    return Problem.create(**{"in_channels": 4, "out_channels": 8, "size": 12, "kernel": 3} | keys)


def problems(reading):
    return [(layer.problem, layer.count) for layer in reading.layers]


def test_benchdnn(reading):
    found = reading(
        '# comment\nmb1ic4ih12oc8kh3ph1n"a #1*3" mb1_ic4oc8_ih12oh12kh3  # the same\n'
        "ic4oc8iw12ow6kw3sw2pw0\nic4oc8id3kd1\nic4ih12kh3\n"
        "--dir=BWD_D ic4oc8ih12kh3\n"
        "--dir=FWD_I --mb=5 --attr-post-ops=relu g2ic4oc8ih12kh3dh1\n"
    )
    assert found.layers[0].name == "a #1"
    assert problems(found) == [
        (conv(), 4),
        (conv(batch=2, size=(1, 12), kernel=(1, 3), stride=(1, 2), padding=(0, 0, 0, 1)), 1),
        (conv(batch=5, groups=2, dilation=2, padding=0, bias=False, activation="relu"), 1),
    ]
    assert found.skipped == {
        "3-D convolution": 1,
        "backward convolution": 1,
        "malformed (line 5: oc is missing)": 1,
    }


def test_onednn(reading):
    line = (
        "onednn_verbose,v1,primitive,exec,cpu,convolution,jit:avx2,forward_inference,"
        "src:bf16:a:blocked:acdb::f0 bia:undef::undef::: dst:bf16:a:blocked:acdb::f0,"
        "attr-post-ops:eltwise_clip:0:6,alg:convolution_direct,"
        "mb1_ic4oc8_ih12oh12kh3sh1dh0ph1_iw12ow12kw3sw1dw0pw1,0.5\n"
    )
    others = line.replace("exec", "create:cache_miss") + line.replace(",conv", ",deconv")
    found = reading("the program's own output\n" * 5000 + line * 2 + others)
    assert problems(found) == [(conv(bias=False, activation="relu6"), 2)]
    assert found.skipped == {"transposed convolution": 1}
    assert "has bfloat16 layers; they will be timed in fp16" in found.messages("fp16")[-1]


def test_miopen(reading):
    flags = "-n 1 -c 4 -k 8 -H 12 -W 12"
    found = reading(
        f"MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv {flags} -p 1 -q 1\n"
        f"convfp16 {flags} \\\n  --pad_h 1 --pad_w 1 -F 3\n"
        f"conv {flags} -z same -u 2 -v 2 -b 1\n"
        f"conv {flags} -F 2\nconv {flags} -m trans\nconv --spatial_dim 3\n"
        "conv -n many\nCBAInfer -m conv -n 1\n"
    )
    assert problems(found) == [(conv(bias=False), 2), (conv(stride=2, padding=0), 1)]
    assert found.skipped.total() == len(found.skipped) == 5


def test_kbenchmark(reading):
    section = (
        "[{}]\ninput0: [1, 12, 12, 4]\ninput0_type: UINT8\ninput1: [1, 3, 3, 8]\ninput2: [8]\n"
        "output0: [1, {}, 6, 8]\nstride_w: 2\nstride_h: 2\npadding: SAME\nfused_act: RELU6\n"
    )
    heading = "# DEPTHWISE_CONV_2D, Total count: 2\n"
    found = reading(heading + section.format(0, 6) + section.format(1, 5))
    assert problems(found) == [(conv(groups=4, stride=2, activation="relu6"), 1)]
    assert "section [1]: the output is stated as (5, 6)" in found.messages()[0]


def tvm_line(version, target, knobs=(), seconds=0.002, error=0):
    tensors = [["TENSOR", [1, 4, 12, 12], "float32"], ["TENSOR", [8, 4, 3, 3], "float32"]]
    result = [[seconds], error, 1, 1]
    if version == 1:
        task = [target, "topi_nn_conv2d", [*tensors, [1, 1], [1, 1], [1, 1], "NCHW"], {}, []]
        record = {"i": [*task, {"t": "winograd", "e": knobs}], "r": result}
    else:
        task = [target, "conv2d_nchw_winograd", [*tensors, [1, 1], [1, 1, 1, 1], [1, 1]], {}]
        record = {"input": task, "config": {"entity": knobs}, "result": result}
    return json.dumps(record) + "\n"


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("target", "knobs", "tile"),
    [
        ("llvm -device=arm_cpu", [], 4),
        ("opencl -device=mali", [], 4),
        ("cuda", [], 2),
        ("cuda", [["tile_size", "ot", 6]], 6),
    ],
)
def test_tvm_records_carry_time_and_tile(reading, version, target, knobs, tile):
    (layer,) = reading(tvm_line(version, target, knobs)).layers
    assert layer.problem == conv(bias=False)
    assert [(record["ms"], record["tile"]) for record in layer.recorded] == [(2, tile)]


def test_tvm_fastest_trial_is_shown_beside_our_best(reading):
    trials = [(0.003, 0), (0.002, 0), (0.0001, 4)]
    log = "".join(tvm_line(2, "cuda -model=v100", (), *trial) for trial in trials)
    (layer,) = reading(log).layers
    rows = [
        Row(layer=layer, impl=impl, layout="nchw", precision="fp32", device="", status="ok", ms=ms)
        for impl, ms in [("numpy.direct", 9), ("opencl.direct", 7), ("peer.torch", 1)]
    ]
    assert layer.count == 1
    assert " ".join(recorded_table([layer], rows).splitlines()[-1].split()) == (
        "4to8_12_k3 cuda v100 conv2d_nchw_winograd float32 2 2.00 7.00 opencl.direct nchw fp32"
    )
    assert recorded_table(reading(log, batch=2).layers, rows) == ""


def test_load_logs_what_it_skips(tmp_path, caplog):
    (tmp_path / "shapes").write_text("ic4oc8ih12kh3 ic4oc8id3kd1")
    load(tmp_path / "shapes")
    assert "skipped 1: 3-D convolution" in caplog.text


def test_from_overrides_the_suffix(reading):
    assert len(reading("ic4oc8ih12kh3", "shapes.yaml", format="benchdnn").layers) == 1
    with pytest.raises(InputError, match="--from"):
        reading("some notes")


@pytest.mark.parametrize(
    "line",
    [
        "conv \x1b[1;32m-n 1 -c 4\x1b[0m -k 8 -H 12 -W 12 -p 1 -q 1",
        "conv -n 1 -c 4 -k 8 -H 12 -W 12 -p 1 -q 1 2>&1 | tee log",
        "layers: 3\nMIOpen: [LogCmdConvolution] conv -n 1 -c 4 -k 8 -H 12 -W 12 -p 1 -q 1",
    ],
)
def test_miopen_as_captured(reading, line):
    assert problems(reading(line)) == [(conv(bias=False), 1)]


def test_miopen_defaults_do_not_hide_a_mangled_flag(reading):
    with pytest.raises(InputError, match="expected a flag, not '–c'"):
        reading("conv -n 1 –c 4")
