"""The shape of a config file, put together from its keys."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Annotated, Any, Final

import msgspec

from spvguard.config.globs import Globs
from spvguard.config.keys import KEYS
from spvguard.config.layer import OUTLINE, GlobLayer, Key, Layer, adds_glob_layers
from spvguard.config.layout_tables import LAYOUTS
from spvguard.config.pipelines import PIPELINE
from spvguard.config.profiles import PROFILE
from spvguard.config.sources import SOURCE
from spvguard.config.specializations import SPECIALIZATION
from spvguard.config.tables import TableFields, about, named_label
from spvguard.model.errors import naming
from spvguard.model.settings import AUTO
from spvguard.spirv.environment import ENVIRONMENTS


def _struct(name: str, description: str, fields: Iterable[tuple[str, Any, str]]) -> Any:
    optional = [
        (key.replace("-", "_"), Annotated[type | None, about(text)], None)
        for key, type, text in fields
    ]
    namespace = {"__doc__": description}
    return msgspec.defstruct(name, optional, bases=(TableFields,), namespace=namespace)


def _fields(keys: Iterable[Key]) -> list[tuple[str, Any, str]]:
    return [(key.name, key.type, key.about) for key in keys]


def _parse_files(tables: dict[str, object], top: Layer) -> list[GlobLayer]:
    found = []
    for glob, table in tables.items():
        label = named_label("files", glob)
        with naming(label):
            layer = Layer(f"{top.origin} {label}", top.config).set_all(KEYS, table)
            found.append(GlobLayer(Globs(top.config, [glob]), layer))
    return found


_SETTINGS: Final = _struct("SettingsFields", "Settings for some of the modules.", _fields(KEYS))
_BY_NAME: Final = dict[str, _SETTINGS]  # type: ignore[valid-type]

#: The keys that stand only at the top of a config.
TOP_KEYS: Final = (
    Key(
        "files",
        _BY_NAME,
        "Settings by glob",
        _parse_files,
        adds_glob_layers,
        adds_up=True,
        phase=OUTLINE,
        holds_tables=True,
    ),
    SOURCE,
    PROFILE,
    LAYOUTS,
    SPECIALIZATION,
    PIPELINE,
)

CONFIG: Final = _struct(
    "ConfigFields",
    "The settings of spvguard.",
    [
        # These three steer the look-up of configs, rather than the check of a module.
        ("root", bool, "Read no config above this one"),
        ("required-version", str, 'The version of spvguard, such as ">=0.1"'),
        ("directory", _BY_NAME, "Settings by folder"),
        *_fields(KEYS + TOP_KEYS),
    ],
)
#: The type of each key whose value is a list or a table of tables.
TABLE_TYPES: Final[dict[str, Any]] = {"directory": _BY_NAME} | {
    key.name: key.type for key in TOP_KEYS if key.holds_tables
}


def json_schema() -> str:
    """For editors."""
    schema = msgspec.json.schema(CONFIG, ref_template="#/$defs/{name}")
    for table in (CONFIG, _SETTINGS):
        target_env = schema["$defs"][table.__name__]["properties"]["target-env"]
        target_env["examples"] = [AUTO, *ENVIRONMENTS]
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | schema, indent=2) + "\n"
