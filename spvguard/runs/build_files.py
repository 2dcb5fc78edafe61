"""The files that a build system asks for beside the verdict."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Final

from spvguard.config.config_file import CONFIG_NAME, PYPROJECT_NAME
from spvguard.config.project import BASELINE_NAME
from spvguard.config.scope import MODULE_SUFFIXES
from spvguard.model.errors import SetupError
from spvguard.spirv.decoder import has_magic
from spvguard.storage import files

#: Of shader source, and of the files that hold modules as C arrays.
_SOURCE_SUFFIXES: Final = (
    "glsl hlsl hlsli fx slang wgsl vert tesc tese geom frag comp task mesh "
    "rgen rint rahit rchit rmiss rcall h hpp inc"
)


def refuse_to_overwrite_an_input(path: Path, option: str) -> None:
    if path.name.lower() in (CONFIG_NAME, PYPROJECT_NAME, BASELINE_NAME) and path.exists():
        raise SetupError(f"{option} {files.display(path)}: this would write over your settings")
    if _is_shader(path):
        raise SetupError(f"{option} {files.display(path)}: this would write over a shader")


def _is_shader(path: Path) -> bool:
    if path.name.lower().endswith(MODULE_SUFFIXES):
        return True
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return path.suffix[1:].lower() in _SOURCE_SUFFIXES.split() or has_magic(
                    file.read(4)
                )
    return False


def remove_stamp(path: Path) -> None:
    try:
        if not path.is_char_device():  # Such as /dev/null.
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
