"""The files that an editor's URIs and a compiler's names stand for."""

from __future__ import annotations

import re
from pathlib import PurePath, PureWindowsPath

from pygls.uris import to_fs_path


def file_name(uri: str) -> str | None:
    """None for text that has no file, such as a new buffer or an old revision."""
    return to_fs_path(re.sub(r"(?i)^file://localhost/", "file:///", uri))


def is_on_another_share(name: str, own: PurePath) -> bool:
    """Whether merely looking for this file would make Windows log in to a server."""
    if not re.match(r"[/\\]{2}", name):
        return False
    share = PureWindowsPath(name).drive.casefold()
    return not share or share != PureWindowsPath(own).drive.casefold()
