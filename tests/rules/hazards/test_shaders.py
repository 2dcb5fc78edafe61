"""Shaders with and without each hazard give the same findings however they are compiled.

A file in `shaders` holds many, each after a line `== NAME.STAGE`, or `== NAME.STAGE.hlsl`. They
share the declarations of `shaders/common.*`. `// expect: RULE` marks the line of a finding, and
`(unoptimized)` after a name marks a shader whose hazard the optimizer folds away.
"""

import re
from pathlib import Path

import pytest

from tests.rules.hazards.compiling import findings_in

FOLDER = Path(__file__).parent / "shaders"
HEADER = re.compile(r"^== (\S+)(.*)\n", re.MULTILINE)


def all_shaders():
    for path in sorted(FOLDER.glob("*.txt")):
        parts = HEADER.split(path.read_text())[1:]
        for name, remark, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            common = (FOLDER / f"common.{name.split('.', 1)[1]}").read_text()
            yield pytest.param(name, common + body, not remark, id=f"{path.stem}/{name}")


@pytest.mark.parametrize(("name", "text", "survives_optimizer"), list(all_shaders()))
def test_findings_are_those_that_the_shader_marks(name, text, survives_optimizer, tmp_path):
    lines = enumerate(text.splitlines(), 1)
    expected = {(n, line.split()[-1]) for n, line in lines if "// expect: " in line}
    found = findings_in(tmp_path, name, text, "-g")
    assert {(each.source and each.source.line, each.rule) for each in found} == expected
    if survives_optimizer:
        optimized = findings_in(tmp_path, name, text, "-O")
        assert {each.rule for each in optimized} == {rule for _, rule in expected}
