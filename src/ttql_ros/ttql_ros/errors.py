"""The error that users see as one line."""

import sys
from collections.abc import Callable


class TtqlError(Exception):
    """Something that the user can put right. The message names the cause and the way out."""


def exit_status(program: str, work: Callable[[], int]) -> int:
    """Return the work's status, or 1 after one line on what the user or the system refused."""
    try:
        return work()
    except (TtqlError, OSError) as error:
        print(f"{program}: {error}", file=sys.stderr)
        return 1
