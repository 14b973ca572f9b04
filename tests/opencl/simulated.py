"""The program that runs under Oclgrind: it checks each case of its argument on the simulator."""

import json
import sys

from kbench.impls.base import Case
from kbench.opencl import compiler, driver
from kbench.target import Target
from tests.impls.checks import assert_close, by_scipy, layer, normal, prepare, run


def main(name, keys, layouts, pinned, without_barriers=False):
    (device,) = driver.devices(2)
    assert (device.platform, device.max_work_group, device.local_bytes) == ("Oclgrind", 64, 16384)
    if without_barriers:
        assemble = compiler.assemble
        compiler.assemble = lambda program: "#define barrier(flags)\n" + assemble(program)
    for layout in layouts:
        case = Case(layer(**keys), layout, "fp32", Target(device, 2))
        data = normal(case)
        with prepare(name, case, pinned, *data).conv as conv:
            assert_close(case, run(conv), by_scipy(case.problem, *data))
        print(layout)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
