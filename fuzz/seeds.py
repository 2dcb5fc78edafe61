"""What fuzzing starts from: the rule cases, in each form that a module can have."""

import struct
from contextlib import suppress
from functools import cache

from spvguard.engine.targets import newest_spirv
from spvguard.model.settings import Settings
from spvguard.spirv import assembler, decoder
from spvguard.spirv.errors import AssemblyError, DecodeError
from spvguard.spirv.module import Module
from tests.rules.cases import all_cases, settings_of


def texts() -> list[bytes]:
    return [case.text.encode() for case in all_cases()]


@cache
def modules() -> list[tuple[Module, Settings]]:
    """Each case that decodes, with the settings that it is judged under."""
    found = []
    for case in all_cases():
        settings, text = settings_of(case), case.text
        version = settings.spirv_version or assembler.declared_version(text)
        with suppress(AssemblyError, DecodeError):
            words = assembler.assemble(text, version or newest_spirv(settings)).words
            found.append((decoder.decode_words(words), settings))
    return found


def binaries() -> list[bytes]:
    """The generator word of each holds its place in `modules()`, and so names its settings."""
    return [
        struct.pack(f"<{len(module.words)}I", *module.words[:2], place, *module.words[3:])
        for place, (module, _) in enumerate(modules())
    ]


def c_arrays() -> list[bytes]:
    sources = []
    for data in sorted(binaries(), key=len)[:20]:
        words = ", ".join(f"{word:#010x}" for (word,) in struct.iter_unpack("<I", data))
        sources += [
            f"{words},\n",
            f"// words\r\n#pragma once\r\nconst uint32_t code[] = {{{words}u}};\r\n",
            f'/* bytes */ char *name = "{{"; char code[{len(data)}] = {{{str([*data])[1:-1]}}};',
        ]
    return [each.encode() for each in sources]
