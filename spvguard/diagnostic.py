"""What a validation finds, as plain data. The attributes are the keys of the JSON report."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final, NamedTuple

ERROR: Final = "error"
WARNING: Final = "warning"
#: A rule that reports nothing until the config names it under `warn` or `error`.
OFF: Final = "off"


class SourcePosition(NamedTuple):
    """A place in the shader's source, from debug information."""

    path: str
    line: int
    column: int | None = None


class Related(NamedTuple):
    """Another place that explains a diagnostic."""

    message: str
    path: str | None = None
    instruction: int | None = None
    line: int | None = None
    source: SourcePosition | None = None


class Diagnostic(NamedTuple):
    rule: str
    vuid: str | None
    severity: str
    message: str
    help: str | None = None
    target_env: str | None = None
    profiles: tuple[str, ...] = ()
    entry_point: str | None = None
    specialization: Mapping[str, bool | int | float] | None = None
    instruction: int | None = None
    byte_offset: int | None = None
    line: int | None = None
    column: int | None = None
    source: SourcePosition | None = None
    related: tuple[Related, ...] = ()
