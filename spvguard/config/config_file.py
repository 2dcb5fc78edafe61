"""Reads a config file."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any, Final, NamedTuple

from spvguard.config.keys import KEYS
from spvguard.config.layer import Layer
from spvguard.model.errors import SetupError, naming
from spvguard.storage import paths, text
from spvguard.storage.snapshot import Snapshot

CONFIG_NAME: Final = "spvguard.toml"
PYPROJECT_NAME: Final = "pyproject.toml"
#: What `spvguard sync` writes beside the config.
SOURCES_NAME: Final = "spvguard-sources.toml"
BASELINE_NAME: Final = "spvguard-baseline.json"
LARGEST_CONFIG: Final = 4 << 20


class ConfigFile(NamedTuple):
    top: Layer
    #: The [directory] tables, by their folders.
    directories: dict[Path, list[Layer]]
    is_root: bool


def read_config(path: Path, snapshot: Snapshot) -> ConfigFile | None:
    """None for a pyproject.toml without our table. Raises SetupError."""
    with naming(paths.display(path)):
        data = snapshot.read(path, LARGEST_CONFIG)
        is_shared = path.name.lower() == PYPROJECT_NAME
        # Ignore errors in other tools' files. The zeros are those of UTF-16.
        if is_shared and b"spvguard" not in data.replace(b"\0", b""):
            return None
        table = _parse_toml(text.decode(data))
        if is_shared:
            tools = table.get("tool")
            if not isinstance(tools, dict) or "spvguard" not in tools:
                return None
            table = tools["spvguard"]
        if path.name.lower() == SOURCES_NAME and (other := sorted(table.keys() - {"source"})):
            raise SetupError(f"it holds only [[source]] tables; move '{other[0]}' to {CONFIG_NAME}")
        # msgspec takes a fifth of a short run to import, and many configs hold only text.
        if _is_plain(table):
            fields = {key.name.replace("-", "_"): table.get(key.name) for key in KEYS}
            top = Layer(paths.display(path), path).set_all(KEYS, SimpleNamespace(**fields))
            return ConfigFile(top, {}, False)
        from spvguard.config.conversion import layers_of

        return ConfigFile(*layers_of(path, table, snapshot))


def _is_plain(table: object) -> bool:
    """Whether it is right as it stands, and needs no conversion."""
    types = {key.name: key.type for key in KEYS}
    return isinstance(table, dict) and all(
        types.get(name) in (list[str], list[str | int]) and all(isinstance(v, str) for v in value)
        if isinstance(value, list)
        else types.get(name) is str and isinstance(value, str)
        for name, value in table.items()
    )


def _parse_toml(document: str) -> dict[str, Any]:
    import tomli

    try:
        return tomli.loads(document)
    except (ValueError, RecursionError) as problem:
        raise SetupError(f"not valid TOML: {problem}") from None
