"""[[specialization]]: the values that the application passes to some modules."""

from __future__ import annotations

from typing import Annotated, Final

from spvguard.config.globs import Globs
from spvguard.config.layer import (
    OUTLINE,
    Draft,
    GlobLayer,
    Key,
    Layer,
    adds_glob_layers,
    as_written,
)
from spvguard.config.tables import TableFields, about, numbered
from spvguard.model.errors import SetupError, naming
from spvguard.model.settings import Specialization

_Value = bool | int | float
#: By SpecId or name, or else for SpecIds 0, 1, 2 and so on.
_Set = dict[str, _Value] | list[_Value]


class SpecializationFields(TableFields):
    """Values that the application passes for specialization constants."""

    files: Annotated[list[str], about("Globs of the modules")]
    values: Annotated[
        list[_Set] | dict[str, _Set],
        about("Sets, in a list or by label. A set is by SpecId or name, or a list from SpecId 0"),
    ]
    defaults: Annotated[bool, about("Whether the default values are judged too")] = True
    profiles: Annotated[list[str] | None, about("Instead of the module's profiles")] = None


def _parse(tables: list[SpecializationFields], top: Layer) -> list[GlobLayer]:
    found = []
    for table, layer, label in numbered("specialization", tables, top):
        with naming(label):
            if not (table.files and table.values):
                raise SetupError(f"{'values' if table.files else 'files'} is empty")
            found.append(GlobLayer(Globs(top.config, table.files), layer.set(_ONE_TABLE, table)))
    return found


def _by_key(values: _Set) -> dict[str, _Value]:
    return values if isinstance(values, dict) else {str(n): value for n, value in enumerate(values)}


def _apply(draft: Draft, table: SpecializationFields, layer: Layer) -> None:
    profiles = None if table.profiles is None else draft.devices(table.profiles, layer)
    given = table.values
    labelled = (
        list(given.items()) if isinstance(given, dict) else [("", values) for values in given]
    )
    sets = [
        Specialization(layer.origin, _by_key(values), profiles, table.defaults, label)
        for label, values in labelled
    ]
    draft.settings = draft.settings._replace(
        specializations=(*draft.settings.specializations, *sets)
    )


#: Set in the layer of the files that one table matches.
_ONE_TABLE: Final = Key("specialization", None, "", as_written, _apply, adds_up=True)

SPECIALIZATION: Final = Key(
    "specialization",
    list[SpecializationFields],
    "Values of specialization constants",
    _parse,
    adds_glob_layers,
    adds_up=True,
    phase=OUTLINE,
    holds_tables=True,
)
