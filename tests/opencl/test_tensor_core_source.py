"""Without their assembly, the tensor-core kernels build on the CPU. That finds missing pieces."""

from itertools import product

import pyopencl as cl
import pytest

from kbench.impls import registry
from kbench.impls.base import Case
from kbench.opencl import driver, tensor_cores
from kbench.opencl.source import assemble
from tests.impls.checks import HOPPER, LAYOUTS, in_turn, layer
from tests.opencl.test_plans import TARGETS

KERNELS = [("opencl.im2col-mma", "a100"), ("opencl.im2col-mma", "h100"), (HOPPER, "h100")]
PRECISIONS = "fp32", "tf32", "fp16"


def kernel_names(program, target):
    source = "#define asm(...)\n" + assemble(program).replace("asm volatile(", "asm(")
    context = driver.connect(target.device, target.threads, False).context
    built = cl.Program(context, source).build("-Werror")
    return set(built.kernel_names.split(";"))


@pytest.mark.parametrize(("kernel", "precision"), list(product(KERNELS, PRECISIONS)))
def test_convolutions_build(target, kernel, precision):
    name, device = kernel
    layout = in_turn(LAYOUTS, KERNELS.index(kernel), PRECISIONS.index(precision))
    case = Case(layer(40, 72, 12), layout, precision, TARGETS[device])
    plan = registry.load(name).plan(case, registry.configure(name, case, {}))
    assert kernel_names(plan.launches[-1].program, target) == {"convolve", "split_weights"}


def test_copies_and_trays_build(target):
    name, case = "opencl.im2col-mma", Case(layer(40, 71, 12), "nhwc", "fp16", TARGETS["h100"])
    plan = registry.load(name).plan(case, registry.configure(name, case, {"copies": 1}))
    assert kernel_names(plan.launches[-1].program, target) == {"convolve", "split_weights"}


@pytest.mark.parametrize("wgmma", [False, True])
def test_the_roof_kernel_builds(target, wgmma):
    launch = tensor_cores.peak("to", 1, 1, wgmma=wgmma).launch
    assert kernel_names(launch.program, target) == {"peak"}
