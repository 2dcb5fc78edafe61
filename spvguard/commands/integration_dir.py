"""`spvguard integration-dir`."""

import argparse
from importlib import metadata
from pathlib import Path
from typing import Final

from spvguard.commands import output
from spvguard.model.errors import SetupError

#: For each tool, a file that marks its folder.
_LANDMARKS: Final = {"cmake": "spvguardConfig.cmake", "meson": "spvguard.wrap"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tool", type=str.lower, choices=_LANDMARKS)


def run(args: argparse.Namespace) -> int:
    landmark = _LANDMARKS[args.tool]
    in_checkout = Path(__file__).parents[2] / "integrations" / args.tool / landmark
    installed = [
        Path(str(file.locate()))
        for distribution in metadata.distributions(name="spvguard")
        for file in distribution.files or ()
        if file.name == landmark and "share" in file.parts[-4:]
    ]
    for path in (in_checkout, *installed):
        if path.is_file():
            # CMake would take backslashes for escapes.
            output.write_for_programs(f"{path.parent.resolve().as_posix()}\n")
            return 0
    raise SetupError(f"this installation lacks {landmark}; install spvguard again with pip")
