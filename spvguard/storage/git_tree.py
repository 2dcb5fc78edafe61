"""A revision or the index, as a fresh clone would check it out: line ends converted, LFS filled in.

A submodule is read at the commit that the tree records. What git does not hold comes from the
disk: files outside the repository, and build products that git ignores.
"""

from __future__ import annotations

import io
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, Final

from spvguard.storage import evidence
from spvguard.storage.build_trees import is_tool_folder
from spvguard.storage.dependencies import ABSENT, CONTENT, LINK
from spvguard.storage.git import GitError, Repository, complaint, null_ended
from spvguard.storage.ignored_files import IgnoreRule, ignore_rule
from spvguard.storage.snapshot import FILE, FOLDER, ReadError, Remembered
from spvguard.storage.working_tree import WorkingTree, content_on_disk, kind_on_disk, stream_on_disk

NOT_ADDED: Final = "it is not in the commit; run `git add` on it"
LINK_MODE: Final = "120000"

SUBMODULE_MODE: Final = "160000"
#: A clone has no config, profile or baseline but those that are committed.
_NEVER_BUILT: Final = (".toml", ".json")
_MOST_GUESSES: Final = 100
_PLAIN_INDEX: Final = tuple(
    word
    for setting in ("core.sparseCheckout", "index.sparse", "core.splitIndex", "core.fsmonitor")
    for word in ("-c", f"{setting}=false")
)


