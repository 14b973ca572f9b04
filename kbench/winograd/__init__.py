"""Winograd transforms, their rounding error and the choice of tile, for every backend."""
