import pytest

from kbench.suites import from_torch

pytestmark = pytest.mark.slow  # importing torch takes seconds


def test_a_module_gives_its_convolutions_and_is_left_as_it_was(caplog):
    torch = pytest.importorskip("torch")
    nn = torch.nn

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.stem = nn.Sequential(
                nn.Conv2d(3, 4, 3, 2, 1, bias=False), nn.BatchNorm2d(4), nn.ReLU6(inplace=True)
            )
            self.twice = nn.Conv2d(4, 4, 3, padding="same", groups=2)
            self.forked = nn.Conv2d(4, 4, 1)
            self.up = nn.ConvTranspose2d(4, 4, 1)
            self.line = nn.Conv1d(4, 5, 3, padding=1, dilation=2)

        def forward(self, x):
            x = self.twice(torch.relu(self.twice(self.stem(x)))).relu_()
            x = self.forked(x)
            return self.line(self.up(x + x.relu()).flatten(2))

    net = Net()
    layers = from_torch(net, torch.ones(2, 3, 8, 12))
    assert [(x.name, x.count, x.problem.output_shape, x.problem.activation) for x in layers] == [
        ("stem.0", 1, (2, 4, 4, 6), "relu6"),
        ("twice", 2, (2, 4, 4, 6), "relu"),
        ("forked", 1, (2, 4, 4, 6), "none"),
        ("line", 1, (2, 5, 1, 22), "none"),
    ]
    assert layers[0].problem.bias
    assert "skipped 1: transposed" in caplog.text
    assert net.stem[1].training
    assert net.stem[1].num_batches_tracked == 0
