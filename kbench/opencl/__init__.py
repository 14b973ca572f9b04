"""The only importer of pyopencl: discovery, source assembly, and running a plan."""
