"""Answers a run from the last one like it, before the parser and the engine are imported."""

import os
import zlib
from collections.abc import Callable
from typing import Final

from spvguard.commands.output import Printout
from spvguard.model.errors import SetupError
from spvguard.runs.work.installation import cache_folder, installed_code
from spvguard.runs.work.saved_runs import HAS_CHANGE_TIMES, SavedRun
from spvguard.storage import evidence, paths

_SAVED_CHECKS: Final = 16


def run(name: str, argv: list[str], in_full: Callable[[], int]) -> int:
    """`name` is `check` or `hook`, and `in_full` runs it."""
    return _check(argv, in_full) if name == "check" else _hook(argv, in_full)


def _check(argv: list[str], in_full: Callable[[], int]) -> int:
    if not HAS_CHANGE_TIMES:
        return in_full()
    slot = zlib.crc32(ascii([str(paths.base()), argv]).encode()) % _SAVED_CHECKS
    file = os.path.join(cache_folder(_cache_dir(argv)), "runs", f"{slot:x}")
    # Workers and cached results bring in code that this process never loads.
    saved = SavedRun(file, [argv, installed_code()])
    if (outcome := saved.load()) and saved.still_holds():
        code: int = outcome[0]
        Printout(*outcome[1]).show()
        return code
    with evidence.collecting() as found:
        code = in_full()
    saved.save(found)
    return code


def _cache_dir(argv: list[str]) -> str | None:
    options = argv[: argv.index("--")] if "--" in argv else argv
    folder = None
    for word, following in zip(options, [*options[1:], None], strict=False):
        option, has_value, value = word.partition("=")
        if option == "--cache-dir":
            folder = value if has_value else following
    return folder


def _hook(argv: list[str], in_full: Callable[[], int]) -> int:
    from spvguard.storage.git import Repository
    from spvguard.workflows.hook.bystanders import Bystanders, is_plain_commit

    try:
        repository = Repository()
    except SetupError:
        return in_full()
    saved = SavedRun(os.path.join(repository.git_folder, "spvguard-bystanders"), "hook")
    if not is_plain_commit(repository, argv):
        return in_full()
    if outcome := saved.load():
        options, bystanders, printout = outcome
        names = argv[len(options) :]
        are_names = all(name and not name.startswith("-") for name in names)
        is_alike = argv[: len(options)] == options and are_names
        if is_alike and Bystanders(*bystanders).cover(repository, names) and saved.still_holds():
            Printout(*printout).show()
            return 0
    # What git says is in the tree that the record names.
    with evidence.collecting() as found, evidence.accounting_for(evidence.GIT):
        code = in_full()
    if found.outcome:
        names, bystanders, printout = found.outcome
        options = argv[: len(argv) - len(names)]
        found.outcome = (options, bystanders, printout) if options + names == argv else None
        saved.save(found)
    return code
