"""The algorithms on OpenCL. Each turns a case and its knobs into a plan."""
