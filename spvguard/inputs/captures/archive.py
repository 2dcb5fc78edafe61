"""Random access to the objects of an archive, in memory that does not depend on its size."""

from __future__ import annotations

import pickle
import sqlite3
from collections.abc import Iterator
from typing import BinaryIO, Final, TypeVar

from spvguard.engine.input_rules import CUT_CAPTURE, DAMAGED_CAPTURE, INCOMPLETE_CAPTURE, failure
from spvguard.engine.rule import Rule
from spvguard.inputs.captures import container, records
from spvguard.inputs.captures.container import ArchiveEntry, DamageError, Gap
from spvguard.inputs.captures.shader_code import shader_code
from spvguard.inputs.kind import StageUse
from spvguard.model.cancellation import raise_if_cancelled
from spvguard.model.diagnostic import Diagnostic

_Object = TypeVar("_Object")

_RECENT_BYTES: Final = 4 << 20
_SCHEMA: Final = """
PRAGMA journal_mode = OFF;
CREATE TABLE entries (tag, hash, offset, stored_size, compression, checksum, size,
                      PRIMARY KEY (tag, hash)) WITHOUT ROWID;
CREATE TABLE uses (module, state, use, PRIMARY KEY (module, state)) WITHOUT ROWID;
"""


class CaptureArchive:
    """Its index is a temporary database, which SQLite moves to disk as it grows."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._index = sqlite3.connect("", check_same_thread=False)
        self._index.executescript(_SCHEMA)
        self._recent: dict[ArchiveEntry, object] = {}
        self._recent_bytes = 0
        #: The tags and hashes of the entries that the scan has reported.
        self._lost: set[tuple[int, str]] = set()
        self._reported: set[str] = set()
        self._faults: list[Diagnostic] = []

    def close(self) -> None:
        self._index.close()

    def scan(self) -> None:
        """Fills the index. Like Fossilize, it takes the first of entries that repeat."""
        for entry in container.entries(self._stream):
            raise_if_cancelled()
            if isinstance(entry, Gap):
                self._report(CUT_CAPTURE if entry.is_cut else DAMAGED_CAPTURE, entry.message)
                if entry.entry:
                    self._lost.add((entry.entry.tag, entry.entry.hash))
            else:
                self._index.execute("INSERT OR IGNORE INTO entries VALUES (?,?,?,?,?,?,?)", entry)

    def entries(self, *tags: int, besides: bool = False) -> Iterator[ArchiveEntry]:
        """Those with these tags, or `besides` them, ordered by tag and hash."""
        among = f"{'NOT ' * besides}IN ({','.join('?' * len(tags))})"
        query = f"SELECT * FROM entries WHERE tag {among} ORDER BY tag, hash"
        return (ArchiveEntry(*row) for row in self._index.execute(query, tags))

    def find(self, tag: int, hash: str, kind: type[_Object]) -> _Object | None:
        """None for a null handle, and for an object that is absent or damaged, which is a fault."""
        if hash == records.NULL:
            return None
        query = "SELECT * FROM entries WHERE tag = ? AND hash = ?"
        if (row := self._index.execute(query, (tag, hash)).fetchone()) is None:
            if (tag, hash) not in self._lost:
                self.lacks(f"the archive lacks {container.label(tag, hash)}")
            return None
        found = self.read(ArchiveEntry(*row))
        return found if isinstance(found, kind) else None

    def read(self, entry: ArchiveEntry) -> object:
        """A ShaderCode or a record. None for a damaged entry, and for one that no check reads."""
        if entry not in self._recent:
            if self._recent_bytes > _RECENT_BYTES:
                self._recent, self._recent_bytes = {}, 0
            self._recent[entry] = None
            self._recent_bytes += 4 * entry.size + 1000
            try:
                self._recent[entry] = self._parse(entry)
            except DamageError as problem:
                self.damaged(entry, problem)
        return self._recent[entry]

    def damaged(self, entry: ArchiveEntry, problem: DamageError) -> None:
        self._report(DAMAGED_CAPTURE, f"{entry} is damaged: {problem}")

    def lacks(self, what: str) -> None:
        self._report(INCOMPLETE_CAPTURE, f"{what}, so what depends on it is not checked")

    def take_faults(self) -> list[Diagnostic]:
        """Those found since the last call."""
        faults, self._faults = self._faults, []
        return faults

    def add_use(self, module: str, use: StageUse) -> None:
        """Of the pipelines that use a module alike, only the first is kept."""
        row = module, repr(use._replace(origin="")), pickle.dumps(use)
        self._index.execute("INSERT OR IGNORE INTO uses VALUES (?,?,?)", row)

    def uses(self, module: str) -> tuple[StageUse, ...]:
        query = "SELECT use FROM uses WHERE module = ? ORDER BY state"
        return tuple(pickle.loads(use) for (use,) in self._index.execute(query, (module,)))

    def _parse(self, entry: ArchiveEntry) -> object:
        text, _, binary = container.payload(self._stream, entry).partition(b"\0")
        record = records.parse(entry, text)
        if isinstance(record, records.ModuleInfo):
            return shader_code(entry.hash, record, binary)
        return record

    def _report(self, rule: Rule, message: str) -> None:
        if message not in self._reported:
            self._reported.add(message)
            self._faults.append(failure(rule, message))
