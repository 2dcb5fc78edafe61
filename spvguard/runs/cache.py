"""Remembers the diagnostics of a content under given settings. A cache that fails is a miss."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

import spvguard
from spvguard.model.diagnostic import Diagnostic, Excerpt
from spvguard.storage import files

# Bounding each bucket bounds the whole at 256 MiB, and no writer has to list all of it.
_BUCKETS: Final = 256
_BUCKET_BYTES: Final = 1 << 20
_BLOCK: Final = 4096
_SEAL_LENGTH: Final = 64


def default_folder() -> Path:
    if chosen := os.environ.get("SPVGUARD_CACHE_DIR"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("spvguard", appauthor=False)


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = str(folder / "results")
        self._code = _code_version()
        self._digests: dict[int, tuple[object, bytes]] = {}

    def key(self, settings: object, *contents: bytes) -> str:
        """`settings` is made of tuples, sets, mappings and plain values."""
        if id(settings) not in self._digests:
            text = f"{self._code}{_canonical(settings)!a}"
            self._digests[id(settings)] = settings, hashlib.sha256(text.encode()).digest()
        digest = hashlib.sha256(self._digests[id(settings)][1])
        for content in contents:
            digest.update(b"%d:" % len(content))
            digest.update(content)
        return digest.hexdigest()

    def get(self, key: str) -> list[Diagnostic] | None:
        try:
            with open(self._path(key), "rb", buffering=0) as file:
                entry = file.readall()
        except OSError:
            return None
        if entry[:_SEAL_LENGTH] != _seal(key, entry[_SEAL_LENGTH:]):
            return None
        return [
            Diagnostic.from_json(fields)._replace(excerpt=Excerpt(*excerpt))
            for fields, excerpt in json.loads(entry[_SEAL_LENGTH:].decode())
        ]

    def put(self, key: str, diagnostics: Sequence[Diagnostic]) -> None:
        body = json.dumps([(each.as_json(), each.excerpt) for each in diagnostics]).encode()
        path = Path(self._path(key))
        if len(body) < _BUCKET_BYTES // 2:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                files.replace(path, _seal(key, body) + body)
                _trim(path.parent)

    def _path(self, key: str) -> str:
        return f"{self._folder}/{int(key[:4], 16) % _BUCKETS:02x}/{key}"


def _seal(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).hexdigest().encode()


def _trim(bucket: Path) -> None:
    """Delete the oldest entries that do not fit."""
    with os.scandir(bucket) as listing:
        entries = sorted(listing, key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
    used = 0
    for entry in entries:
        used += -(-entry.stat().st_size // _BLOCK) * _BLOCK
        if used > _BUCKET_BYTES:
            os.unlink(entry)


def _canonical(value: object) -> object:
    """The same for equal settings in every process, whatever order their sets have there."""
    if isinstance(value, Mapping):
        return [(key, _canonical(each)) for key, each in value.items()]
    if isinstance(value, (set, frozenset)):
        return sorted([ascii(_canonical(each)) for each in value])
    if isinstance(value, (tuple, list)):
        return [_canonical(each) for each in value]
    return value


def _code_version() -> str:
    """Installs from git share a version number, so the files themselves count too."""
    stamps, pending = [], [os.path.dirname(spvguard.__file__)]
    while pending:
        with os.scandir(pending.pop()) as listing:
            for entry in listing:
                if not entry.is_dir():
                    stamps.append(f"{entry.name} {entry.stat().st_size} {entry.stat().st_mtime_ns}")
                elif entry.name != "__pycache__":
                    pending.append(entry.path)
    return f"{spvguard.__version__} {sorted(stamps)!a}"
