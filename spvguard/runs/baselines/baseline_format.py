"""Reads and writes a baseline file. Format 2 is format 1 with more keys in each entry."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Final

import msgspec

from spvguard.model.errors import SetupError
from spvguard.runs.baselines.baseline_entries import BaselineEntry, Entries

FORMAT_VERSION: Final = 2


class _StoredEntry(msgspec.Struct, forbid_unknown_fields=True):
    path: str
    rule: str
    count: Annotated[int, msgspec.Meta(ge=1)]
    vuid: str = ""
    sha256: str = ""
    module: str = ""
    cause: str = ""
    stages: tuple[str, ...] = ()
    amount: int | float | None = None
    profiles: tuple[str, ...] | None = None
    generated: bool = False


class _Header(msgspec.Struct):
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Document(_Header):
    errors: list[_StoredEntry]


def parse(text: str) -> tuple[dict[str, Entries], set[str]]:
    """The entries by path, and the paths of generated files. Raises SetupError."""
    try:
        document = json.loads(text)
        version = msgspec.convert(document, _Header).version
        if version > FORMAT_VERSION:
            raise SetupError(f"the baseline has format {version}, which needs a newer spvguard")
        rows = msgspec.convert(document, _Document).errors
    except (ValueError, RecursionError, msgspec.ValidationError) as problem:
        remedy = "restore it, or delete it and run `spvguard baseline`"
        raise SetupError(f"the baseline is damaged ({problem}); {remedy}") from None
    entries: dict[str, Entries] = {}
    for row in rows:
        row.path = unicodedata.normalize("NFC", row.path)
        entry = BaselineEntry(*[getattr(row, field) for field in BaselineEntry._fields])
        entries.setdefault(row.path, Counter())[entry] += row.count
    return entries, {row.path for row in rows if row.generated}


def text_of(entries: Mapping[str, Entries], generated: Iterable[str]) -> str:
    """One entry a line, sorted, so that it diffs and merges well."""
    marks = {path: {"generated": True} for path in generated}
    rows = sorted(
        (path, json.dumps({"path": path, **marks.get(path, {}), **_keys(entry), "count": count}))
        for path, counts in entries.items()
        for entry, count in counts.items()
    )
    lines = ",".join(f"\n    {row}" for _, row in rows)
    return f'{{\n  "version": {FORMAT_VERSION},\n  "errors": [{lines}\n  ]\n}}\n'


def _keys(entry: BaselineEntry) -> dict[str, object]:
    defaults = BaselineEntry._field_defaults
    return {key: value for key, value in entry._asdict().items() if value != defaults.get(key, ...)}
