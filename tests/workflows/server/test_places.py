"""Whatever numbers a compiler gives the lines, the editor marks the text that the user wrote."""

import re

import pytest

from tests.samples import BAD
from tests.workflows.server.shaders import DOUBLE, DRAW, FILES, FRAGMENT

pytestmark = pytest.mark.asyncio

IGNORE = "Ignore VUID-VkShaderModuleCreateInfo-pCode-08740 on this line"
TYPO = FRAGMENT.replace("shade *", "typo *")
DIRECTIVES = [
    '#line 40 "other.glsl"',
    '#line 2 "a.vert"',
    "#line 40 3",
    "#line 0 // From here on.",
    "#if 0\n#line 2\n#endif",
    "#ifdef UNSET\n#line 9\n#endif",
    "#ifndef UNSET\n#line 2\n#else\n#line 3\n#endif",
]


async def marked(editor, name, text):
    """Types the text, and gives what each of its diagnostics marks."""
    editor.type(name, text)
    lines = re.split(r"\r\n?|\n", text)
    ranges = [found.range for found in await editor.diagnostics(name)]
    return [lines[r.start.line][r.start.character : r.end.character] for r in ranges]


async def test_line_directives(project, editor):
    project(FILES)
    for directive in DIRECTIVES:
        typo, double = (t.replace("void main", f"{directive}\nvoid main") for t in (TYPO, DOUBLE))
        assert await marked(editor, "a.frag", typo) == ["typo"], directive
        [code] = await marked(editor, "a.frag", double)
        assert "double(" in code, directive
        editor.apply((await editor.actions("a.frag", "double"))[IGNORE], "a.frag")
        assert not await editor.diagnostics("a.frag"), directive


async def test_a_line_directive_that_renames_a_header(project, editor):
    project(FILES)
    editor.type("a.frag")
    text = '#line 7 "generated/draw"\n' + DRAW + "float f() { return typo; }\n"
    assert await marked(editor, "draw.glsl", text) == ["typo"]


async def test_lone_carriage_returns_end_lines(project, editor):
    project(FILES)
    assert await marked(editor, "a.frag", TYPO.replace("\n", "\r")) == ["typo"]
    assert await marked(editor, "a.frag", TYPO.replace(";\n", ";\r\r\n")) == ["typo"]
    assert await marked(editor, "m.spvasm", BAD.replace("\n", "\r")) == [BAD.split("\n")[10]]
    editor.type("a.frag", DOUBLE.replace("\n", "\r"))
    editor.apply((await editor.actions("a.frag", "double"))[IGNORE], "a.frag")
    assert not await editor.diagnostics("a.frag")
    assert "\n" not in editor.texts["a.frag"]


async def test_text_is_checked_in_the_encoding_of_its_file(project, editor, check):
    project({"m.spvasm": BAD.encode("utf-16")})
    editor.type("m.spvasm", BAD)
    [error] = await editor.diagnostics("m.spvasm")
    assert [error.message] == [found["message"] for found in check().files["m.spvasm"]]
