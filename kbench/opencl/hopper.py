"""The way to Hopper's `wgmma` instructions through NVIDIA's OpenCL driver.

They need the target `sm_90a`, which no build option gives. So kernels write them as comments that
start with MARK. The program's binary is PTX text, in which they can then be switched on.
"""

import re

CAPABILITY = 90
MARK = b"//sm_90a "


def retarget(ptx: bytes) -> bytes:
    return re.sub(rb"\.target sm_90\b", b".target sm_90a", ptx).replace(MARK, b"")
