"""Where a compiler is installed. A saved run asks this again, so it imports little."""

import os
from collections.abc import Iterator, Sequence
from importlib.util import source_hash
from pathlib import Path

from spvguard.inputs.compilers import wrappers
from spvguard.storage.trust import PROGRAM_SUFFIX, Trust, is_program, on_path

#: A program's path, and the fields of `wrappers.Traced`.
Location = tuple[str, str, bool]


def locate(trust: Trust, name: str, programs: Sequence[str]) -> Location | None:
    """The first of a compiler's programs that may be run."""
    if path := next(filter(trust.may_run, installed(programs)), None):
        return path, *wrappers.trace(path, name, trust.search_path)
    return None


def locate_again(root: str, name: str, programs: Sequence[str]) -> int | None:
    return fingerprint(locate(Trust(Path(root)), name, programs))


def fingerprint(location: Location | None) -> int | None:
    """For saving. An identity has a script's variables filled in, and those may be secret."""
    return location and int.from_bytes(source_hash(ascii(location).encode()), "big")


def installed(programs: Sequence[str]) -> Iterator[str]:
    folders = on_path()
    if os.path.isabs(sdk := os.environ.get("VULKAN_SDK", "")):
        folders.append(os.path.join(sdk, "bin"))
    for folder in folders:
        for name in programs:
            path = os.path.join(folder, name + PROGRAM_SUFFIX)
            if is_program(path):
                yield path
