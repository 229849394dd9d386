"""The one callback through which long work reports progress and is stopped."""

from collections.abc import Callable

#: Called with the step's name and the share of it that is done. It may raise `Stopped`.
type Progress = Callable[[str, float], None]


def silent(step: str, done: float) -> None:
    """Report nothing and never stop."""


def portion(progress: Progress, step: str, part: int, parts: int) -> Progress:
    """Report whatever runs under the result as part `part` (from 0) of the `parts` of one step."""
    return lambda _, done: progress(step, (part + done) / parts)
