"""The seed corpus: the rule cases, in each form that a module can have."""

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
    """Each case that decodes, with its settings."""
    found = []
    for case in all_cases():
        settings, text = settings_of(case), case.text
        version = settings.spirv_version or assembler.declared_version(text)
        with suppress(AssemblyError, DecodeError):
            words = assembler.assemble(text, version or newest_spirv(settings)).words
            found.append((decoder.decode_words(words), settings))
    return found


def binaries() -> list[bytes]:
    """Each binary's generator word is its index in `modules()`, which selects its settings."""
    return [
        struct.pack(f"<{len(module.words)}I", *module.words[:2], place, *module.words[3:])
        for place, (module, _) in enumerate(modules())
    ]


def embedded() -> list[bytes]:
    """Small modules in containers, arrays, strings and hex dumps."""
    sources, files = [], []
    small = sorted(binaries(), key=len)
    with_text = [data for data in small if b"#version" in data or b"DebugInfo" in data]
    for data in small[:200:20] + with_text[:5]:
        values = [word for (word,) in struct.iter_unpack("<I", data)]
        words = ", ".join(f"{word:#010x}" for word in values)
        casts = ",".join(f"(uint32_t){word:#_x}".replace("_", "'") for word in values)
        escapes = "".join(f"\\x{byte:02x}" for byte in data)
        sources += [
            f"{words},\n",
            f"// words\r\n#pragma once\r\nconst uint32_t code[] = {{{words}u}};\r\n",
            f"/* bytes */ char *name = \"{{\"; char code[] = {{'V', {str([*data])[1:-1]}, 0}};",
            f'auto text = R"x(")x";\n#define CODE {{ \\\n{casts} }}\n',
            f'const A: [u32; 9] = [{words}_u32]; static B: &[u8] = b"{escapes}";',
            f'char code[] = "{escapes}" /* more */ "\\0";',
            data.hex(" "),
        ]
        files += [data, b"VSH\x0b\0" + data + b"\0\1" + data + bytes(9)]
    return files + [source.encode() for source in sources]
