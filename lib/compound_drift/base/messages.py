"""The two ways in which the package speaks to its user."""

import sys


class StudyError(Exception):
    """A fault that the user can mend. The message names the file, the place and the cause."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of a traceback."""
        return [f"Error: {self}"]


class TooFewTargets(StudyError):
    def __str__(self) -> str:
        return f"Too few targets to classify: {super().__str__()}"


said: list[str] = []
# The notebooks of a run stay quiet, since the command has given the same notices already.
quiet = False


def notice(message: str) -> None:
    """Say something on standard error, once a process."""
    if message not in said:
        said.append(message)
        if not quiet:
            print(f"Notice: {message}", file=sys.stderr, flush=True)
