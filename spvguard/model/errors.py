"""The error that means: the check could not be made."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class SetupError(Exception):
    """Bad usage, a bad config or profile, or a baseline that cannot be read. Exit code 2."""


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Puts a file or key in front of the message of a SetupError."""
    try:
        yield
    except SetupError as problem:
        raise type(problem)(f"{place}: {problem}" if place else str(problem)) from None


def nearest(wrong: str, known: Iterable[str]) -> str:
    """The end of a message that names the nearest right spelling."""
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in known}
    matches = get_close_matches(wrong.lower()[:200], by_lower_case, n=1, cutoff=0.4)
    if matches:
        return f"; did you mean '{by_lower_case[matches[0]]}'?"
    names = sorted(by_lower_case.values())
    return f"; the choices are {', '.join(names)}" if 0 < len(names) <= 30 else ""
