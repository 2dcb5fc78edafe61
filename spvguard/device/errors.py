"""What is wrong with a profile."""

from collections.abc import Iterable

from spvguard.model.errors import SetupError, nearest


class ProfileError(SetupError):
    """Its text names the file, the profile and the cause."""


class BadEntry(Exception):
    """Holds only the cause. A caller adds the file and the profile, and raises ProfileError."""


def unknown(what: str, name: str, known: Iterable[str]) -> BadEntry:
    return BadEntry(f"unknown {what} {name!r}{nearest(name, known)}")
