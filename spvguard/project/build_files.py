"""The files that a build system asks for beside the verdict."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spvguard.errors import SetupError
from spvguard.project import files
from spvguard.project.scope import MODULE_SUFFIXES
from spvguard.spirv.decoder import has_magic


def refuse_to_overwrite_a_shader(path: Path, option: str) -> None:
    is_shader = path.name.lower().endswith(MODULE_SUFFIXES)
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                is_shader = has_magic(file.read(4)) or is_shader
    if is_shader:
        raise SetupError(f"{option} {files.display(path)}: this would write over a shader")


def remove_stamp(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as problem:
        raise SetupError(f"{files.display(path)}: cannot be removed: {problem.strerror}") from None


def depfile_text(target: str, inputs: Iterable[Path]) -> str:
    """One rule in the syntax that Make, Ninja and CMake all read."""
    names = sorted({path.as_posix() for path in inputs})
    return " \\\n  ".join([f"{_escaped(Path(target).as_posix())}:", *map(_escaped, names)]) + "\n"


def _escaped(name: str) -> str:
    # Make would run what follows a semicolon, and no escape for it or a bar suits all readers.
    if re.search(r"[\x00-\x1f;|]|\\$", name):
        raise SetupError(f"{name}: a depfile cannot hold this name; rename the file")
    # The colon of a drive is understood as it is.
    return re.sub(r"(\\*)([ #]|(?<!^[A-Za-z]):)", r"\1\1\\\2", name).replace("$", "$$")
