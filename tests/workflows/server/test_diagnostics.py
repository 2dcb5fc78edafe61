import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.platforms.marks import needs_links, needs_shell
from tests.samples import BAD, GOOD
from tests.workflows.server.shaders import CONFIG, DOUBLE, DRAW, FILES, FRAGMENT, VERTEX

pytestmark = pytest.mark.asyncio

TOO_LARGE = DRAW.replace("[8]", "[9]")
ERROR = "compile-error"


def files_on_disk():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("kind", "encoding", "start_column"),
    [("visual-studio-code", "utf-16", 23), ("neovim", "utf-8", 26)],
)
async def test_unsaved_text_is_checked_in_the_editors_columns(
    project, start, kind, encoding, start_column
):
    project(FILES)
    before, editor = files_on_disk(), await start(kind, encoding)
    editor.type("a.frag", FRAGMENT.replace("colour = shade", "/* é😀 */ colour = shad"))
    [error] = await editor.shows("a.frag", ERROR)
    assert repr(error.range) == f"7:{start_column}-7:{start_column + 4}"
    editor.close("a.frag")
    await editor.shows("a.frag")
    assert files_on_disk() == before


async def test_variants_and_profiles_are_named_in_one_diagnostic(project, editor):
    project(FILES | {"spvguard.toml": CONFIG + "matrix = { Q = [0, 1, 2] }"})
    editor.type(
        "a.frag",
        DOUBLE.replace("    colour", "#if Q\n    colour").replace("x;\n}", "x;\n#endif\n}"),
    )
    [error] = await editor.shows("a.frag", "08740")
    assert error.message.endswith("shaderFloat64 (in Q=1, Q=2; on phone)")
    assert error.code_description.href.endswith(f"#{error.code}")


async def test_an_edit_to_one_stage_shows_in_the_next(project, editor):
    project(FILES | {"spvguard.toml": CONFIG + '[[pipeline]]\nstages = ["a.vert", "a.frag"]'})
    editor.type("a.frag")
    await editor.shows("a.frag")
    editor.type("a.vert", VERTEX.replace("out vec4 shade", "out ivec4 other; vec4 shade"))
    await editor.until(lambda: editor.client.diagnostics[editor.uri("a.frag")])
    [error] = [d for d in editor.client.diagnostics[editor.uri("a.frag")] if "07754" in d.code]
    assert repr(error.range) == "3:29-3:34"
    [note] = [n.location for n in error.related_information if n.location.uri.endswith(".vert")]
    assert repr(note.range) == "3:31-3:36"


async def test_the_order_of_opening_does_not_matter(project, editor, check):
    config = CONFIG + '[[pipeline]]\nstages = ["a.vert", "a.frag"]'
    project(FILES | {"spvguard.toml": config, "a.frag": FRAGMENT + "typo"})
    editor.type("a.frag")
    await editor.shows("a.frag", ERROR)
    editor.type("a.vert")
    assert list(await editor.diagnostics("a.vert")) == check().files["a.vert"] == []


async def test_a_header_has_the_faults_of_its_sources_once(project, editor):
    project(FILES | {f"more{n}.frag": FRAGMENT for n in range(5)})
    editor.type("draw.glsl", TOO_LARGE)
    [error] = await editor.shows("draw.glsl", "00298")
    assert "(in a.vert; on phone)" in error.message
    editor.type("a.frag")
    editor.type("draw.glsl", DRAW.replace("mat4", "mat5"))
    await editor.until(lambda: "4 more" in str(editor.client.diagnostics[editor.uri("draw.glsl")]))
    await editor.shows("draw.glsl", ERROR)
    await editor.shows("a.frag")
    editor.type("draw.glsl", DRAW)
    await editor.shows("draw.glsl")


async def test_changes_on_disk_need_no_notification(project, editor):
    project(FILES)
    editor.type("a.vert")
    await editor.shows("a.vert")
    project({"draw.glsl": TOO_LARGE})
    await editor.shows("draw.glsl", "00298")
    [pointer] = await editor.shows("a.vert", None)
    assert (pointer.range.start.line, pointer.message[-11:]) == (2, "draw.glsl:3")
    project({"spvguard.toml": "ignore = [298]\n" + CONFIG})
    await editor.shows("draw.glsl")
    await editor.shows("a.vert")


