"""Public files against the answers of an independent reader."""

import csv

import pytest

from kbench.errors import InputError
from kbench.suites import load


@pytest.mark.parametrize(
    "folder", ["benchdnn", "kbenchmark", "miopen", "onednn_verbose", "tflite", "tophub"]
)
def test_every_sample_gives_its_expected_layers(samples, folder):
    answers = sorted((samples / folder).glob("*.expected.csv"))
    assert answers
    for answer in answers:
        sample = answer.with_name(answer.name.removesuffix(".expected.csv"))
        columns, *rows = csv.reader(answer.read_text().splitlines())
        if rows:
            found = {tuple(getattr(one.problem, c) for c in columns) for one in load(sample)}
            assert found == {tuple(map(int, row)) for row in rows}, sample.name
        else:
            with pytest.raises(InputError, match="no 1-D or 2-D forward convolution"):
                load(sample)


def test_onnx_cases_have_the_shape_of_their_stored_output(samples):
    onnx = pytest.importorskip("onnx")
    models = sorted((samples / "onnx").glob("*/model.onnx"))
    assert models
    for model in models:
        (layer,) = load(model)
        (output,) = model.parent.rglob("output_0.pb")
        assert layer.problem.output_shape == tuple(onnx.load_tensor(output).dims), model
