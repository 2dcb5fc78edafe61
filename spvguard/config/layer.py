"""Config keys, the layers that set them, and the draft that they are applied to."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from spvguard.config.globs import Globs
from spvguard.config.policy import Policy
from spvguard.model.device import Device
from spvguard.model.errors import naming
from spvguard.model.settings import Settings

if TYPE_CHECKING:
    from spvguard.model.sources import SourceTable

# When a key is applied. The outline says which files there are, and what other keys can name.
OUTLINE: Final = 0
SETTING: Final = 1
AMENDMENT: Final = 2
LAST: Final = 3


class Key:
    """One config key: its type, its check and its effect."""

    def __init__(
        self,
        name: str,
        type: object,
        about: str,
        parse: Callable[[Any, "Layer"], object],
        apply: Callable[["Draft", Any, "Layer"], None],
        *,
        adds_up: bool = False,
        phase: int = SETTING,
        holds_tables: bool = False,
    ) -> None:
        self.name = name
        #: As msgspec takes it. A value of another type never reaches `parse`.
        self.type = type
        self.about = about
        #: Turns what is written into what `apply` is given. Raises SetupError.
        self.parse = parse
        self.apply = apply
        #: Whether the value of every layer is applied, or only that of the last.
        self.adds_up = adds_up
        self.phase = phase
        #: Whether its value is a list or a table of tables, which messages name one by one.
        self.holds_tables = holds_tables


class Layer:
    """One source of settings: the top of a config, one of its tables, or the flags."""

    def __init__(self, origin: str, config: Path) -> None:
        #: Where it is written, for messages.
        self.origin = origin
        self.config = config
        #: What its paths are relative to.
        self.folder = config.parent
        self.values: dict[Key, Any] = {}
        #: The same before `parse`, for `spvguard config`.
        self.written: dict[Key, object] = {}
        #: For a table with globs: whether the others outrank it, wherever they are written.
        self.is_fallback = False

    def set(self, key: Key, written: object) -> "Layer":
        """Raises SetupError."""
        self.values[key] = key.parse(written, self)
        self.written[key] = written
        return self

    def value(self, name: str) -> Any:
        """None if it does not set the key of this name."""
        return next((value for key, value in self.values.items() if key.name == name), None)

    def set_all(self, keys: Iterable[Key], table: object) -> "Layer":
        """`table` has an attribute for each key, which is None where the key is left out."""
        for key in keys:
            written = getattr(table, key.name.replace("-", "_"))
            if written or (written is not None and not key.adds_up):
                with naming("" if key.holds_tables else key.name):
                    self.set(key, written)
        return self


class GlobLayer(NamedTuple):
    """A layer for the files that some globs match."""

    globs: Globs
    layer: Layer
    #: Whether checking a folder gives a notice if no module matches.
    must_match: bool = True


class Draft:
    """What the keys of some layers add up to."""

    def __init__(self, devices: Callable[[Sequence[str], Layer], tuple[Device, ...]]) -> None:
        #: Resolves the profiles that a layer names.
        self.devices = devices
        self.includes: list[Globs] = []
        self.excludes: list[Globs] = []
        #: Not joined until needed, since there may be a draft for each of thousands of tables.
        self.glob_groups: list[list[GlobLayer]] = []
        #: The named tables, such as [profile.NAME], by their key and their name.
        self.named: dict[str, dict[str, Any]] = {}
        #: The numbered tables, such as [[pipeline]], by their key.
        self.listed: dict[str, list[Any]] = {}
        self.source: SourceTable | None = None
        self.settings = Settings()
        self.policy = Policy()
        self.assumed: list[str] = []

    @cached_property
    def glob_layers(self) -> list[GlobLayer]:
        """The weakest first. Only for a draft that is complete."""
        tables = [table for group in self.glob_groups for table in group]
        return sorted(tables, key=lambda table: not table.layer.is_fallback)


def as_written(value: object, layer: Layer) -> object:
    """The `parse` of a key that needs no conversion."""
    return value


def replaces_setting(field: str) -> Callable[[Draft, Any, Layer], None]:
    """The `apply` of a key that is one field of `Settings`."""

    def apply(draft: Draft, value: Any, layer: Layer) -> None:
        draft.settings = draft.settings._replace(**{field: value})

    return apply


def adds_glob_layers(draft: Draft, layers: list[GlobLayer], layer: Layer) -> None:
    """The `apply` of a key whose tables name their files by globs."""
    draft.glob_groups.append(layers)
