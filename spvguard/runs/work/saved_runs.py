"""The outcome of a whole run, which holds for as long as its evidence does.

This is read before the engine is imported, so it imports little. Any failure is a miss.
"""

import marshal
import os
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from spvguard.storage import evidence, paths, working_tree
from spvguard.storage.evidence import Evidence

#: Windows has no time of the last change that a program cannot set back.
HAS_CHANGE_TIMES: Final = os.name != "nt"

_LARGEST: Final = 8 << 20
_CHECKSUM_LENGTH: Final = 4


def _compiler(question: tuple[str, str, tuple[str, ...]]) -> object:
    from spvguard.inputs.compilers.locating import locate_again

    return locate_again(*question)


def _ignored(top: str) -> object:
    from spvguard.storage.ignored_files import ignored_names

    return ignored_names(top)


_PROBES: Final[dict[str, Callable[[Any], object]]] = {
    **evidence.PROBES,
    **working_tree.PROBES,
    "compiler": _compiler,
    "ignored": _ignored,
}


class SavedRun:
    """Make it before the run reads anything."""

    def __init__(self, file: str, command: object) -> None:
        """`command` tells the runs apart that share the file."""
        self._file = file
        self._began = time.time_ns()
        python = [sys.version, sys.getfilesystemencoding(), *sys.path]
        self._key = ascii([command, str(paths.base()), python])
        self._facts: dict[str, dict[Any, Any]] = {}

    def load(self) -> Any:
        """The outcome, or None. It counts only if `still_holds`."""
        with suppress(OSError, ValueError, EOFError, TypeError):
            with open(self._file, "rb") as file:
                checksum, body = file.read(_CHECKSUM_LENGTH), file.read(_LARGEST)
            if checksum == self._checksum(body):
                key, self._facts, outcome = marshal.loads(body)
                return outcome if key == self._key else None
        return None

    def still_holds(self) -> bool:
        return all(
            list(map(_PROBES[probe], answers)) == list(answers.values())
            for probe, answers in self._facts.items()
        )

    def save(self, found: Evidence) -> None:
        """Does nothing if the run has left a doubt, or has read a file that is too young."""
        if found.outcome is None or found.doubts:
            return
        signatures = found.facts.setdefault(working_tree.signature_of.__name__, {})
        if signatures and not HAS_CHANGE_TIMES:
            return
        signatures.update((file, working_tree.signature_of(file)) for file in _loaded_code())
        if not all(working_tree.was_settled(known, self._began) for known in signatures.values()):
            return
        with suppress(OSError, ValueError):
            if len(body := marshal.dumps((self._key, found.facts, found.outcome))) <= _LARGEST:
                # It need not be atomic, since a torn file fails its checksum.
                Path(self._file).parent.mkdir(parents=True, exist_ok=True)
                Path(self._file).write_bytes(self._checksum(body) + body)

    def _checksum(self, body: bytes) -> bytes:
        """With the key, so that what another Python has written is not even parsed."""
        return zlib.crc32(body, zlib.crc32(self._key.encode())).to_bytes(_CHECKSUM_LENGTH, "big")


def _loaded_code() -> list[str]:
    """Our own files, and one of each library, since an upgrade writes them all again."""
    names = sys.modules.keys() - sys.stdlib_module_names - {"__main__", "__mp_main__"}
    wanted = (name for name in names if "." not in name or name.startswith("spvguard."))
    files = (getattr(sys.modules[name], "__file__", None) for name in wanted)
    return [file for file in files if file and os.path.isabs(file)]
