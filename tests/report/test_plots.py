from xml.etree import ElementTree

import pytest

from kbench.report.plots.figure import KINDS, picture
from kbench.report.plots.style import Options
from kbench.report.sections import split
from tests.report.invented import row

ROWS = [
    row(name, impl, ms, channels=channels, device="$chip_^$")
    for name, channels, winograd in (("$a_^$", 8, 3.0), ("<b>", 16, 1.0), ("c", 32, 1.5))
    for impl, ms in (("opencl.im2col", 2.0), ("opencl.winograd", winograd))
]
SAYS = {
    "bars": "$a_^$",
    "heatmap": "0.67",
    "roofline": "200 GFLOPS, 30.0 GB/s",
    "sweep": "opencl: Winograd beats im2col from 16",
    "stages": "opencl.winograd nchw: 5.50 ms, 3 layers",
    "accuracy": "fp32 limit",
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_names_the_device_and_gives_its_finding(kind):
    svg = picture(split({"": ROWS}), kind, "svg", Options())
    text = " ".join(ElementTree.fromstring(svg).itertext())
    assert "net on $chip_^$" in text
    assert SAYS[kind] in text
