"""Files as people really save them."""

import pytest

from tests.inputs.forms import FAULTY, big_endian
from tests.samples import BAD


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crlf.spvasm", BAD.replace("\n", "\r\n")),
        ("cr.spvasm", ("; a comment\n" + BAD).replace("\n", "\r")),
        ("bom.spvasm", "\ufeff" + BAD),
        ("tabs.spvasm", BAD.replace(" ", "\t")),
        ("blank.spvasm", "\n\n" + BAD.replace("\n", "\n\n").rstrip()),
        ("é ü/accents.SPVASM", "; déjà vu\n" + BAD),
        ("UPPER.SPV", BAD),
        ("big.spv", big_endian(FAULTY)),
    ],
    ids=lambda value: str(value)[:12],
)
def test_ordinary_files_give_the_result_of_a_clean_one(project, check, name, content):
    project({name: content})
    [found] = check().files[name]
    assert (found["rule"], found["instruction"]) == ("arithmetic-result", 11)
