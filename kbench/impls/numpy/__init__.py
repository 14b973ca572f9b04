"""The algorithms on numpy: BLAS and whole-array calls, into buffers allocated once."""
