"""`// spvguard: ignore` comments."""

import pytest

import spvguard
from spvguard.inputs.ignore_comments import comments_in
from tests.repositories import Repository, git_environment
from tests.rules.hazards.compiling import compiled
from tests.samples import BAD

START = "#version 450\nlayout(location = 0) out vec4 color;\n"
CLAMP = "color = vec4(clamp(gl_FragCoord.x, 1.0, 0.0));"
RULE = "undefined-constant-operand"
MUTE = f"// spvguard: ignore {RULE}"
SOURCES = '[[source]]\nfiles = ["*.frag"]\n'
IDLE = "mutes no"


def shader(body):
    return f"{START}void main() {{\n{body}\n}}\n"


def said(cli, *arguments):
    done = cli("check", *arguments)
    return done.out + done.err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x; // spvguard: ignore a,b , c -- d, e", [(1, 1, ("a", "b", "c"))]),
        (
            "\ufeff\t//SPVGuard:Ignore a\r\n// why\r\n// spvguard: ignore b\r\nx;",
            [(1, 4, ("a",)), (3, 4, ("b",))],
        ),
        ("// spvguard: ignore a\nx; // other\ny;", [(1, 2, ("a",))]),
        ("// spvguard: ignore a\r\n\t\r\n// why\r\n\r\nx;", [(1, 5, ("a",))]),
        (
            "x; /* spvguard: ignore a */\n/* spvguard: ignore b */ y;",
            [(1, 1, ("a",)), (2, 2, ("b",))],
        ),
        ("/* spvguard: ignore a -- why */\n/* note */ x;\ny;", [(1, 2, ("a",))]),
        ("#line 40\nx; // spvguard: ignore -- no rule", [(40, 40, ())]),
        ('/*\n// spvguard: ignore a\n*/ f("// spvguard: ignore b"); // spvguard: ignored', []),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_what_is_read(text, expected, encoding):
    text = text.lstrip("\ufeff") if encoding == "utf-16" else text
    found = comments_in(text.encode(encoding), "a.frag")
    assert [(comment.line, comment.muted_line, comment.names) for comment in found] == expected


@pytest.mark.parametrize(
    "body",
    [f"{CLAMP} {MUTE} -- on purpose", f"{MUTE}\n{CLAMP}", f"{CLAMP} // spvguard: ignore hazards"],
)
def test_a_comment_mutes_its_line_alone_also_from_the_cache(body, project, cli):
    project({"a.frag": shader(f"{body}\n{CLAMP.replace('=', '+=')}"), "spvguard.toml": SOURCES})
    for _ in range(2):
        report = said(cli)
        assert "1 warning" in report
        assert "1 finding muted" in report
        assert IDLE not in report


def test_a_vuid_mutes_too(project, cli):
    body = "if (gl_FragCoord.x > 1.0) gl_FragDepth = 0.0; // spvguard: ignore 06685"
    project({"a.frag": shader(body)})
    assert "1 finding muted" in said(cli, "a.frag")


def test_idle_and_mistaken_comments_are_pointed_out(project, cli):
    body = f"color = vec4(1); {MUTE}\n// spvguard: ignore read-uninitialised\n// spvguard: ignore"
    project({"a.frag": shader(body)})
    report = said(cli, "a.frag")
    assert f"a.frag:4: `spvguard: ignore` mutes no {RULE}" in report
    assert "a.frag:5: `spvguard: ignore` names an unknown rule 'read-uninitialised'" in report
    assert "a.frag:6: `spvguard: ignore` names no rule" in report
    assert IDLE not in said(cli, "a.frag", "--ignore", "hazards")


def test_one_variant_or_profile_is_enough(project, cli):
    remainder = "color += (int(gl_FragCoord.x) - 2) % 8; // spvguard: ignore undefined-operand"
    config = f"""profiles = ["new", "vulkan1.2"]
    [profile.new]
    extends = ["vulkan1.2"]
    extensions = ["VK_KHR_maintenance8"]
    features = ["maintenance8"]
    {SOURCES}matrix = {{ A = [0, 1] }}"""
    body = f"color = vec4(0);\n#if A\n{CLAMP} {MUTE}\n#endif\n{remainder}"
    project({"a.frag": shader(body), "spvguard.toml": config})
    assert "3 findings muted" in said(cli)
    assert IDLE not in said(cli) + said(cli, "--profile", "new")


def test_a_header_s_comment_is_idle_only_if_no_shader_of_the_project_needs_it(project, cli):
    text = f'{START}#include "lib/f.h"\nvoid main() {{ color = vec4(1); %s }}'
    header = f"void f() {{ {CLAMP} }} {MUTE}\n"
    project(
        {"a.frag": text % "f();", "b.frag": text % "", "lib/f.h": header, "spvguard.toml": SOURCES}
    )
    assert "1 finding muted" in said(cli)
    assert IDLE not in said(cli) + said(cli, "b.frag") + said(cli, "--shard", "1/2") + said(
        cli, "--shard", "2/2"
    )
    project({"a.frag": text % ""})
    assert "lib/f.h:1: `spvguard: ignore` mutes no" in said(cli)


def test_a_binary_has_the_comments_of_its_embedded_source(project, cli, tmp_path_factory):
    module = compiled(tmp_path_factory.mktemp("build"), "a.frag", shader(f"{CLAMP} {MUTE}"), "-g")
    project({"a.spv": module})
    assert "1 finding muted" in said(cli, "a.spv")
    assert spvguard.validate(module) == []


ASSEMBLY = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "a.comp"
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%start = OpLabel
OpLine %file 2 0
%ratio = OpUDiv %uint %zero %zero
OpReturn
OpFunctionEnd
"""


@pytest.fixture
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    return Repository(folder, git_environment(folder))


def test_without_embedded_text_the_hook_follows_the_named_file(repository, cli, monkeypatch):
    config = f'error = ["{RULE}"]\nexclude = ["a.comp"]'
    repository.commit({"a.spvasm": ASSEMBLY, "a.comp": f"{MUTE}\n0 / 0;", "spvguard.toml": config})
    monkeypatch.chdir(repository.folder)
    assert "1 finding muted" in said(cli)
    repository.stage({"a.comp": "\n0 / 0;"})
    assert RULE in cli("hook").out


def test_a_blocked_commit_shows_its_errors_first(repository, cli, monkeypatch):
    repository.stage({"a.spvasm": ASSEMBLY, "z.spv": BAD})
    monkeypatch.chdir(repository.folder)
    report = cli("hook").out
    assert report.index("error:") < report.index("warning:")


def test_a_warning_that_holds_on_every_device_names_no_profile(project, cli):
    project({"a.spvasm": ASSEMBLY})
    assert f"(in a.spvasm) [{RULE}]" in said(cli, "a.spvasm", "--profile", "vulkan1.2")
