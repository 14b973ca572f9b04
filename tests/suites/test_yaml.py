import pytest

from kbench.errors import InputError
from kbench.problem import Problem
from kbench.suites import limits, read

CLEAN = """name: net
layers:
  - name: a
    in_channels: 10
    out_channels: 4
    size: 12
    kernel: 3
    padding: SAME
    activation: relu
"""
PROBLEM = Problem.create(in_channels=10, out_channels=4, size=12, kernel=3, activation="relu")


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("name: net", "\ufeffname: net"),
        ("\n", "\r\n"),
        ("SAME", "same"),
        ("SAME", "[1, 1]"),
        ("relu", "ReLU"),
        ("kernel: 3", "kernel: 3x3"),
        ("kernel: 3", "kernel: 3 × 3"),
        ("kernel: 3", "kernel: !!python/tuple [3, 3]"),
        ("size: 12", "size: (12, 12)"),
        ("size: 12", "size: ['12', \"12\"]"),
        ("in_channels: 10", "in_channels: '10'"),
        ("in_channels: 10", "in_channels: 010"),
        ("kernel: 3", "<<: [{kernel: 3, size: 5}, {kernel: 1}]"),
        ("layers:\n  - name: a", "base: &b {size: 99, bias: yes}\nlayers:\n  - <<: *b"),
        ("name: net\nlayers:\n", ""),
    ],
)
def test_a_suite_as_typed_gives_the_clean_result(reading, clean, typed):
    (layer,) = reading(CLEAN.replace(clean, typed)).layers
    assert (layer.suite, layer.problem) == ("net", PROBLEM)


@pytest.mark.parametrize("name", ["010", "1.10", "no", "1e3", "卷积", "12:30"])
def test_names_stay_as_written(reading, name):
    assert reading(CLEAN.replace("name: a", f"name: {name}")).layers[0].name == name


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("kernel: 3", "kernel: 3\n    strides: 2", ":8: layer a: strides: .*did you mean stride"),
        ("kernel: 3", "kernel: 3\n    size: 5", ":8: layer a: size: duplicate key, .* line 6"),
        ("size: 12", "size: true", ":6: layer a: size: must be a whole number, not 'true'"),
        ("size: 12", "size: 12.5", ":6: layer a: size: must be a whole number, not '12.5'"),
        ("size: 12", "size: 1,024", ":6: layer a: size: '1,024' could be one number or two"),
        ("size: 12", "size: " + "9" * 5000, ":6: layer a: size: .* limit of 12 digits"),
        ("size: 12", "stride: 0", ":6: layer a: stride: must be at least 1"),
        ("size: 12", "stride: 1", ":3: layer a: size: required"),
        ("size: 12", "groups: 5\n    size: 3", ":6: layer a: groups: 5 does not divide out_"),
        ("3\n    padding: SAME", "13\n    padding: 0", ":7: layer a: kernel: the output is empty"),
        ("SAME", "full", ":8: layer a: padding: must be SAME"),
        ("relu", "gelu", ":9: layer a: activation: must be one of"),
        ("relu", "!!python/object/apply:print [1]", ":9: the tag"),
        ("    size", "\tsize", ":6: not valid YAML.*not tabs"),
        ("name: net", "default: &unused {batch: 2}", ":1: default: .*did you mean defaults"),
        ("name: a", "sweep: {size: [1, 2]}", ":6: layer 1: size: is both set and swept"),
        ("size: 12", "sweep: {size: []}", ":6: layer a: sweep: size: must be a list"),
        (CLEAN, "layers: []", ":1: layers: the file has no layers"),
        (CLEAN, "# nothing", ":1: layers: the file has no layers"),
        (CLEAN, "layers: [{size: (12, 12)}]", r"write a pair as \[height, width\]"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_names_file_line_key_and_cause(reading, clean, typed, message):
    with pytest.raises(InputError, match=rf"net\.yaml.*{message}"):
        reading(CLEAN.replace(clean, typed), "net.yaml")


def test_all_mistakes_come_at_once_and_none_is_invented(reading):
    with pytest.raises(InputError) as caught:
        reading(
            "defaults: {bias: maybe, padding: VALID}\nlayers:\n"
            "- {in_channels: 4, out_channels: 4, size: big, kernel: 3}\n"
            "- {in_channels: 4, out_channels: 4, size: 8, kernel: 3, stride: 0, groups: 3}\n"
        )
    heading, *lines = str(caught.value).splitlines()
    assert heading == "4 mistakes"
    assert [line.split(": ")[2] for line in lines] == ["bias", "size", "groups", "stride"]


def test_a_sweep_is_one_layer_per_combination(reading):
    layers = reading(
        "defaults: {in_channels: 2, out_channels: 2, size: 9}\n"
        "layers: [{name: g, sweep: {in_channels: [8, 16], kernel: [3, [1, 7]]}}]"
    ).layers
    assert [(one.name, one.problem.weights_shape) for one in layers] == [
        ("g_in8_k3", (2, 8, 3, 3)),
        ("g_in8_k1x7", (2, 8, 1, 7)),
        ("g_in16_k3", (2, 16, 3, 3)),
        ("g_in16_k1x7", (2, 16, 1, 7)),
    ]


def test_repeated_names_are_told_apart(reading):
    text = "defaults: {in_channels: 1, out_channels: 1, size: 1, kernel: 1}\n"
    layers = reading(text + "layers: [{name: a}, {name: 'a#2'}, {name: a}]").layers
    assert [layer.name for layer in layers] == ["a", "a#2", "a#3"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("layers: " + "[" * 100_000, "nested past the limit"),
        (
            "a0: &a0 []\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(99)),
            "nested past the limit",
        ),
        (
            "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)),
            "aliases expand past the limit",
        ),
        ("layers: &self [*self]", "no anchor &self is complete"),
        (
            f"layers: [sweep: {{size: &n {list(range(1, 101))}, batch: *n, kernel: *n}}]",
            "gives 1,000,000 layers, past the limit",
        ),
    ],
    ids=["nesting", "nested aliases", "alias expansion", "cycle", "sweep"],
)
def test_limits(reading, text, message):
    with pytest.raises(InputError, match=message):
        reading(text, "net.yaml")


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "big.yaml").open("wb") as file:
        file.truncate(limits.YAML_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 32 MiB"):
        read(tmp_path / "big.yaml")
