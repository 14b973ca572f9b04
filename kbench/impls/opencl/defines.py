"""The defines that the files in kernels/shared ask for."""

from dataclasses import asdict, replace

from kbench.impls.base import Case
from kbench.layouts import PACKED
from kbench.opencl.plan import Defines
from kbench.problem import ACTIVATIONS, Problem
from kbench.winograd.choice import Tiles
from kbench.winograd.cook_toom import Matrix, factor_pairs, transforms, transposed

#: The channels that are neighbours in memory, or 0 for all: see tensor.cl.
LANES = {"nhwc": 0, "nchw": 1, **PACKED}


def is_pointwise(problem: Problem) -> bool:
    return problem.taps == problem.stride_h == problem.stride_w == 1 and not any(problem.padding)


def flattened(case: Case) -> Case:
    """The same case, with a pointwise layer's pixels in as few rows as its layout allows."""
    p = case.problem
    if not is_pointwise(p):
        return case
    batch = 1 if case.layout == "nhwc" else p.batch
    width = p.out_pixels // batch
    flat = replace(p, batch=batch, height=1, width=width, dilation_h=1, dilation_w=1)
    return replace(case, problem=flat)


def storage(case: Case, vector_width: int) -> Defines:
    """For vector.cl."""
    return {"VECTOR_WIDTH": vector_width, "HALF": case.dtype == "float16"}


def grid(case: Case, tiles: Tiles, vector_width: int) -> Defines:
    """For grid.cl and all that it includes."""
    p = case.problem
    defines = {name.upper(): value for name, value in asdict(p).items()}
    defines |= {
        "ACTIVATION": ACTIVATIONS.index(p.activation),
        "OUT_HEIGHT": p.out_height,
        "OUT_WIDTH": p.out_width,
        "LANES": LANES[case.layout],
        "PADDED": any(t.axis.pad_before or t.extent > t.axis.size for t in tiles),
    }
    for axis, tiling in zip("HW", tiles, strict=True):
        defines |= {
            f"GRID_{axis}": tiling.count,
            f"TILE_{axis}": tiling.tile,
            f"INPUTS_{axis}": tiling.inputs,
            f"INTERLEAVE_{axis}": tiling.interleave,
        }
    return {**defines, **storage(case, vector_width)}


def data_transforms(tiles: Tiles) -> Defines:
    """For transforms.cl."""
    defines: dict[str, int | tuple[float, ...]] = {}
    for axis, tiling in zip("HW", tiles, strict=True):
        exact = transforms(tiling.tile, tiling.axis.kernel, tiling.stride)
        input_pairs, input_terms = factor_pairs(exact.input)
        output_pairs, output_terms = map(transposed, factor_pairs(transposed(exact.output)))
        defines |= {
            f"PRODUCTS_{axis}": tiling.products,
            f"INPUT_TERMS_{axis}": _entries(input_terms),
            f"INPUT_PAIRS_{axis}": _entries(input_pairs),
            f"OUTPUT_PAIRS_{axis}": _entries(output_pairs),
            f"OUTPUT_TERMS_{axis}": _entries(output_terms),
        }
    return defines


def weight_transforms(tiles: Tiles) -> Defines:
    """For weights.cl."""
    defines: dict[str, int | tuple[float, ...]] = {}
    for axis, tiling in zip("HW", tiles, strict=True):
        exact = transforms(tiling.tile, tiling.axis.kernel, tiling.stride)
        defines |= {
            f"KERNEL_{axis}": tiling.axis.kernel,
            f"PRODUCTS_{axis}": tiling.products,
            f"WEIGHTS_{axis}": _entries(exact.weights),
        }
    return defines


def folding(source: Problem) -> Defines:
    """For window.cl and weights.cl, when the problem is the folded form of `source`."""
    return {
        "FOLD_H": source.stride_h,
        "FOLD_W": source.stride_w,
        "SOURCE_CHANNELS": source.in_channels,
        "SOURCE_HEIGHT": source.height,
        "SOURCE_WIDTH": source.width,
        "SOURCE_TOP": source.pad_top,
        "SOURCE_LEFT": source.pad_left,
        "SOURCE_KERNEL_H": source.kernel_h,
        "SOURCE_KERNEL_W": source.kernel_w,
    }


def _entries(matrix: Matrix) -> tuple[float, ...]:
    return tuple(float(entry) for row in matrix for entry in row)
