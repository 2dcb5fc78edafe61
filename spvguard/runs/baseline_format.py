"""The shape of a baseline file."""

import json
from typing import Annotated

import msgspec

from spvguard.model.errors import SetupError


class Row(msgspec.Struct, forbid_unknown_fields=True):
    path: str
    rule: str
    count: Annotated[int, msgspec.Meta(ge=1)]
    vuid: str = ""
    sha256: str = ""


class _Header(msgspec.Struct):
    version: Annotated[int, msgspec.Meta(ge=1)]


class _File(_Header):
    errors: list[Row]


def parse(text: str, newest_version: int) -> list[Row]:
    try:
        document = json.loads(text)
        version = msgspec.convert(document, _Header).version
        if version > newest_version:
            raise SetupError(f"the baseline has format {version}, which needs a newer spvguard")
        return msgspec.convert(document, _File).errors
    except (ValueError, RecursionError, msgspec.ValidationError) as problem:
        remedy = "restore it, or delete it and run `spvguard baseline`"
        raise SetupError(f"the baseline is damaged ({problem}); {remedy}") from None
