"""How one module is to be judged."""

from collections.abc import Mapping
from typing import Final, NamedTuple

from spvguard.model.application import NOTHING_DECLARED, Application, SpecValue
from spvguard.model.device import Device
from spvguard.model.options import Options

AUTO: Final = "auto"


def as_spec_id(key: str) -> int | None:
    """None for a key that is a name."""
    return int(key) if key.isascii() and key.isdecimal() and len(key) < 20 else None


class Specialization(NamedTuple):
    """One set of values that the application passes."""

    #: Where it is written, for messages.
    origin: str
    #: By SpecId or name.
    values: Mapping[str, SpecValue]
    #: None means the module's own profiles.
    profiles: tuple[Device, ...] | None = None
    #: Whether the application also uses the module without values on these profiles.
    defaults: bool = True
    #: What messages call the set; empty to list its values.
    label: str = ""

    @property
    def spec_ids(self) -> list[int]:
        """The constants that it sets by SpecId rather than by name."""
        return [id for id in map(as_spec_id, self.values) if id is not None]


class Reported(NamedTuple):
    """Which rules besides errors can reach the report. Costly checks skip those that cannot."""

    warnings: bool = True
    #: The rule ids and VUID numbers that `warn` or `error` names.
    turned_on: frozenset[str] = frozenset()
    #: False if `ignore` names the whole group.
    hazards: bool = True


class Settings(NamedTuple):
    #: AUTO or a key of ENVIRONMENTS.
    target_env: str = AUTO
    #: For assembly.
    spirv_version: tuple[int, int] | None = None
    options: Options = Options()
    profiles: tuple[Device, ...] = ()
    #: Only `specializer` reads these; `validator` judges a module as it is.
    specializations: tuple[Specialization, ...] = ()
    reported: Reported = Reported()
    application: Application = NOTHING_DECLARED

    @property
    def profiles_at_defaults(self) -> tuple[Device, ...] | None:
        """The profiles on which the module may run unspecialized. None if it never does."""
        always_set = [
            specialization for specialization in self.specializations if not specialization.defaults
        ]
        if not always_set:
            return self.profiles
        if any(values.profiles is None for values in always_set):
            return None
        covered = {device.name for values in always_set for device in values.profiles or ()}
        return tuple(device for device in self.profiles if device.name not in covered) or None
