"""Faults and idle settings of a config, and idle ignore comments, are on their lines."""

from pathlib import Path

import pytest

from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.workflows.server.config_faults import fault_above
from tests.workflows.server.shaders import CONFIG, DOUBLE, FILES, FRAGMENT

TABLE = '[[source]]\nfiles = [\n  "s{0}.frag",\n]\ncompiler = "glslc"\ndefines = {{ A = {0} }}\n'
LONG = CONFIG + "".join(map(TABLE.format, range(100))) + '[files."a.frag"]\nignore = [298]\n'


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('"glslc"\ndefines = { A = 57 }', "5\ndefines = { A = 57 }"),
        ('"glslc"\ndefines = { A = 5 }', '"gcc"\ndefines = { A = 5 }'),
        ("defines = { A = 70 }", "define = { A = 70 }"),
        ('"s80.frag"', "80"),
        ("[298]", '["no-such-rule"]'),
        ("multiview", "multivew"),
        ('["phone"]', '["phon"]'),
    ],
)
@pytest.mark.parametrize("name", ["spvguard.toml", "pyproject.toml"])
def test_a_fault_in_a_long_config(project, name, right, wrong):
    text = LONG
    if name == "pyproject.toml":
        text = "[tool.spvguard]\n" + text.replace("\n[[", "\n[[tool.spvguard.")
        text = text.replace("[profile", "[tool.spvguard.profile")
        text = text.replace("[files", "[tool.spvguard.files")
    project({name: text.replace(right, wrong)})
    fault = fault_above(Project(Overrides()), Path.cwd())
    assert fault.line == text[: text.index(right)].count("\n") + 1, fault.message


async def notices(editor, name):
    return [(found.range.start.line, found.message) for found in await editor.diagnostics(name)]


@pytest.mark.asyncio
async def test_a_table_that_matches_nothing(project, editor, cli):
    more = '[[source]]\nfiles = ["*.comp"]\n[files."a.frag#Q=1"]\nignore = [298]\n'
    project(FILES | {"spvguard.toml": CONFIG + "variants = [{ Q = 1 }]\n" + more})
    editor.type("spvguard.toml")
    [(line, message)] = await notices(editor, "spvguard.toml")
    assert line == 13 and "no module matches" in message
    assert f"spvguard.toml: {message}" in cli("check").out
    project({"b.comp": "#version 450\nvoid main() {}\n"})
    await editor.shows("spvguard.toml")


@pytest.mark.asyncio
async def test_an_ignore_comment_that_mutes_nothing(project, editor):
    project(FILES)
    for text, name, expected in [
        (FRAGMENT, "08740", ["mutes no 08740 here"]),
        (FRAGMENT, "no-such-rule", ["unknown rule"]),
        (DOUBLE, "08740", []),
    ]:
        editor.type("a.frag", text.replace("    colour", f"// spvguard: ignore {name}\ncolour"))
        found = await notices(editor, "a.frag")
        assert [line for line, _ in found] == [7] * len(expected)
        assert all(part in message for part, (_, message) in zip(expected, found, strict=True))
