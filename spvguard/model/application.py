"""What the application does with its shaders, as the config declares it."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.model.device import Device


class Application(NamedTuple):
    """What the application sets for one module, in whichever pipeline it uses it."""

    subgroup_size: int | None = None
    full_subgroups: bool = False


NOTHING_DECLARED: Final = Application()


class StageName(NamedTuple):
    """`file#entry:stage`."""

    file: str
    #: Empty for all entry points of the module.
    entry: str = ""
    #: Tells apart entry points that share a name.
    stage: str = ""


class Pipeline(NamedTuple):
    #: Where it is written, for messages.
    origin: str
    stages: tuple[StageName, ...]
    #: None for those that the stages have in common.
    profiles: tuple[Device, ...] | None = None
