"""A device as a resolved profile describes it."""

from collections.abc import Mapping
from typing import NamedTuple

from spvguard.spirv.grammar import Version


class Device(NamedTuple):
    name: str
    api_version: Version | None
    extensions: frozenset[str]
    features: frozenset[str]
    limits: Mapping[str, object]
