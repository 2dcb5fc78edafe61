"""Finds the programs that a wrapper script starts, since the cache must notice when they change."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from typing import Final, NamedTuple

_LARGEST_SCRIPT: Final = 1 << 16
_MOST_FILES: Final = 32
#: What comes before a file that a script reads, for its code, its options or a version.
_READS: Final = r"""(?:^|\s)(?:\.|source)\s+|\b(?:cat|head(?:\s+-n?\s*1)?)\s+|<\s*|\bopen\("""
_OWN_FOLDER: Final = r"""\$\(dirname "?\$0"?\)|\$\{0%/\*\}"""
#: A word of a script, after `_READS` if that is there.
_WORD: Final = rf"""({_READS})?(?:"([^"\n$)]*)"|'([^'\n]*)'|([^\s"'`;|&<>()=]+))"""


class Traced(NamedTuple):
    #: Changes when the program is replaced, or anything that it was seen to start.
    identity: str
    #: Whether the compiler's own binary was found. A version manager's shim hides it.
    is_complete: bool


def trace(path: str, name: str, search_path: str) -> Traced:
    """`name` is part of the file name of the compiler's own binary."""
    facts: dict[str, object] = {}
    is_complete = False
    pending = [os.path.realpath(path)]
    while pending and len(facts) < _MOST_FILES:
        file = pending.pop()
        if file in facts:
            continue
        with suppress(OSError):
            status = os.stat(file)
            script = _script_in(file, is_text=not os.access(file, os.X_OK))
            facts[file] = status.st_size, status.st_mtime_ns, status.st_ctime_ns, script
            pending += _files_named(script, os.path.dirname(file), search_path)
            # Scoop's shims are binaries with the program's name, and a .shim file beside them.
            is_shim = script or os.path.exists(os.path.splitext(file)[0] + ".shim")
            is_complete |= not is_shim and name in os.path.basename(file).lower()
    return Traced(repr(facts), is_complete)


def _script_in(file: str, is_text: bool) -> str:
    """Its text with the environment's variables filled in; empty for a binary."""
    with open(file, "rb") as stream:
        start = stream.read(2)
        if start != b"#!" and not is_text:
            return ""
        data = start + stream.read(_LARGEST_SCRIPT)
    return "" if b"\0" in data else os.path.expandvars(os.fsdecode(data))


def _files_named(script: str, folder: str, search_path: str) -> list[str]:
    """The programs among its words, and the files that it reads but does not write."""
    found = []
    text = re.sub(_OWN_FOLDER, "", re.sub(r"^#!.*", "", script))
    for is_read, *spellings in dict.fromkeys(re.findall(_WORD, text)):
        spelled = "".join(spellings)
        if is_read and re.search(rf""">\s*["']?{re.escape(spelled)}""", text):
            continue
        word = os.path.expanduser(spelled)
        # A variable in front of a name most often holds the script's own folder.
        beside = os.path.join(folder, re.sub(r"^(\$\{[^}]*\}|\$\w+)?/", "", word))
        for file in (word, beside, shutil.which(word, path=search_path) or ""):
            counts = is_read or file.endswith((".exe", ".py")) or os.access(file, os.X_OK)
            if os.path.isabs(file) and counts and os.path.isfile(file):
                found.append(os.path.realpath(file))
    return found
