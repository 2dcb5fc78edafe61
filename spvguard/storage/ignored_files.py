"""The files that git ignores, and whether it was meant to."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.storage import paths
from spvguard.storage.git import GitError, Repository, null_ended
from spvguard.storage.snapshot import Snapshot

#: The words in the name of a folder or file that a build or a download makes.
_MADE_BY_TOOLS: Final = (
    r"(?i)build|gen(?!er[ai][cl]|eral)|spv|spirv|cache|deps|extern|vendor|party|packages|install"
    r"|intermediate|derived|compiled|sdk|env|subprojects|node_modules|bazel"
    r"|(?<![a-z])(out|output|bin|obj|target|dist|te?mp|x64|x86)(?![a-z])"
)


class IgnoreRule(NamedTuple):
    #: The file and the line.
    origin: str
    pattern: str
    #: The path that it matches, from the top of the repository.
    name: str

    @property
    def names_build_product(self) -> bool:
        return bool(re.search(_MADE_BY_TOOLS, self.name))

    @property
    def seems_accidental(self) -> bool:
        """Whether a pattern for any folder of some name, such as `lib/`, has caught the file."""
        bare = self.pattern.removeprefix("**/").removesuffix("/*").removesuffix("/")
        is_for_any_folder = "/" not in bare and (bare != self.pattern or "." not in bare)
        return is_for_any_folder and not self.names_build_product

    @property
    def objection(self) -> str:
        return (
            f"git ignores it, because of '{self.pattern}' at {self.origin}, so a clone would lack "
            "it; run `git add --force` on it or, if your build makes it, ignore it by its full path"
        )


def ignore_rule(repository: Repository, path: str) -> IgnoreRule | None:
    """None if git does not ignore the file."""
    name = Path(path).relative_to(repository.top).as_posix()
    asked = ("check-ignore", "--no-index", "--verbose", "-z", "--stdin")
    answer = os.fsdecode(repository.run(*asked, given=null_ended([f"./{name}"])).stdout)
    if not answer:
        return None
    file, line, pattern = answer.split("\0")[:3]
    return None if pattern.startswith("!") else IgnoreRule(f"{file}:{line}", pattern, name)


def ignored_below(snapshot: Snapshot, top: Path) -> set[Path]:
    """The untracked files and folders that git ignores, without the contents of those folders."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    if snapshot.lists_ignored_files:
        with suppress(GitError), paths.based_at(top):
            # A checkout's own git config could name a program as its file system monitor.
            options = ("-c", "core.fsmonitor=false", "-C", str(top))
            return {top / name for name in Repository().records(*options, *listing)}
    return set()
