"""Patterns that match as they would in a .gitignore beside the config."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Final, Generic, TypeVar

from spvguard.model.errors import SetupError
from spvguard.storage import paths

#: Git knows these inside brackets, and pathspec does not.
_CHARACTER_CLASSES: Final = {
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9a-fA-F",
}
#: No name on Windows can hold * or ?, so a backslash before one is no escape there.
_BACKSLASH_AS_SEPARATOR: Final = r"\\\w|[^/]\\[*?]"
_PLAIN_NAME: Final = r"[^*?\[\\]*[^*?\[\\\s.]"
_PLAIN_PATH: Final = r"[\w.-]+(/[\w.-]+)*"
_Value = TypeVar("_Value")


#: Its regex; whether it is negated; whether it matches only folders; and whether it has no slash,
#: and so matches a name in any folder.
_Pattern = tuple[re.Pattern[str], bool, bool, bool]


class Globs:
    def __init__(self, config: Path, patterns: list[str]) -> None:
        """Raises SetupError for a pattern that would match nothing, whatever was meant."""
        for pattern in patterns:
            if "\\" in pattern and re.search(_BACKSLASH_AS_SEPARATOR, pattern.removeprefix("!")):
                raise SetupError(f"'{pattern}': a glob separates folders with /, also on Windows")
            if ".." in pattern.removeprefix("!").split("/"):
                raise SetupError(f"'{pattern}': a glob cannot reach out of its config's folder")
        self.patterns = patterns
        self._config = config
        self._prefix = config.parent.as_posix().rstrip("/") + "/"
        self._normal_prefix = os.path.normcase(self._prefix)

    def verdict(self, path: str, is_folder: bool = False) -> bool | None:
        """True if an absolute path with `/` matches, False if a `!` pattern takes it out.

        If no pattern matches the path itself, the nearest of its folders that one matches decides.
        """
        if os.path.normcase(path[: len(self._prefix)]) != self._normal_prefix:
            return None
        path = path[len(self._prefix) :]
        while path:
            folder, _, name = path.rpartition("/")
            for regex, is_negated, only_folders, is_bare in self._last_first:
                if (is_folder or not only_folders) and regex.fullmatch(name if is_bare else path):
                    return not is_negated
            path, is_folder = folder, True
        return None

    def starts(self) -> set[str]:
        """Absolute paths. Whatever matches is one of them, or lies below one."""
        wanted = (pattern for pattern in self.patterns if not pattern.startswith("!"))
        return {(self._prefix + _literal_start(pattern)).rstrip("/") for pattern in wanted}

    @cached_property
    def required_text(self) -> str:
        """Text that every matching path contains. Testing for it is far cheaper than matching."""
        return _longest_literal(self.patterns[0]) if len(self.patterns) == 1 else ""

    @cached_property
    def _last_first(self) -> list[_Pattern]:
        """Compiled on first use: a build names its files, and needs no globs."""
        try:
            return [each for text in reversed(self.patterns) if (each := _compiled(text))]
        except (ValueError, re.error) as problem:
            raise SetupError(f"{paths.display(self._config)}: a glob is wrong: {problem}") from None


class GlobIndex(Generic[_Value]):
    """Finds the globs that match a path, without trying those of other folders and files."""

    def __init__(self, entries: Iterable[tuple[Globs, _Value]]) -> None:
        self._entries = list(entries)
        self._by_start: dict[str, list[int]] = {}
        for number, (globs, _) in enumerate(self._entries):
            for start in globs.starts():
                self._by_start.setdefault(start.lower(), []).append(number)

    def matching(self, *names: str) -> list[_Value]:
        """Those that match any of these absolute paths with `/`, in the order of the entries."""
        numbers = {number for name in names for number in self._numbers(name)}
        return [self._entries[number][1] for number in sorted(numbers)]

    def _numbers(self, path: str) -> Iterator[int]:
        start, slash = path.lower(), "/"
        while slash and self._entries:
            for number in self._by_start.get(start, ()):
                globs = self._entries[number][0]
                if globs.required_text in path and globs.verdict(path):
                    yield number
            start, slash, _ = start.rpartition("/")


def _compiled(text: str) -> _Pattern | None:
    """pathspec lets a pattern match all below a path too. Here it must match the whole path."""
    if text.startswith("#"):
        return None
    is_negated = text.startswith("!")
    glob = text[is_negated:] if text.endswith("\\ ") else text[is_negated:].rstrip(" ")
    only_folders, glob = glob.endswith("/"), glob.removesuffix("/")
    glob = re.sub(r"^\./", "/", glob)
    glob = re.sub(r"^/?(?:\*\*/)+(?=[^/]*$)", "", glob)
    for name, characters in _CHARACTER_CLASSES.items():
        glob = glob.replace(name, characters)
    is_bare = "/" not in glob
    if glob.rpartition("/")[2] == "**":
        glob = "*" if glob in ("**", "/**") else f"{glob}/*"
        is_bare = glob == "*"
    regex = _regex_of(glob.removeprefix("/")) if glob else None
    return regex and (regex, is_negated, only_folders, is_bare)


def _regex_of(glob: str) -> re.Pattern[str] | None:
    # pathspec takes a quarter of a short run to import, and most patterns just name a folder.
    if re.fullmatch(_PLAIN_PATH, glob):
        return re.compile(re.escape(glob))
    from pathspec import lookup_pattern

    return getattr(lookup_pattern("gitignore")("/" + glob), "regex", None)


def _literal_start(pattern: str) -> str:
    """The names that a pattern starts with. There are none if it matches in any folder."""
    if "/" not in pattern.rstrip(" /"):
        return ""
    names = re.sub(r"^\.?/", "", pattern).split("/")
    return "/".join(takewhile(re.compile(_PLAIN_NAME).fullmatch, names))


def _longest_literal(pattern: str) -> str:
    plain_start = re.split(r"[\[\\]", pattern.removeprefix("!").removeprefix("./"), maxsplit=1)[0]
    literals = [piece.strip("/ ") for piece in re.split(r"[*?]", plain_start)]
    # Nearly every path has the suffix.
    return max(literals, key=lambda literal: (len(literal.partition(".")[0]), len(literal)))
