"""The notices of `check` that are about a line which the user can edit."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from spvguard.config.config_file import LARGEST_CONFIG
from spvguard.config.project import Project
from spvguard.model.cancellation import raise_if_cancelled
from spvguard.model.errors import SetupError
from spvguard.runs.discovery import BrokenFolder, walk
from spvguard.storage import paths
from spvguard.workflows.server.config_lines import likely_lines


class Notice(NamedTuple):
    path: Path
    message: str
    line: int


def idle_settings(shared: Project, config: Path) -> list[Notice]:
    """What a check of the whole project says of the tables that apply to nothing."""
    # A project notes the tables of every file that it is asked about, such as an open header.
    project = Project(shared.overrides, shared.snapshot)
    try:
        root = project.folder(config.parent).root
        for found in walk(project, paths.display(root), root, with_unguarded=False):
            raise_if_cancelled()
            if isinstance(found, BrokenFolder):
                return []
        notices = project.unmatched([root])
        lines = project.snapshot.read_text(config, LARGEST_CONFIG).split("\n")
    except SetupError:
        return []
    name = paths.display(config)
    own = [text[len(name) + 1 :] for text in notices if text.startswith((f"{name}:", f"{name} "))]
    # Whether `file#module` matches is known only once every file has been compiled or read.
    messages = [text.strip() for text in own if "#" not in text]
    return [Notice(config, text, likely_lines(lines, text)[0] + 1) for text in messages]
