from dataclasses import replace
from xml.etree import ElementTree

import pytest

from kbench.report.plots.figure import KINDS, picture
from kbench.report.plots.style import Options
from kbench.report.sections import split
from kbench.suites import with_batch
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


def test_a_peer_is_not_drawn_as_one_fused_stage():
    rows = [*ROWS, row("c", "peer.torch", channels=32, stage_ms={"fused": 1.0})]
    assert b"peer.torch" not in picture(split({"": rows}), "stages", "svg", Options())


@pytest.mark.parametrize(
    ("batches", "named"), [((32, 32), True), ((1, 1), False), ((8, 32), False)]
)
def test_the_title_names_a_batch_that_all_layers_share(batches, named):
    rows = [
        replace(r, layer=with_batch(r.layer, n)) for r, n in zip(ROWS[::4], batches, strict=True)
    ]
    (section,) = split({"": rows})
    assert (f"batch {batches[1]}" in section.title) == named
