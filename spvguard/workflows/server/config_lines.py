"""Guesses which line of a config a message is about, since TOML parsers keep no positions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Final

import tomli

from spvguard.config.tables import named_label, numbered_label

_WORD: Final = r"[\w*{}-]+"


def likely_lines(lines: Sequence[str], message: str) -> list[int]:
    """The indexes of the lines with content, the likeliest first.

    First come those of a table that the message names, then those that share rare words with it.
    """
    said = set(re.findall(_WORD, message))
    shared = {
        index: said.intersection(re.findall(_WORD, line))
        for index, line in enumerate(lines)
        if line.strip()[:1] not in ("", "#")
    }
    counts = Counter(word for words in shared.values() for word in words)
    labels = _table_labels(lines)

    def likelihood(index: int) -> tuple[bool, bool, float]:
        label, is_header = labels[index]
        is_named = bool(label and re.search(rf"{re.escape(label)}(?!\d)", message))
        words = shared[index]
        # A header shares the words of its own label, which say nothing more.
        is_telling = is_named and bool(words) and not is_header
        return is_named, is_telling, sum(1 / counts[word] for word in sorted(words))

    return sorted(shared, key=likelihood, reverse=True)


def _table_labels(lines: Sequence[str]) -> list[tuple[str, bool]]:
    """For each line, how messages name its table, and whether it is a header."""
    found, label = [], ""
    counts: Counter[str] = Counter()
    for line in lines:
        keys, is_array = _header(line)
        if keys[:2] == ["tool", "spvguard"]:
            keys = keys[2:] or [""]
        if is_array and len(keys) == 1:
            counts[keys[0]] += 1
            label = numbered_label(keys[0], counts[keys[0]])
        elif keys and keys[0] in counts:
            label = numbered_label(keys[0], counts[keys[0]])
        elif keys:
            label = named_label(keys[0], keys[1]) if keys[1:] else ""
        found.append((label, bool(keys)))
    return found


def _header(line: str) -> tuple[list[str], bool]:
    """The keys of a table's header, and whether it adds to an array. Other lines have no keys."""
    keys, table = [], None
    with suppress(ValueError, RecursionError):
        table = tomli.loads(line.strip()) if line.lstrip().startswith("[") else None
    while isinstance(table, dict) and table:
        [(key, table)] = table.items()
        keys.append(key)
    return keys, isinstance(table, list)
