"""What is wrong with a profile."""

from collections.abc import Iterable


class ProfileError(Exception):
    """Its text names the file, the profile and the cause."""


class BadEntry(Exception):
    """A cause alone, for the caller that knows the file and the profile to complete."""


def unknown(what: str, name: str, known: Iterable[str]) -> BadEntry:
    import difflib

    spellings = {each.lower(): each for each in known}
    nearest = difflib.get_close_matches(name.lower(), spellings, n=1)
    hint = f"; did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    return BadEntry(f"unknown {what} {name!r}{hint}")
