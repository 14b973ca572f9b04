"""Messages for the user, which stay off standard output."""

import sys

from kbench.report.text import literal


def note(message: str) -> None:
    """One line on standard error, after all that has been printed so far."""
    sys.stdout.flush()
    print(literal(message), file=sys.stderr)
