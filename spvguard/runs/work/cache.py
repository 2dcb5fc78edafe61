"""Caches results by content and settings. Any failure of the cache is a miss.

Entries are pickles. msgspec would add 10 ms of imports to a cached run, and cannot encode a
`bytes | str` field, an undecodable file name or an integer beyond 64 bits.
"""

from __future__ import annotations

import hashlib
import io
import os
import pickle
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from spvguard.runs.work.installation import installed_code
from spvguard.storage import paths

# Bounding each bucket bounds the whole at about 512 MiB, and no writer has to list all of it.
_BUCKETS: Final = 256
_BUCKET_BYTES: Final = 2 << 20
_BLOCK: Final = 4096
_PUTS_PER_TRIM: Final = 16
_CHECKSUM_LENGTH: Final = 64
_MOST_SETTINGS: Final = 1024

_State = tuple[str, bytes, list[tuple[object, bytes]]]


class Cache:
    """Results are made of plain values, built-in containers, and spvguard's tuples and structs."""

    def __init__(self, folder: Path) -> None:
        self._folder = str(paths.base() / folder / "results")
        self._code = hashlib.sha256(installed_code().encode()).digest()
        self._digests: dict[int, tuple[object, bytes]] = {}

    def key(self, settings: Iterable[object], contents: Iterable[bytes | str]) -> str:
        """Each of `settings` is hashed once, however many keys it is part of."""
        digest = hashlib.sha256(self._code)
        for setting in settings:
            digest.update(self._digest_of(setting))
        for content in contents:
            data = content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
            digest.update(b"%d,%d:" % (isinstance(content, str), len(data)))
            digest.update(data)
        return digest.hexdigest()

    def knowing(self, settings: Iterable[object]) -> Cache:
        """A copy to pickle along with these settings, so that a worker need not hash them."""
        known = [(setting, self._digest_of(setting)) for setting in settings]
        copy = Cache.__new__(Cache)
        copy.__setstate__((self._folder, self._code, known))
        return copy

    def __getstate__(self) -> _State:
        return self._folder, self._code, list(self._digests.values())

    def __setstate__(self, state: _State) -> None:
        self._folder, self._code, known = state
        self._digests = {id(setting): (setting, digest) for setting, digest in known}

    def forget_settings(self) -> None:
        """Keeps a long-lived process from holding every setting that it has seen."""
        self._digests.clear()

    def get(self, key: str) -> Any:
        """None for a miss."""
        try:
            with open(self._path(key), "rb", buffering=0) as file:
                entry = file.readall()
        except OSError:
            return None
        checksum, body = entry[:_CHECKSUM_LENGTH], entry[_CHECKSUM_LENGTH:]
        if checksum != _checksum(key, body):
            return None
        if not body:
            return []
        with suppress(pickle.UnpicklingError, zlib.error):
            return _PlainUnpickler(io.BytesIO(zlib.decompress(body))).load()
        return None

    def put(self, key: str, result: object) -> None:
        body = b"" if result == [] else zlib.compress(pickle.dumps(result), 1)
        if len(body) >= _BUCKET_BYTES // 2:
            return
        path = self._path(key)
        with suppress(OSError):
            # It need not be atomic, since a torn entry fails its checksum.
            try:
                _write(path, _checksum(key, body) + body)
            except FileNotFoundError:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                _write(path, _checksum(key, body) + body)
            # Trimming lists the bucket, so only some of the small entries pay for that.
            if len(body) > _BLOCK or int(key[-4:], 16) % _PUTS_PER_TRIM == 0:
                _trim(os.path.dirname(path))

    def delete(self, key: str) -> None:
        with suppress(OSError):
            os.unlink(self._path(key))

    def _digest_of(self, setting: object) -> bytes:
        if id(setting) not in self._digests:
            if len(self._digests) > _MOST_SETTINGS:  # Each pipeline of an archive has its own.
                self.forget_settings()
            text = ascii(_canonical(setting)).encode()
            self._digests[id(setting)] = setting, hashlib.sha256(text).digest()
        return self._digests[id(setting)][1]

    def _path(self, key: str) -> str:
        return f"{self._folder}/{int(key[:4], 16) % _BUCKETS:02x}/{key}"


class _PlainUnpickler(pickle.Unpickler):
    """Loads only data classes, so a crafted entry cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("msgspec._utils", "rebuild"):  # For keyword-only structs.
            return super().find_class(module, name)
        if module.startswith("spvguard.") and "__" not in module and name.isidentifier():
            with suppress(ImportError, AttributeError):
                found = super().find_class(module, name)
                is_struct = hasattr(found, "__struct_fields__")
                if isinstance(found, type) and (is_struct or issubclass(found, tuple)):
                    return found
        raise pickle.UnpicklingError(f"{module}.{name} is not plain data")


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).hexdigest().encode()


def _write(path: str, entry: bytes) -> None:
    with open(path, "wb") as file:
        file.write(entry)


def _trim(bucket: str) -> None:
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
        return [(key, _canonical(item)) for key, item in value.items()]
    if isinstance(value, (set, frozenset)):
        return sorted([ascii(_canonical(item)) for item in value])
    if isinstance(value, (tuple, list)):
        return [_canonical(item) for item in value]
    return value
