"""The JSON of `spvguard inspect`, which teams store and later give to `spvguard diff`."""

from __future__ import annotations

import json
from typing import Annotated, Final

import msgspec

from spvguard.model.errors import SetupError
from spvguard.model.reflection import ModuleRecord

VERSION: Final = 1


class _Versioned(msgspec.Struct):
    version: Annotated[int, msgspec.Meta(ge=1)]


class SavedInspection(_Versioned):
    """Paths have forward slashes, and none depends on where the project lies."""

    #: Where the command ran, from the top of the project. The other paths start here.
    folder: str
    #: The files and folders that were inspected.
    paths: Annotated[list[str], msgspec.Meta(min_length=1)]
    modules: list[ModuleRecord]


def as_json(saved: SavedInspection) -> str:
    return json.dumps(msgspec.to_builtins(saved), indent=1) + "\n"


def parse(text: str) -> SavedInspection:
    """Raises SetupError with the cause, but without the file's name."""
    try:
        document = json.loads(text)
        version = msgspec.convert(document, _Versioned).version
        if version > VERSION:
            raise SetupError(f"this inspection has format {version}, which needs a newer spvguard")
        saved = msgspec.convert(document, SavedInspection)
    except (ValueError, RecursionError, msgspec.ValidationError) as problem:
        raise _damaged(str(problem)) from None
    if any("\0" in path for path in (saved.folder, *saved.paths)):
        raise _damaged("a path holds a null character")
    for record in saved.modules:
        if not (record.inspection or record.problem):
            raise _damaged(f"{record.path} has no `inspection`")
    return saved


def _damaged(cause: str) -> SetupError:
    return SetupError(
        f"this is not what `spvguard inspect --format json` writes, or it is damaged ({cause})"
    )
