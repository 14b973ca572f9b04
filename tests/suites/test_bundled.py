import pytest

from kbench.errors import InputError
from kbench.suites import bundled_names, load


@pytest.mark.parametrize(
    ("name", "distinct", "uses", "gflop"),
    [
        ("resnet", 23, 53, 8.174),
        ("resnet18", 11, 20, 3.627),
        ("vgg16", 9, 13, 30.693),
        ("mobilenet_v2", 30, 52, 0.599),
        ("inception_v3", 43, 94, 11.422),
        ("alexnet", 5, 5, 1.332),
    ],
)
def test_networks_have_their_known_size(name, distinct, uses, gflop):
    layers = load(name)
    assert len({layer.problem for layer in layers}) == len(layers) == distinct
    assert sum(layer.count for layer in layers) == uses
    assert round(sum(layer.count * layer.problem.flops for layer in layers) / 1e9, 3) == gflop


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("resnet", "shapes_resnet_50_v1_5"),
        ("inception_v3", "shapes_googlenet_v3"),
        ("alexnet", "shapes_alexnet"),
    ],
)
def test_networks_agree_with_onednn(samples, name, file):
    def shapes(source):
        problems = ((layer.problem, layer.count) for layer in load(source, batch=1))
        return sorted((p.input_shape, p.weights_shape, p.output_shape, n) for p, n in problems)

    assert shapes(name) == shapes(samples / "benchdnn" / file)


def test_megdnn_is_a_grid_and_thirteen_shapes():
    problems = [layer.problem for layer in load("megdnn")]
    assert len(problems) == 48 + 13
    assert {(p.batch, p.taps, p.padding) for p in problems} == {(1, 9, (1, 1, 1, 1))}
    assert (64, 24, 123) in {(p.out_channels, p.in_channels, p.height) for p in problems}


@pytest.mark.parametrize("name", bundled_names())
def test_a_suite_has_its_files_name_and_no_repeated_layer_names(name):
    assert all(layer.suite == name and "#" not in layer.name for layer in load(name))


def test_a_folder_does_not_hide_a_bundled_suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "resnet").mkdir()
    assert len(load("resnet")) == 23


def test_a_wrong_name_suggests_the_nearest():
    with pytest.raises(InputError, match="did you mean vgg16"):
        load("VGG-16")
