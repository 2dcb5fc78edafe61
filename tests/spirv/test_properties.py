"""Properties that hold for every module among the rule cases."""

import random
from array import array
from contextlib import suppress

import pytest

from spvguard.engine.targets import newest_spirv
from spvguard.spirv import assembler, decoder
from spvguard.spirv.disassembler import instruction_text, numeric_name
from spvguard.spirv.environment import dotted
from spvguard.spirv.errors import AssemblyError, DecodeError
from spvguard.spirv.header import HEADER_WORDS
from spvguard.validation.validator import validate
from tests.rules.cases import all_cases, settings_of


def decodable(count):
    for case in random.Random(1).sample(all_cases(), count):
        settings = settings_of(case)
        version = settings.spirv_version or newest_spirv(settings)
        # Immediates can spell words that have no other text, and the bound is not in the text.
        if "!" not in case.text and "max-id-bound" not in settings.options.limits:
            with suppress(AssemblyError, DecodeError):
                words = assembler.assemble(case.text, version).words
                yield pytest.param(decoder.decode_words(words), settings, id=case.id)


def disassemble(module):
    """Text that assembles to the same instructions, though the ids may be numbered anew."""
    lines = [instruction_text(inst, numeric_name) for inst in module.instructions]
    return "\n".join([f"; Version: {dotted(module.version)}", *lines, ""])


MODULES = list(decodable(200))


@pytest.mark.parametrize(("module", "settings"), MODULES)
def test_a_disassembly_assembles_to_the_same_words(module, settings):
    assert assembler.assemble(disassemble(module), module.version).words == list(module.words)


@pytest.mark.parametrize(("module", "settings"), MODULES)
def test_renumbering_ids_changes_no_verdict(module, settings):
    def verdict(words):
        found = validate(array("I", words).tobytes(), settings)
        return sorted((diagnostic.instruction or 0, diagnostic.name) for diagnostic in found)

    # Ids are numbered as they first appear, so a prelude that is cut off again shuffles them.
    names = [f"%{id}" for id in range(1, 3 * module.bound)]
    random.Random(2).shuffle(names)
    words = assembler.assemble(
        " ".join(["!0", *names, "\n"]) + disassemble(module), module.version
    ).words
    del words[HEADER_WORDS : HEADER_WORDS + 1 + len(names)]
    assert words != list(module.words)
    assert verdict(words) == verdict(module.words)
