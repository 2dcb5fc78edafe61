"""Runs git in the repository around the working directory."""

from __future__ import annotations

import errno
import os
import subprocess
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from spvguard.model.errors import SetupError
from spvguard.storage import paths
from spvguard.storage.working_tree import WorkingTree


class GitError(SetupError):
    pass


class Repository:
    def __init__(self) -> None:
        """Raises GitError outside a repository."""
        self.top = Path.cwd()
        self._variables: dict[str, str] = {}
        up = self.line("rev-parse", "--show-cdup")
        # Git gives its hooks these as paths from the folder that they start in.
        for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
            if os.environ.get(name):
                self._variables[name] = os.path.abspath(os.environ[name])
        self.top = WorkingTree().real(paths.absolute(os.path.abspath(self.top / up)))

    @cached_property
    def git_folder(self) -> str:
        return self.line("rev-parse", "--absolute-git-dir")

    def run(
        self,
        *arguments: str,
        names: Iterable[str] = (),
        variables: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """`names` go to standard input, as `-z --stdin` takes them."""
        try:
            return subprocess.run(
                [_git_program(), *arguments],
                input=b"".join(os.fsencode(name) + b"\0" for name in names),
                capture_output=True,
                cwd=self.top,
                # For the programs that git starts; see `_git_program`.
                env={
                    **os.environ,
                    "NoDefaultCurrentDirectoryInExePath": "1",
                    **self._variables,
                    **(variables or {}),
                },
                check=False,
            )
        except OSError as problem:
            raise GitError(f"git cannot be run: {problem.strerror}") from None

    def output(self, *arguments: str, variables: Mapping[str, str] | None = None) -> bytes:
        """Raises GitError if git fails."""
        done = self.run(*arguments, variables=variables)
        if done.returncode:
            raise GitError(f"this needs a git repository, and git said: {complaint(done)}")
        return done.stdout

    def line(self, *arguments: str) -> str:
        return os.fsdecode(self.output(*arguments)).removesuffix("\n")

    def records(self, *arguments: str) -> list[str]:
        """The output of a command that is given -z."""
        return os.fsdecode(self.output(*arguments)).split("\0")[:-1]

    def tree(self, revision: str) -> str | None:
        """The id of a revision's tree; None if git knows no such revision."""
        done = self.run("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{tree}}")
        return None if done.returncode else done.stdout.decode().strip()

    def staged_tree(self) -> str:
        """The tree that a commit would get now."""
        return self.line("write-tree")

    def empty_tree(self) -> str:
        return self.line("hash-object", "-t", "tree", "--stdin")

    def merge_base(self, first: str, second: str) -> str | None:
        """None if there is none, as in a shallow clone."""
        done = self.run("merge-base", "--end-of-options", first, second)
        return None if done.returncode else done.stdout.decode().strip()

    def difference(self, old: str, new: str | None = None) -> dict[Path, str]:
        """Git's status letter for each file that differs; by default `new` is the index."""
        command = ("diff-index", "--cached") if new is None else ("diff-tree", "-r")
        trees = [old] if new is None else [old, new]
        fields = self.records(*command, "-z", "--name-status", "--no-renames", *trees, "--")
        return {self.top / name: s for s, name in zip(fields[::2], fields[1::2], strict=True)}


def _git_program() -> str:
    """Given a bare name, Windows would prefer a git.exe that came with the project."""
    if os.name != "nt":
        return "git"
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.path.isfile(program := os.path.join(folder, "git.exe")):
            return program
    raise FileNotFoundError(errno.ENOENT, "it is not on PATH")


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").strip().partition("\n")[0]
