"""The files that git ignores, and whether it was meant to."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.storage import evidence, paths
from spvguard.storage.git import GitError, Repository, null_ended
from spvguard.storage.snapshot import Snapshot

#: The words in the name of a folder or file that a build makes.
_GENERATED: Final = r"(?i)build|gen(?!er[ai][cl]|eral)|spv|spirv|compiled"
#: Those in the name of a folder that a build or a download makes.
_TOOL_FOLDER: Final = (
    r"(?i)deps|extern|vendor|party|packages|install|intermediate|derived|sdk|subprojects"
    r"|node_modules|bazel|(?<![a-z])(out|output|x64|x86)(?![a-z])"
)
#: Below the top, a folder with one of these is as likely to hold shaders.
_TOOL_FOLDER_AT_TOP: Final = r"(?i)cache|env(?!i)|(?<![a-z])(bin|obj|target|dist|te?mp)(?![a-z])"
_BUILD_SCRIPTS: Final = (
    *("CMakeLists.txt", ".cmake", ".build", "akefile", ".mk", ".ninja", "SConstruct", "SConscript"),
    *(".py", ".sh", ".bat", ".cmd", ".ps1", ".lua", "build.rs", "build.zig", ".gradle", "proj"),
    *(".props", ".targets", ".bzl", ".bazel", "BUILD", ".gn"),
)


class IgnoreRule(NamedTuple):
    #: The file and the line.
    origin: str
    pattern: str
    #: The path that it matches, from the top of the repository.
    name: str
    #: Whether a pattern such as `lib/` or `*.inc` has caught a file that no build seems to make.
    seems_accidental: bool = False

    @property
    def names_build_product(self) -> bool:
        folder = self.name.rpartition("/")[0]
        return bool(
            re.search(_GENERATED, self.name)
            or re.search(_TOOL_FOLDER, folder)
            or re.search(_TOOL_FOLDER_AT_TOP, folder.partition("/")[0])
        )

    @property
    def is_for_any_place(self) -> bool:
        """Whether the pattern states neither the file's place nor its whole name."""
        bare = re.sub(r"^\*\*/|/\*{0,2}$", "", self.pattern)
        return "/" not in bare and bare != self.name.rpartition("/")[2]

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
    if pattern.startswith("!"):
        return None
    rule = IgnoreRule(f"{file}:{line}", pattern, name)
    if rule.names_build_product or not rule.is_for_any_place:
        return rule
    return rule._replace(seems_accidental=not _build_names(repository, Path(path), pattern))


def _build_names(repository: Repository, file: Path, pattern: str) -> bool:
    """Whether a build script has the file's name, or appends the suffix that git ignores."""
    texts = [file.name]
    if pattern.startswith("*."):
        texts += [before + pattern[1:] for before in "})%@'\""]
    search = ("grep", "--quiet", "--fixed-strings", *(f"-e{text}" for text in texts))
    scripts = (f"*{ending}" for ending in _BUILD_SCRIPTS)
    return not repository.run("-c", "core.fsmonitor=false", *search, "--", *scripts).returncode


def ignored_below(snapshot: Snapshot, top: Path) -> set[Path]:
    """The untracked files and folders that git ignores, without the contents of those folders."""
    if not snapshot.lists_ignored_files:
        return set()
    with evidence.accounting_for(evidence.GIT):
        names = ignored_names(str(top))
    evidence.note("ignored", str(top), names)
    return {top / name for name in names}


def ignored_names(top: str) -> list[str]:
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    with suppress(GitError), paths.based_at(Path(top)):
        # A checkout's own git config could name a program as its file system monitor.
        return Repository().records("-c", "core.fsmonitor=false", "-C", top, *listing)
    return []