class GitTree(WorkingTree):
    """Use it in a `with` block, which removes what it has checked out."""

    is_on_disk = False

    def __init__(self, repository: Repository, tree: str) -> None:
        super().__init__()
        self.lists_ignored_files = False
        self._repository = repository
        self._tree = tree
        self._top = str(repository.top)
        self._inside = os.path.join(self._top, "")
        #: The mode and the object id, by path.
        self._objects: dict[str, tuple[str, str]] = {}
        self._folders_held: dict[str, dict[str, bool]] = {self._top: {}}
        #: The id of each submodule's commit.
        self._submodules: dict[str, str] = {}
        #: None for a submodule that is not checked out, or lacks that commit.
        self._nested: dict[str, GitTree | None] = {}
        self._ignore_rules: dict[str, IgnoreRule | None] = {}
        #: The files that git holds, but could not fetch or convert.
        self.unavailable: set[str] = set()
        self._fetch_problem = ""
        self._checked_out: dict[str, str] = {}
        self._asked_singly: set[tuple[str, str]] = set()
        self._attributes = Remembered(self, self._record_attributes)
        self._scratch = tempfile.TemporaryDirectory(prefix="spvguard-")
        for record in repository.records("ls-tree", "-r", "-t", "-z", "--full-tree", tree):
            head, _, name = record.partition("\t")
            mode, type, id = head.split()
            self._add(self._inside + name.replace("/", os.sep), mode, id, type == "tree")

    def __enter__(self) -> GitTree:
        return self

    def __exit__(self, *_: object) -> None:
        for nested in filter(None, self._nested.values()):
            nested.__exit__()
        self._scratch.cleanup()

    def tree_id(self) -> str | None:
        return self._tree

    def give_evidence(self) -> None:
        super().give_evidence()
        if self._ignore_rules or self._nested or self.unavailable:
            evidence.doubt("what git knows beyond the tree")

    def _is_implied(self, what: str, real: str) -> bool:
        is_never_built = real.lower().endswith(_NEVER_BUILT) and self._is_ours(real)
        return (what == ABSENT and is_never_built) or super()._is_implied(what, real)

    def ignored_files(self) -> dict[str, IgnoreRule]:
        """The files that were taken from the disk, since git ignores them."""
        return {real: rule for real, rule in self._ignore_rules.items() if rule}

    def holds(self, path: Path) -> bool:
        """Whether the file comes from git, and not from the disk."""
        return str(self.real(path)) in self._objects

    def object_id(self, path: Path) -> str | None:
        """None for a link, and for a file that comes from the disk."""
        mode, id = self._objects.get(str(path), (LINK_MODE, None))
        return None if mode == LINK_MODE else id

    def files(self) -> list[Path]:
        """Without those of its submodules."""
        return list(map(Path, self._objects))

    def links(self) -> list[Path]:
        return [Path(real) for real, (mode, _) in self._objects.items() if mode == LINK_MODE]

    def submodules(self) -> list[Path]:
        return list(map(Path, self._submodules))

    def list_submodule(self, top: Path) -> None:
        """Lets a walk enter it. By default none does, since each takes several runs of git."""
        self._folders_held[str(top.parent)][top.name] = True
        if nested := self._submodule_tree(str(top)):
            for inner in nested.submodules():
                nested.list_submodule(inner)

    def files_of_submodule(self, top: Path) -> list[Path] | None:
        """None if it is not checked out, or lacks the recorded commit."""
        nested = self._submodule_tree(str(top))
        if nested is None:
            return None
        inner = (nested.files_of_submodule(submodule) or () for submodule in nested.submodules())
        return [*nested.files(), *chain.from_iterable(inner)]

    def spelled(self, path: Path) -> Path:
        """Git keeps its own spelling when a name on disk changes only in letter case."""
        found = Path()
        for part in super().spelled(path).parts:
            is_held = part in self._folders_held.get(str(found), (part,))
            found /= part if is_held else self._committed_spelling(str(found / part)) or part
        return found

    def prefetch(self, files: Iterable[Path]) -> None:
        with self.recording():
            self._check_out([self._resolve(str(path))[0] for path in files])

    def _add(self, real: str, mode: str, id: str, is_folder: bool) -> None:
        if mode == SUBMODULE_MODE:
            self._submodules[real] = id
            return
        folder, name = os.path.split(real)
        self._folders_held[folder][name] = is_folder
        if is_folder:
            self._folders_held[real] = {}
        else:
            self._objects[real] = mode, id

    def _kind(self, real: str) -> str:
        if real in self._objects:
            return LINK if self._objects[real][0] == LINK_MODE else FILE
        if real in self._folders_held:
            return FOLDER
        if real in self._submodules:
            self._record(CONTENT, real)
        if nested := self._submodule_tree(real):
            return nested._kind(real)
        kind = kind_on_disk(real)
        if kind == ABSENT or not self._is_ours(real):
            return super()._kind(real)
        if self._committed_spelling(real):
            return LINK
        return super()._kind(real) if kind == FOLDER or self._is_build_product(real) else ABSENT

    def _target(self, real: str) -> str:
        if real in self._objects:
            return self._link_targets[real]
        if nested := self._submodule_tree(real):
            return nested._target(real)
        return self._committed_spelling(real) or super()._target(real)

    def _names(self, real: str) -> Mapping[str, bool]:
        if real in self._folders_held or self._is_ours(real):
            return self._folders_held.get(real, {})
        nested = self._submodule_tree(real)
        return nested._names(real) if nested else super()._names(real)

    def _content(self, real: str, largest: int) -> bytes:
        if real not in self._objects:
            return self._content_outside_tree(real, largest)
        if real not in self._checked_out:
            self._check_out(self._likely_next(real))
        cause = self._check_out([real])
        copy = self._checked_out.get(real)
        if copy is None:
            self.unavailable.add(real)
            raise ReadError(f"git cannot check it out: {cause}")
        return content_on_disk(copy, os.path.getsize(copy), largest)

    def _stream(self, real: str) -> BinaryIO:
        self._check_out([real])
        if copy := self._checked_out.get(real):
            return stream_on_disk(copy)
        # `_content` knows why git has no copy, or where else the file comes from.
        return io.BytesIO(self._content(real, sys.maxsize))

    def _content_outside_tree(self, real: str, largest: int) -> bytes:
        if nested := self._submodule_tree(real):
            return nested._content(real, largest)
        if submodule := self._submodule_of(real):
            commit = self._submodules[submodule][:12]
            raise ReadError(
                f"its submodule lacks the recorded commit {commit}; run `git submodule update`"
            )
        if (rule := self._ignore_rules.get(real)) and rule.seems_accidental:
            folders = [folder for folder in Path(real).parents if self._is_ours(str(folder))]
            if not any(is_tool_folder(WorkingTree(), folder) for folder in folders):
                raise ReadError(rule.objection)
        return super()._content(real, largest)

    def _submodule_of(self, real: str) -> str:
        """The submodule that is at this path or above it; empty if there is none."""
        inside = real + os.sep
        return next((top for top in self._submodules if inside.startswith(top + os.sep)), "")

    def _submodule_tree(self, real: str) -> GitTree | None:
        top = self._submodule_of(real)
        if top and top not in self._nested:
            self._nested[top] = None
            # Without .git there, git would answer for the superproject.
            if os.path.lexists(os.path.join(top, ".git")):
                with suppress(GitError):
                    repository = Repository(Path(top))
                    tree = repository.tree(self._submodules[top])
                    if tree and str(repository.top) == top:
                        self._nested[top] = GitTree(repository, tree)
        return self._nested.get(top)

    def _why_absent(self, real: str) -> str:
        return NOT_ADDED if os.path.lexists(real) else super()._why_absent(real)

    def _record_content(self, real: str) -> None:
        super()._record_content(real)
        if real in self._objects:
            self._attributes(os.path.dirname(real))

    def _record_attributes(self, folder: str) -> None:
        """.gitattributes files decide how git converts a file as it checks it out."""
        self._record(CONTENT, os.path.join(folder, ".gitattributes"))
        if folder != self._top:
            self._attributes(os.path.dirname(folder))

    def _is_ours(self, real: str) -> bool:
        """Whether this path is read from the commit, not from the disk."""
        if not real.startswith(self._inside):
            return False
        borrowed = (self._inside + ".git", *self._submodules)
        return not any(real == folder or real.startswith(folder + os.sep) for folder in borrowed)

    def _is_build_product(self, real: str) -> bool:
        if real.lower().endswith(_NEVER_BUILT):
            return False
        if real not in self._ignore_rules:
            self._ignore_rules[real] = ignore_rule(self._repository, real)
        return self._ignore_rules[real] is not None

    def _committed_spelling(self, real: str) -> str:
        """The name in the commit, on a case-insensitive file system."""
        folder, name = os.path.split(real)
        for held in self._folders_held.get(folder, ()):
            if held.casefold() == name.casefold() and _is_same(real, os.path.join(folder, held)):
                return held
        return ""

    def _likely_next(self, real: str) -> list[str]:
        """Headers are asked for one by one, and a run of git for each would be slow."""
        folder, suffix = os.path.dirname(real), os.path.splitext(real)[1]
        if (folder, suffix) not in self._asked_singly:
            self._asked_singly.add((folder, suffix))
            return []
        alike = (os.path.join(folder, n) for n in self._folders_held[folder] if n.endswith(suffix))
        return [real, *islice((n for n in alike if n not in self._checked_out), _MOST_GUESSES)]

    @cached_property
    def _link_targets(self) -> dict[str, str]:
        links = {real: id for real, (mode, id) in self._objects.items() if mode == LINK_MODE}
        contents = self._repository.blobs(list(links.values()))
        return dict(zip(links, map(os.fsdecode, contents), strict=True))

    @cached_property
    def _fetching_lfs(self) -> list[str]:
        """Options that undo the user's choice to leave LFS pointers in the working tree."""
        found = self._repository.run("config", "--get-regexp", r"^filter\.lfs\.(smudge|process)$")
        commands = [line.replace(" ", "=", 1) for line in os.fsdecode(found.stdout).splitlines()]
        settings = [command.replace(" --skip", "") for command in commands]
        settings += ["lfs.fetchinclude=", "lfs.fetchexclude="]
        return [word for setting in settings for word in ("-c", setting)]

    @cached_property
    def _own_index(self) -> dict[str, str]:
        """Git takes the attributes of a checkout from the index, so the tree needs its own."""
        variables = {"GIT_INDEX_FILE": os.path.join(self._scratch.name, "index")}
        self._repository.output(*_PLAIN_INDEX, "read-tree", self._tree, variables=variables)
        return variables

    @cached_property
    def _missing(self) -> set[str]:
        return self._repository.missing_objects(self._tree)

    def _fetched(self, files: set[str]) -> set[str]:
        """Those whose content is at hand, once a partial clone has fetched what it lacks."""
        ids = self._missing & {self._objects[real][1] for real in files}
        # A remote that has failed once is not asked again for every file.
        if ids and not self._fetch_problem:
            self._fetch_problem = self._repository.fetch_objects(sorted(ids))
        if not self._fetch_problem:
            self._missing.difference_update(ids)
        return {real for real in files if self._objects[real][1] not in self._missing}

    def _check_out(self, wanted: Iterable[str]) -> str:
        """Returns git's error message, if any."""
        lacking = {path for path in wanted if path in self._objects} - self._checked_out.keys()
        lacking = self._fetched(lacking) if lacking else lacking
        if not lacking:
            return self._fetch_problem
        # An empty work tree keeps a .gitattributes that is not committed out of it.
        folder = tempfile.mkdtemp(dir=self._scratch.name)
        names = {path[len(self._inside) :].replace(os.sep, "/"): path for path in sorted(lacking)}
        place = {"GIT_DIR": self._repository.git_folder, "GIT_WORK_TREE": folder}
        done = self._repository.run(
            *(*_PLAIN_INDEX, *self._fetching_lfs, "-C", folder, "checkout-index", "-z", "--stdin"),
            given=null_ended(names),
            variables=self._own_index | place | {"GIT_LFS_SKIP_SMUDGE": "0"},
        )
        for name, real in names.items():
            if os.path.isfile(os.path.join(folder, name)):
                self._checked_out[real] = os.path.join(folder, name)
        return complaint(done)


def _is_same(first: str, second: str) -> bool:
    return os.path.lexists(second) and os.path.samestat(os.lstat(first), os.lstat(second))
