import struct
from random import Random

import pytest

from spvguard.model.settings import Settings
from spvguard.validation.validator import validate
from tests.inputs.forms import FAULTY, MODULE, big_endian, modules_in, unit_in
from tests.samples import GOOD, binary

MAGIC = MODULE[:4]
LIBRARY = binary("OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450")
HELPER = "%f = OpFunction %void None %fn\n%l = OpLabel\nOpReturn\nOpFunctionEnd\n"
TWO_FUNCTIONS = binary(GOOD + HELPER)


def errors(content):
    unit = unit_in(content)
    found = [
        diagnostic for module in unit.modules for diagnostic in validate(module.content, Settings())
    ]
    return [diagnostic.rule for diagnostic in (*unit.diagnostics, *found)]


@pytest.mark.parametrize("before", [b"", b"x", b"VSH\x0b\0\0\0", b"\x7fELF" + bytes(60)], ids=len)
@pytest.mark.parametrize(
    "after",
    [b"\0", bytes(64), b"\0\2\5\0\1\0@\0", struct.pack("<3I", 0x10000, 0x20011, 1), b"name.spv"],
    ids=len,
)
@pytest.mark.parametrize(
    "module", [MODULE, big_endian(MODULE), TWO_FUNCTIONS, binary(GOOD + "OpNoLine")], ids=len
)
def test_a_module_is_found_at_any_offset_and_ends_by_its_structure(before, module, after):
    assert modules_in(before + module + after) == {"1": module}


def test_the_modules_of_a_pack_are_numbered():
    random = Random(1)
    modules = [MODULE, FAULTY, LIBRARY, TWO_FUNCTIONS] * 50
    pack = b"".join(module + random.randbytes(random.randrange(40)) for module in modules)
    assert modules_in(pack) == {str(n): module for n, module in enumerate(modules, 1)}


def test_a_file_that_is_one_module_has_no_name():
    assert modules_in(MODULE) == {None: MODULE}


def test_a_chance_magic_number_is_no_module():
    texture = Random(2).randbytes(99) + MAGIC + Random(3).randbytes(99) + MAGIC + bytes(40)
    constant = MODULE.replace(bytes.fromhex("225c0af0"), MAGIC)
    assert modules_in(MAGIC + texture + constant + texture + MODULE[:20]) == {"1": constant}


@pytest.mark.parametrize("size", range(24, len(MODULE), 10))
@pytest.mark.parametrize("rest", [b"", bytes(9), MODULE], ids=len)
def test_a_module_that_was_cut_short_never_passes(size, rest):
    if not (MODULE[:size] + rest).startswith(MODULE):
        assert errors(b"head" + MODULE + MODULE[:size] + rest)


@pytest.mark.parametrize("word", [0, 0x0001FFFF, 0xFFFF0001], ids=hex)
def test_damage_between_the_first_and_the_last_instruction_never_passes(word):
    offset = 28
    while offset < len(MODULE):
        damaged = MODULE[:offset] + struct.pack("<I", word) + MODULE[offset + 4 :]
        assert errors(b"head" + damaged + MODULE), offset
        offset += 4 * MODULE[offset + 2]


@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize("is_array", [False, True])
def test_a_module_with_a_damaged_magic_number_never_passes_beside_others(is_first, is_array):
    damaged = b"XXXX" + MODULE[4:]
    pack = b"head" + (damaged + b"gap" + MODULE if is_first else MODULE + b"gap" + damaged)
    if is_array:
        pack = f"unsigned char pack[] = {{{', '.join(map(str, pack))}}};".encode()
    assert errors(pack) == ["not-spirv"]


def test_a_stray_instruction_between_functions_does_not_end_the_module():
    module = binary(GOOD + "OpNop\n" + HELPER)
    assert modules_in(b"head" + module + b"tail") == {"1": module}


def test_an_archive_is_not_searched():
    [error] = unit_in(b"PK\x03\x04" + MODULE).diagnostics
    assert "zip archive" in error.message
