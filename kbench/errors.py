"""The errors that kbench raises on purpose."""

from collections.abc import Collection


class InputError(ValueError):
    """A bad file, option or argument. The command line prints it and exits with status 2."""


class Unsupported(Exception):
    """A valid problem that an implementation cannot run. The message says why."""


def check_choice(subject: str, value: object, choices: Collection[str]) -> None:
    """Raise InputError, in words that start with `subject`, for any other value."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{subject} must be one of {', '.join(choices)}, not {value!r}")
