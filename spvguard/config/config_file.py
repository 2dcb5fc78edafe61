"""Reads one config file and checks its keys and values."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeVar

from spvguard import __version__
from spvguard.config import names
from spvguard.config.layer import Globs, Layer
from spvguard.model.errors import SetupError, naming, nearest
from spvguard.model.options import LIMITS, parse_options
from spvguard.storage import files

if TYPE_CHECKING:
    from spvguard.config import schema

CONFIG_NAME: Final = "spvguard.toml"
PYPROJECT_NAME: Final = "pyproject.toml"
LARGEST_CONFIG: Final = 4 << 20

_Struct = TypeVar("_Struct")


class ConfigFile(NamedTuple):
    path: Path
    content: schema.Config
    top: Layer
    #: The [directory] tables, by their folders.
    directories: dict[Path, list[Layer]]


def read_config(path: Path) -> ConfigFile | None:
    """None for a pyproject.toml without our table. Raises SetupError."""
    with naming(files.display(path)):
        data = files.read_bytes(path, LARGEST_CONFIG)
        shared = path.name.lower() == PYPROJECT_NAME
        # What is wrong with the file of other tools is not our business. The zeros are UTF-16's.
        if shared and b"spvguard" not in data.replace(b"\0", b""):
            return None
        table = _parse(files.decode(data))
        if shared:
            tools = table.get("tool")
            if not isinstance(tools, dict) or "spvguard" not in tools:
                return None
            table = tools["spvguard"]
        return _config_file(path, table)


def _parse(text: str) -> dict[str, Any]:
    import tomli

    try:
        return tomli.loads(text)
    except (ValueError, RecursionError) as problem:
        raise SetupError(f"not valid TOML: {problem}") from None


def _config_file(path: Path, table: Any) -> ConfigFile:
    from spvguard.config import schema

    # First, since a config for a newer version may have keys that this one does not know.
    if isinstance(table, dict) and isinstance(table.get("required-version"), str):
        with naming("required-version"):
            _check_version(table["required-version"])
    nested: dict[str, Any] = {"directory": schema.Table, "profile": schema.Profile}
    listed: dict[str, Any] = {"specialization": schema.Specialization, "pipeline": schema.Pipeline}
    # Converting the inner tables on their own lets a message say which one is at fault.
    for key, value in table.items() if isinstance(table, dict) else ():
        for name, inner in value.items() if key in nested and isinstance(value, dict) else ():
            with naming(f'[{key}."{name}"]'):
                _convert(inner, nested[key])
        for number, inner in enumerate(value if key in listed and isinstance(value, list) else ()):
            with naming(f"[[{key}]] number {number + 1}"):
                _convert(inner, listed[key])
    content = _convert(table, schema.Config)
    directories: dict[Path, list[Layer]] = {}
    for name, inner in content.directory.items():
        label = f'[directory."{name}"]'
        with naming(label):
            if set(name) & set("*?"):
                raise SetupError("the key is one folder, not a glob")
            folder = Path(os.path.normpath(path.parent / name.replace("\\", "/")))
            directories.setdefault(folder, []).append(_layer(inner, path, f" {label}"))
    return ConfigFile(path, content, _layer(content, path, ""), directories)


def _convert(table: Any, struct: type[_Struct]) -> _Struct:
    import msgspec

    known: tuple[str, ...] = getattr(struct, "__struct_encode_fields__")  # noqa: B009
    for key in table if isinstance(table, dict) else ():
        if key not in known:
            raise SetupError(f"unknown key '{key}'{nearest(key, known)}")
    try:
        return msgspec.convert(table, struct)
    except msgspec.ValidationError as problem:
        cause, _, key = str(problem).replace(" | null", "").partition(" - at `$.")
        cause = cause[0].lower() + cause[1:].replace("`object`", "`table`")
        raise SetupError(f"{key.rstrip('`')}: {cause}" if key else cause) from None


def _check_version(requirement: str) -> None:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        wanted = SpecifierSet(f"=={requirement}" if requirement[:1].isdigit() else requirement)
    except InvalidSpecifier:
        raise SetupError(f"'{requirement}' is not a requirement such as '>=0.1'") from None
    if not wanted.contains(__version__, prereleases=True):
        raise SetupError(f"the project needs spvguard {wanted}, but this is {__version__}")


def _layer(table: schema.Table, path: Path, label: str) -> Layer:
    def limits(given: dict[str, int]) -> object:
        for name in given.keys() - LIMITS.keys():
            raise SetupError(f"unknown limit '{name}'{nearest(name, LIMITS)}")
        return parse_options(f"{name}={value}" for name, value in given.items()).limits

    def globs(patterns: list[str]) -> Globs:
        return Globs(path, patterns)

    def ignores(by_glob: dict[str, list[str | int]]) -> object:
        return [(globs([glob]), names.rule_keys(rules)) for glob, rules in by_glob.items()]

    converters: dict[str, Any] = {
        "target-env": names.target_env,
        "spirv-version": names.spirv_version,
        "profiles": list,
        "options": parse_options,
        "universal-limits": limits,
        "include": globs,
        "exclude": globs,
        "ignore": names.rule_keys,
        "warn": names.rule_keys,
        "error": names.rule_keys,
        "per-file-ignores": ignores,
    }
    values = {}
    for key, convert in converters.items():
        given = getattr(table, key.replace("-", "_"))
        if given or (given is not None and key not in Layer.ADDING_UP):
            with naming(key):
                values[key] = convert(given)
    return Layer(files.display(path) + label, path.parent, values)
