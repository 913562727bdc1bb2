"""The two ways in which the package speaks to its user."""

import sys


class StudyError(Exception):
    """A fault that the user can mend. The message names the file, the place and the cause."""


_said: set[str] = set()


def notice(message: str) -> None:
    """Say something on standard error, once a process."""
    if message not in _said:
        _said.add(message)
        print(f"Notice: {message}", file=sys.stderr, flush=True)
