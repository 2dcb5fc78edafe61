"""Detects the program that runs the hook: pre-commit, prek, git or the user."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Final

from spvguard.storage import paths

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
    if not is_pre_commit():
        return False
    with suppress(OSError):
        config = (paths.base() / ".pre-commit-config.yaml").read_bytes()
        # Importing the parser would slow every commit, and few configs have this key.
        if b"pass_filenames" in config:
            return not _turns_names_off(config)
    return True


def _turns_names_off(config: bytes) -> bool:
    import yaml

    with suppress(yaml.YAMLError, KeyError, TypeError, AttributeError):
        return any(
            hook.get("pass_filenames") is False
            and "spvguard" in f"{hook['id']} {hook.get('entry')}"
            for repository in yaml.safe_load(config)["repos"]
            for hook in repository["hooks"]
        )
    return False


def has_asked_for_working_tree() -> bool:
    """Whether pre-commit was given --files or --all-files. Detectable only on Linux."""
    with suppress(OSError):
        command = Path(f"/proc/{os.getppid()}/cmdline").read_bytes()
        return bool(re.search(_WORKING_TREE_OPTION, command))
    return False
