import io
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kbench.errors import InputError
from kbench.problem import ACTIVATIONS, Layer, Problem
from kbench.results.csvfile import write_layers
from kbench.suites import bundled_names, load
from kbench.suites.spec import parse_layer
from kbench.suites.suite import with_distinct_names
from kbench.suites.yaml_writer import to_yaml

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)

SOUND = {
    "yaml": "defaults: &d {kernel: 3x3, padding: [1, 2]}\nlayers:\n- <<: *d\n  name: a\n"
    "  in_channels: 4\n  out_channels: 4\n  sweep: {size: [5, [6, 7]], groups: [1, 2]}\n",
    "benchdnn": '--mb=2 --dir=FWD_B g2 mb1ic4oc8_ih12oh6kh3sh2dh0ph1n"a*2"',
    "onednn": "dnnl_verbose,exec,cpu,convolution,forward,src_f32:a,mb1_ic4oc8_ih9oh9kh3ph1,0.1",
    "miopen": "MIOpenDriver conv -n 1 -c 4 -k 8 -H 9 -W 9 -u 2 -g 2 -z same -F 1",
    "kbenchmark": "[0]\ninput: [1, 9, 9, 4]\nweights: [8, 3, 3, 4]\noutput0: [1, 9, 9, 8]\n"
    "stride_h: 1\nstride_w: 1\npadding: SAME\nfused_act: RELU",
    "tvm": '{"input": ["cuda", "conv2d_winograd", [["TENSOR", [1, 4, 9, 9], "float32"], '
    '["TENSOR", [8, 4, 3, 3], "float32"], [1, 1], [1, 1], [1, 1]]], '
    '"config": {"entity": [["tile_size", "ot", 2]]}, "result": [[0.1], 0]}',
}
SPEC = "name=a in_channels=4 out_channels=8 size=(9, 9) kernel=3x3 padding=same"
PIECES = ["", "0", "-1", "1.5", "1e999", "9" * 400, "null", "true", "[]", "{}", '"x"', "[[1]]"]
PIECES += [*"[]{}:,=*&#\n\t\"'\\\0²٣", "<<", "---"]


@st.composite
def damaged(draw, text):
    tokens = re.findall(r"[a-zA-Z_]+|\d+|.", text, re.DOTALL)
    for _ in range(draw(st.integers(1, 3))):
        tokens[draw(st.integers(0, len(tokens) - 1))] = draw(st.sampled_from(PIECES + tokens))
    return "".join(tokens)


@pytest.mark.parametrize("format", SOUND)
def test_the_texts_to_damage_are_sound(reading, format):
    assert reading(SOUND[format]).layers == reading(SOUND[format], format=format).layers


@pytest.mark.parametrize("format", SOUND)
@seeded
@given(data=st.data())
def test_a_parser_returns_layers_or_raises_the_input_error(reading, format, data):
    try:
        layers = reading(data.draw(damaged(SOUND[format])), format=format).layers
    except InputError:
        return
    assert reading(to_yaml(layers), "again.yaml").layers == layers


@seeded
@given(damaged(SPEC))
def test_a_typed_layer_is_read_or_raises_the_input_error(spec):
    try:
        layer = parse_layer(spec)
    except InputError:
        return
    assert layer.problem.flops > 0


small = st.integers(1, 3)
names = st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=8).map(str.strip)
names = (names | st.sampled_from(["010", "no", "=1+1", "a, b", "*a", "null", "<<"])).filter(bool)
problems = st.builds(
    lambda groups, inputs, outputs, **keys: Problem.create(
        groups=groups, in_channels=groups * inputs, out_channels=groups * outputs, **keys
    ),
    groups=small,
    inputs=small,
    outputs=small,
    batch=small,
    size=st.tuples(st.integers(7, 300), st.integers(7, 300)),
    kernel=st.tuples(small, small),
    stride=st.tuples(small, small),
    dilation=st.tuples(small, small),
    padding=st.sampled_from(["SAME", "SAME_LOWER"]) | st.tuples(*[st.integers(0, 4)] * 4),
    bias=st.booleans(),
    activation=st.sampled_from(ACTIVATIONS),
)


def assert_survives(reading, layers):
    stream = io.StringIO()
    write_layers(layers, stream)
    assert reading(stream.getvalue(), "trip.csv").layers == layers
    assert reading(to_yaml(layers), "trip.yaml").layers == layers


@seeded
@given(suite=names, entries=st.lists(st.tuples(names, problems, small), min_size=1, max_size=4))
def test_any_suite_survives_yaml_and_csv(reading, suite, entries):
    assert_survives(reading, with_distinct_names(Layer(suite, *entry) for entry in entries))


def test_the_bundled_suites_survive_in_one_file(reading):
    assert_survives(reading, [layer for name in bundled_names() for layer in load(name)])
