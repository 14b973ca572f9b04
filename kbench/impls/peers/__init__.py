"""Vendor libraries, each at its best settings: the yardstick for the other implementations."""
