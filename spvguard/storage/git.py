"""Runs git in the repository around the working directory."""

from __future__ import annotations

import io
import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Final

from spvguard.model.errors import SetupError
from spvguard.storage import evidence, paths
from spvguard.storage.trust import PROGRAM_SUFFIX, Trust, is_program, on_path
from spvguard.storage.working_tree import WorkingTree

#: What a hook inherits about its own repository, and does not hold for a submodule.
_OF_ONE_REPOSITORY: Final = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)


class GitError(SetupError):
    pass


class Repository:
    def __init__(self, submodule: Path | None = None) -> None:
        """By default the one around the working directory. Raises GitError if there is none."""
        self.top = submodule or paths.base()
        trust = Trust(self.top)
        self._program = _git_program(trust)
        # The programs that git starts must not come from the project either.
        guards = {"PATH": trust.search_path, "NoDefaultCurrentDirectoryInExePath": "1"}
        self._variables = {**os.environ, **guards}
        for name in _OF_ONE_REPOSITORY if submodule else ():
            self._variables.pop(name, None)
        # Git takes these from the working directory, but GIT_INDEX_FILE from the top.
        for name in ("GIT_DIR", "GIT_WORK_TREE"):
            if self._variables.get(name):
                self._variables[name] = os.path.normpath(self.top / os.environ[name])
        self._drop_needless_git_dir()
        done = self.run("rev-parse", "--absolute-git-dir", "--show-cdup")
        if done.returncode:
            raise GitError(f"this needs a git repository, and git said: {complaint(done)}")
        # Outside a working tree, there is no second line.
        lines = os.fsdecode(done.stdout).removesuffix("\n").rsplit("\n", 1)
        self.git_folder, up = lines[0], "".join(lines[1:])
        self.top = WorkingTree().real(paths.absolute(os.path.normpath(self.top / up)))

    def _drop_needless_git_dir(self) -> None:
        """Hooks of a linked worktree get GIT_DIR, which makes any folder look like the top."""
        if "GIT_WORK_TREE" in self._variables or "GIT_DIR" not in self._variables:
            return
        given = self._variables.pop("GIT_DIR")
        found = os.fsdecode(self.run("rev-parse", "--absolute-git-dir").stdout).removesuffix("\n")
        if not found or os.path.realpath(found) != os.path.realpath(given):
            self._variables["GIT_DIR"] = given

    def run(
        self,
        *arguments: str,
        given: bytes = b"",
        variables: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """`given` goes to standard input."""
        evidence.doubt(evidence.GIT)
        try:
            return subprocess.run(
                [self._program, *arguments],
                input=given,
                capture_output=True,
                cwd=self.top,
                env={**self._variables, **(variables or {})},
                check=False,
            )
        except OSError as problem:
            raise GitError(f"git cannot be run: {problem.strerror}") from None

    def output(self, *arguments: str, variables: Mapping[str, str] | None = None) -> bytes:
        """Raises GitError if git fails."""
        done = self.run(*arguments, variables=variables)
        if done.returncode:
            raise GitError(f"git failed: {complaint(done) or f'exit code {done.returncode}'}")
        return done.stdout

    def line(self, *arguments: str) -> str:
        return os.fsdecode(self.output(*arguments)).removesuffix("\n")

    def records(self, *arguments: str) -> list[str]:
        """The output of a command that is given -z."""
        return os.fsdecode(self.output(*arguments)).split("\0")[:-1]

    def blobs(self, ids: Sequence[str]) -> list[bytes]:
        """Their contents as git stores them."""
        done = self.run("cat-file", "--batch=%(objectsize)", given="\n".join(ids).encode())
        stream, contents = io.BytesIO(done.stdout), []
        for id in ids:
            if not (size := stream.readline().strip()).isdigit():
                raise GitError(f"git cannot read the object {id}")
            contents.append(stream.read(int(size) + 1)[:-1])
        return contents

    def missing_objects(self, tree: str) -> set[str]:
        """The ids in a tree that a partial clone has not fetched."""
        if not self._promisors:
            return set()
        listed = self.output("rev-list", "--objects", "--missing=print", "--no-object-names", tree)
        return {line[1:] for line in listed.decode().split() if line.startswith("?")}

    def fetch_objects(self, ids: Iterable[str]) -> str:
        """With one request, where git would make one for each. Returns git's error, if any."""
        given, problem = "".join(f"{id}\n" for id in ids).encode(), ""
        for remote in self._promisors:
            done = self.run(
                *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--no-tags", "--no-auto-gc"),
                *("--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none"),
                *("--stdin", "--end-of-options", remote),
                given=given,
            )
            if not done.returncode:
                return ""
            problem = complaint(done) or f"exit code {done.returncode}"
        return problem

    @cached_property
    def _promisors(self) -> list[str]:
        """The remotes from which a partial clone fetches on demand."""
        found = self.run("config", "--bool", "--get-regexp", r"^remote\..*\.promisor$").stdout
        return re.findall(r"(?m)^remote\.(.*)\.promisor true$", os.fsdecode(found))

    def tree(self, revision: str) -> str | None:
        """The id of a revision's tree; None if git knows no such revision."""
        done = self.run("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{tree}}")
        return None if done.returncode else done.stdout.decode().strip()

    def staged_tree(self) -> str:
        """The tree that a commit would get now. Raises GitError during a conflict."""
        done = self.run("write-tree")
        if not done.returncode:
            return done.stdout.decode().strip()
        if self.records("ls-files", "-z", "--unmerged"):
            raise GitError("some files have merge conflicts; resolve them, and run `git add`")
        raise GitError(f"git cannot tell what is staged: {complaint(done)}")

    def empty_tree(self) -> str:
        return self.line("hash-object", "-t", "tree", "--stdin")

    def merge_base(self, first: str, second: str) -> str | None:
        """None if there is none, as in a shallow clone."""
        done = self.run("merge-base", "--end-of-options", first, second)
        return None if done.returncode else done.stdout.decode().strip()

    def tracked_files(self) -> set[Path]:
        return {self.top / name for name in self.records("ls-files", "-z")}

    def has_unstaged_changes(self) -> bool:
        return bool(self.run("diff", "--quiet", "--no-ext-diff", "--ignore-submodules").returncode)

    def difference(self, old: str, new: str | None = None) -> dict[Path, str]:
        """Git's status letter for each file that differs; by default `new` is the index."""
        command = ("diff-index", "--cached") if new is None else ("diff-tree", "-r")
        trees = [old] if new is None else [old, new]
        fields = self.records(*command, "-z", "--name-status", "--no-renames", *trees, "--")
        return {self.top / name: s for s, name in zip(fields[::2], fields[1::2], strict=True)}


def _git_program(trust: Trust) -> str:
    """Its full path. Given a bare name, the system could take a git that came with the project."""
    candidates = (os.path.join(folder, "git" + PROGRAM_SUFFIX) for folder in on_path())
    if program := next(filter(trust.may_run, filter(is_program, candidates)), None):
        return program
    raise GitError("git cannot be run: it is not on PATH, or only inside the project")


def null_ended(names: Iterable[str]) -> bytes:
    """As `-z --stdin` takes them."""
    return b"".join(os.fsencode(name) + b"\0" for name in names)


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """The first error. A filter such as Git LFS prints its progress in front of that."""
    lines = done.stderr.decode(errors="replace").strip().split("\n")
    return next((line for line in lines if line.lower().startswith(("error", "fatal"))), lines[0])
