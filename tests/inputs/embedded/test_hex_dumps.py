import subprocess

import pytest

from spvguard.commands import spirv_val
from spvguard.inputs import binary
from tests.inputs.forms import FAULTY, MODULE, big_endian, listed, modules_in, words

FORMS = {
    "words": lambda data: listed(words(data), "{:#010x}", " "),
    "short words": lambda data: "\n , " + listed(words(data), "0X{:X}", ",\r\n") + ",\n",
    "x words": lambda data: listed(words(data), "x{:08x}", "\t"),
    "bare words": lambda data: listed(words(data), "{:08x}", " "),
    "bytes": lambda data: listed(data),
    "x bytes": lambda data: listed(data, "x{:02x}", " "),
    "bare bytes": lambda data: data.hex(" "),
    "big-endian bytes": lambda data: big_endian(data).hex(","),
    "xxd -p": lambda data: data.hex("\n", -30),
    "one number": lambda data: data.hex() + "\0",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("module", "code"), [(MODULE, 0), (FAULTY, 1)], ids=["good", "bad"])
def test_spvguard_val_reads_what_spirv_val_reads(project, form, module, code):
    project({"m.spv": FORMS[form](module).encode()})
    assert subprocess.run(["spirv-val", "m.spv"], capture_output=True).returncode == code
    assert spirv_val.main(["m.spv"]) == code


@pytest.mark.parametrize("form", FORMS)
def test_a_dump_may_have_any_name(form):
    assert modules_in(FORMS[form](MODULE))["1"] in (MODULE, big_endian(MODULE))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("0x07230203\n00010000", "line 2 of the hex dump holds '00010000', which is not a word"),
        ("0x03 0x02 0x23 0x07 0x100", "'0x100', which is not a byte"),
        ("03 02 23 07 0 0", "'0', which is not made of pairs"),
    ],
)
def test_a_damaged_dump_names_the_number(text, problem):
    [error] = binary.unit_of(text.encode()).diagnostics
    assert problem in error.message
