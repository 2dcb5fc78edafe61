"""Puts the arguments of a response file in place of its `@name`."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Final

from spvguard.workflows.sync.batch.parser import split

#: The limit ends a file that names itself.
_MOST_FILES: Final = 64


def with_response_files(words: Sequence[str], text_of: Callable[[str], str | None]) -> list[str]:
    """`text_of` takes a file's name. An argument stays as it is if that gives None."""
    found, pending, count = [words[0]], list(reversed(words[1:])), 0
    while pending:
        word = pending.pop()
        text = text_of(word[1:]) if word.startswith("@") and count < _MOST_FILES else None
        if text is None:
            found.append(word)
        else:
            count += 1
            pending += reversed(_arguments(text))
    return found


def _arguments(text: str) -> list[str]:
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    # Ninja quotes for the system's shell. A backslash is more often part of a path than an escape.
    if re.search(r"(?:^|[\s=])'", text):
        with suppress(ValueError):
            return shlex.split(text)
    return [word for line in text.splitlines() for word in split(line)]
