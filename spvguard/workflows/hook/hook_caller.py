"""What can be told about the program that runs the hook: pre-commit, prek, git or the user."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Final

_WITHOUT_NAMES: Final = rb"(?s)spvguard(?:(?!\bid:).){0,2000}?pass_filenames:\s*false"
_WORKING_TREE_OPTION: Final = rb"\0(?:--files|--all|--directory|-v?a)"


def pushed_range() -> tuple[str, str] | None:
    """Also that of --from-ref and --to-ref."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return (start, end) if start and end else None


def pushed_branch() -> str | None:
    return os.environ.get("PRE_COMMIT_LOCAL_BRANCH")


def is_committing() -> bool:
    """Git sets this for the hooks of a commit. `pre-commit run` by hand does not."""
    return bool(os.environ.get("GIT_INDEX_FILE"))


def is_pre_commit() -> bool:
    return bool(os.environ.get("PRE_COMMIT"))


def passes_names() -> bool:
    """If so, an empty list says that the caller has excluded all files."""
    with suppress(OSError):
        if re.search(_WITHOUT_NAMES, Path(".pre-commit-config.yaml").read_bytes()):
            return False
    return is_pre_commit()


def has_asked_for_working_tree() -> bool:
    """Whether pre-commit was given --files or --all-files. Only Linux tells."""
    with suppress(OSError):
        command = Path(f"/proc/{os.getppid()}/cmdline").read_bytes()
        return bool(re.search(_WORKING_TREE_OPTION, command))
    return False
