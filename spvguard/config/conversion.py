"""Checks the keys and values of a parsed config, and turns them into layers."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_origin

import msgspec

from spvguard.config import schema
from spvguard.config.keys import KEYS
from spvguard.config.layer import Layer
from spvguard.config.tables import named_label, numbered_label
from spvguard.model.errors import SetupError, naming, nearest
from spvguard.storage import paths
from spvguard.storage.snapshot import Snapshot
from spvguard.version import __version__


def layers_of(
    config: Path, document: Any, snapshot: Snapshot
) -> tuple[Layer, dict[Path, list[Layer]], bool]:
    """The fields of a `ConfigFile`. Raises SetupError."""
    if isinstance(document, dict):
        # This comes first, since a config for a newer version may have unknown keys.
        if isinstance(document.get("required-version"), str):
            with naming("required-version"):
                _check_version(document["required-version"])
        # Converting the inner tables one by one lets a message say which one is at fault.
        for label, table, struct in _inner_tables(document):
            with naming(label):
                convert(table, struct)
    content = convert(document, schema.CONFIG)
    top = Layer(paths.display(config), config).set_all(KEYS + schema.TOP_KEYS, content)
    directories: dict[Path, list[Layer]] = {}
    for name, table in (content.directory or {}).items():
        label = named_label("directory", name)
        with naming(label):
            layer = Layer(f"{top.origin} {label}", config).set_all(KEYS, table)
            directories.setdefault(_folder(name, config, snapshot), []).append(layer)
    return top, directories, bool(content.root)


def convert(table: Any, struct: Any) -> Any:
    """A table as the struct of its keys. Raises SetupError."""
    known: tuple[str, ...] = struct.__struct_encode_fields__
    for key in table if isinstance(table, dict) else ():
        if key not in known:
            raise SetupError(f"unknown key '{key}'{nearest(key, known)}")
    try:
        return msgspec.convert(table, struct)
    except msgspec.ValidationError as problem:
        cause, _, key = str(problem).replace(" | null", "").partition(" - at `$.")
        cause = re.sub(r"^Object contains unknown field `(.*)`$", r"unknown key '\1'", cause)
        cause = re.sub(r"^Object missing required field `(.*)`$", r"the key '\1' is missing", cause)
        cause = cause[0].lower() + re.sub(r"(?<=[` ])object(?=[` ])", "table", cause[1:])
        raise SetupError(f"{key.rstrip('`')}: {cause}" if key else cause) from None


def _inner_tables(document: dict[str, Any]) -> Iterator[tuple[str, object, object]]:
    for key, type in schema.TABLE_TYPES.items():
        tables, struct = document.get(key), get_args(type)[-1]
        if isinstance(tables, dict) and get_origin(type) is dict:
            for name, table in tables.items():
                _refuse_unquoted_dots(key, name, table, struct)
            yield from ((named_label(key, name), table, struct) for name, table in tables.items())
        elif isinstance(tables, list) and get_origin(type) is list:
            yield from (
                (numbered_label(key, n), table, struct) for n, table in enumerate(tables, 1)
            )


def _refuse_unquoted_dots(key: str, name: str, table: object, struct: Any) -> None:
    """TOML reads [files.a.vert] as the table `vert` inside the table `a`."""
    parts, known = [name], struct.__struct_encode_fields__
    while isinstance(table, dict):
        inner = [k for k, value in table.items() if k not in known and isinstance(value, dict)]
        # The table of a misspelt key, such as `limit`, holds none of the keys of this one.
        if len(parts) > 1 and not inner and (not table or any(field in known for field in table)):
            dotted = ".".join(parts)
            advice = f'a name with a dot needs quotes; write [{key}."{dotted}"]'
            raise SetupError(f"[{key}.{dotted}]: {advice}")
        parts += inner[:1]
        table = table[inner[0]] if inner else None


def _folder(name: str, config: Path, snapshot: Snapshot) -> Path:
    """As in a glob, a leading slash means the config's folder, unless the path is absolute."""
    if set(name) & set("*?"):
        raise SetupError("the key is one folder, not a glob; [files] takes globs")
    name = name.replace("\\", "/")
    folder = Path(os.path.normpath(config.parent / name))
    if name.startswith("/") and not folder.is_relative_to(config.parent):
        anchored = Path(os.path.normpath(config.parent / name.lstrip("/")))
        if snapshot.is_folder(anchored) or not snapshot.is_folder(folder):
            folder = anchored
    return snapshot.spelled(folder)


def _check_version(requirement: str) -> None:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        wanted = SpecifierSet(f"=={requirement}" if requirement[:1].isdigit() else requirement)
    except InvalidSpecifier:
        raise SetupError(f"'{requirement}' is not a requirement such as '>=0.1'") from None
    if not wanted.contains(__version__, prereleases=True):
        raise SetupError(f"the project needs spvguard {wanted}, but this is {__version__}")