@needs_links
async def test_unsaved_text_follows_a_link(project, editor):
    project({"one.spvasm": GOOD, "two.spvasm": GOOD})
    os.symlink("one.spvasm", "link.spvasm")
    editor.type("one.spvasm")
    editor.type("link.spvasm", BAD)
    await editor.shows("link.spvasm", "arithmetic-result")
    editor.close("link.spvasm")
    await editor.hover("one.spvasm", "OpReturn")
    editor.type("one.spvasm", BAD)
    await editor.shows("one.spvasm", "arithmetic-result")
    os.remove("link.spvasm")
    os.symlink("two.spvasm", "link.spvasm")
    editor.type("link.spvasm", GOOD)
    await editor.shows("link.spvasm")
    await editor.shows("one.spvasm", "arithmetic-result")


async def test_what_is_checked_follows_the_config(project, editor):
    project({"m.spvasm": GOOD, "draw.glsl": DRAW, "mark.frag": "\ufeff" + FRAGMENT})
    editor.type("m.spvasm", BAD)
    [error] = await editor.shows("m.spvasm", "arithmetic-result")
    assert error.range.start.line == 10
    editor.type("mark.frag")
    await editor.until(lambda: editor.client.diagnostics.get(editor.uri("mark.frag")))
    editor.type("new/a.geom", "#version 450\nvoid main() { typo; }")
    await editor.shows("new/a.geom", ERROR)
    editor.type("spvguard.toml", CONFIG)
    await editor.shows("new/a.geom", "unguarded-source")
    editor.type("spvguard.toml", 'exclude = ["new/"]\n' + CONFIG)
    await editor.shows("new/a.geom")


async def test_faults_of_the_config_are_on_their_lines(project, editor):
    project(FILES | {"a.frag": DOUBLE, "spvguard.toml": "profiles = 1"})
    editor.type("a.frag")
    editor.type("a.vert")
    await editor.shows("spvguard.toml", None)
    for right, wrong, line in [
        ('"1.1"', "1.1.", 4),
        ('["phone"]', '["phon"]', 1),
        ("multiview", "multivew", 6),
        ("api-version", "api", 4),
        ('"*.frag"]', '"*.frag"]\ncompiler = "gcc"\nbad = 1\nworse = 2', 12),
    ]:
        editor.type("spvguard.toml", CONFIG.replace(right, wrong))
        await editor.hover("a.frag", "main")
        [fault] = await editor.shows("spvguard.toml", None)
        assert fault.range.start.line == line, fault.message
    editor.type("spvguard.toml", CONFIG)
    await editor.shows("spvguard.toml")
    await editor.shows("a.frag", "08740")
    assert len(editor.messages) == 1 and "profiles" in editor.messages[0]


@needs_shell
async def test_a_compiler_that_is_missing_and_then_hangs(project, start, tmp_path_factory):
    project(FILES)
    programs, real = tmp_path_factory.mktemp("programs"), shutil.which("glslc")
    editor = await start(env=os.environ | {"PATH": str(programs), "VULKAN_SDK": ""})
    for name in ("a.frag", "a.vert", "a.frag"):
        editor.type(name)
        await editor.hover(name, "main")
    [message] = editor.messages
    assert "needs glslc" in message

    hang, started = programs / "hang", programs / "started"
    script = f"[ -e {hang} ] && echo $$ >> {started} && exec {shutil.which('sleep')} 600\n"
    (programs / "new").write_text(f'#!/bin/sh\n{script}exec {real} "$@"\n')
    (programs / "new").chmod(0o755)
    editor.type("a.frag", DOUBLE)
    (programs / "new").rename(programs / "glslc")
    await editor.shows("a.frag", "08740")

    hang.touch()
    editor.type("a.frag", DOUBLE + "// More.")
    await editor.until(lambda: started.exists() and started.read_text())
    hang.unlink()
    editor.type("a.frag", FRAGMENT)
    await editor.shows("a.frag")
    for process in started.read_text().split():
        with pytest.raises(ProcessLookupError):
            os.kill(int(process), 0)


async def test_diagnostics_come_under_the_editors_own_uri(project, editor):
    """VS Code writes a drive as `c%3A`, and escapes other characters than Python does."""
    project({"é #1.spvasm": BAD})
    plain = editor.uri("é #1.spvasm")
    drive, colon, rest = plain.removeprefix("file:///").partition(":")
    escaped = f"file:///{drive.lower()}%3A{rest}" if colon else plain
    editor.uri = lambda name: escaped.replace(".spvasm", "%2Espvasm")
    editor.type("é #1.spvasm")
    await editor.shows("é #1.spvasm", "arithmetic-result")


async def test_the_extra_is_named_if_it_is_missing(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    code, _, error = cli("server")
    assert code == 2 and "[server]" in error
