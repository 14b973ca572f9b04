"""The errors that kbench raises on purpose."""


class InputError(ValueError):
    """A bad file, option or argument. The command line prints it and exits with status 2."""


class Unsupported(Exception):
    """A valid problem that an implementation cannot run. The message says why."""
