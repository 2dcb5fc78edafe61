"""Shaders with and without each hazard give the same findings however they are compiled.

A file in `shaders` holds many, each after a line `== NAME.STAGE`, or `== NAME.STAGE.hlsl`. They
share the declarations of `shaders/common.*`. `// expect: RULE` marks the line of a finding, and
`(unoptimized)` after a name marks a shader whose hazard the optimizer folds away.
"""

import re
from functools import cache
from pathlib import Path

import pytest

from tests.rules.hazards.compiling import compile_all, hazards_in

FOLDER = Path(__file__).parent / "shaders"
HEADER = re.compile(r"^== (\S+)(.*)\n", re.MULTILINE)


def all_shaders():
    """Each name starts with that of its file, which makes it unique."""
    for path in sorted(FOLDER.glob("*.txt")):
        parts = HEADER.split(path.read_text())[1:]
        for name, remark, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            common = (FOLDER / f"common.{suffix_of(name)}").read_text()
            yield f"{path.stem}-{name}", common + body, not remark


def suffix_of(name):
    return name.split(".", 1)[1]


SHADERS = list(all_shaders())


@pytest.fixture(scope="module")
def module_of(tmp_path_factory):
    @cache
    def batch(suffix, flag):
        texts = {name: text for name, text, _ in SHADERS if suffix_of(name) == suffix}
        return compile_all(tmp_path_factory.mktemp("shaders"), texts, flag)

    return lambda name, flag: batch(suffix_of(name), flag)[name]


def test_no_two_shaders_share_a_name():
    assert len({name for name, _, _ in SHADERS}) == len(SHADERS)


@pytest.mark.parametrize(
    ("name", "text", "survives_optimizer"), SHADERS, ids=[name for name, _, _ in SHADERS]
)
def test_findings_are_those_that_the_shader_marks(name, text, survives_optimizer, module_of):
    lines = enumerate(text.splitlines(), 1)
    expected = {(n, line.split()[-1]) for n, line in lines if "// expect: " in line}
    found = hazards_in(module_of(name, "-g"))
    assert {
        (diagnostic.source and diagnostic.source.line, diagnostic.rule) for diagnostic in found
    } == expected
    if survives_optimizer:
        optimized = hazards_in(module_of(name, "-O"))
        assert {diagnostic.rule for diagnostic in optimized} == {rule for _, rule in expected}
