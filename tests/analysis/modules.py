"""Decoded modules for tests of analyses, written in the shorthand of the rule cases."""

from spvguard.spirv import assembler, decoder
from tests.rules import shorthand


def decode(text):
    """The module, and its instructions by name."""
    assembly = assembler.assemble(shorthand.expand(text.splitlines()), (1, 4))
    module = decoder.decode_words(assembly.words)
    by_id = module.by_id
    return module, {name[1:]: by_id[id] for name, id in assembly.ids.items()}
