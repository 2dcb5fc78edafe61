"""`init` on projects that commit source."""

from pathlib import Path, PurePosixPath

import pytest
import tomli
from hypothesis import given, settings
from hypothesis import strategies as st

from spvguard.config.globs import Globs
from spvguard.workflows.init.glob_cover import GlobCover
from tests.inputs.sources.shaders import HLSL, SLANG, TINT, fragment, including
from tests.repositories import git
from tests.samples import GOOD, compile_glsl

COMPUTE = "#version 450\nlayout(local_size_x = 1) in;\nvoid main() {}\n"
VOTE = fragment("#extension GL_KHR_shader_subgroup_vote : require", "vec4(subgroupAll(true))")
HOOK = "entry: spvguard hook"


def config():
    return tomli.loads(Path("spvguard.toml").read_text("utf-8"))


@pytest.fixture
def init(cli, check):
    """Gives what `init` says, and the files that `check` then passes."""

    def run(*arguments):
        done = cli("init", *arguments)
        assert done.code == 0, done.err
        checked = check()
        assert checked.code == 0, checked.out + checked.err
        return done.out, set(checked.files)

    return run


def test_it_finds_sources_and_their_include_folders(project, init, check):
    project({"s/a.frag": including("lib/t.glsl"), "s/x/b.frag": fragment(), "inc/lib/t.glsl": TINT})
    said, checked = init()
    assert checked == {"s/a.frag", "s/x/b.frag"}
    assert "1 file that other sources include: inc/lib/t.glsl" in said
    assert HOOK in said and "stages: [pre-commit, " in said
    (table,) = config()["source"]
    assert (table["compiler"], table["include-dirs"]) == ("glslc", ["inc"])
    project({"s/new/c.comp": COMPUTE, "s/new/header.glsl": TINT})
    assert set(check().files) - checked == {"s/new/c.comp"}


def test_headers_of_one_name_go_to_their_own_sources(project, init):
    for name in "ab":
        project({f"{name}/s.frag": fragment('#include "t.h"', f"{name}()")})
        project({f"{name}/inc/t.h": TINT.replace("tint", name)})
    assert init()[1] == {"a/s.frag", "b/s.frag"}


def test_it_says_what_it_leaves_out(project, init):
    files = {
        "s/good.frag": fragment(),
        "s/template.frag": fragment(colour="COLOUR"),
        "s/needy.frag": including("sdk/t.h"),
        "s/unused.glsl": TINT,
        "s/other.slang": SLANG,
        "third_party/ui/a.frag": fragment(),
        "Program.fs": "let main args = 0\n",
        "model.mesh": b"\0\1main(",
    }
    project(files)
    said, checked = init()
    assert checked == {"s/good.frag"}
    assert "s/template.frag: line 5: 'COLOUR' : undeclared identifier" in said
    assert "for lack of a header:\n  s/needy.frag: sdk/t.h\n" in said
    assert "without an entry point: s/unused.glsl" in said
    assert "for lack of a compiler:\n  s/other.slang: slangc\n" in said
    assert "of third parties: third_party/ui/a.frag" in said
    assert "Program.fs" not in said and "model.mesh" not in said


def test_a_folder_of_headers_outside_the_project(project, init, monkeypatch):
    project({"game/a.frag": including("sdk/t.h"), "engine/sdk/t.h": TINT})
    monkeypatch.chdir("game")
    assert init("-I", "../engine")[1] == {"a.frag"}
    assert config()["source"][0]["include-dirs"] == ["../engine"]


@pytest.mark.parametrize("files", [{}, {"a.frag": "broken"}, {"a.slang": SLANG}])
def test_with_nothing_to_guard_it_offers_no_hook(project, cli, files):
    project(files)
    done = cli("init")
    assert done.code == 0 and "nothing to guard" in done.out and HOOK not in done.out


def test_without_a_compiler_the_binaries_are_still_guarded(project, init, no_compilers):
    project({"a.frag": fragment(), "b.spv": GOOD})
    said, checked = init()
    assert checked == {"b.spv"} and "a.frag: glslc or glslang" in said


def test_it_follows_the_build_script(project, init):
    script = "COMMAND glslangValidator -V --target-env vulkan1.2 ${source}"
    project({"s/a.frag": fragment(), "CMakeLists.txt": script})
    init()
    assert config()["source"][0]["compiler"] == "glslang"
    assert config()["profile"]["required"]["api-version"] == "1.2"


@pytest.mark.parametrize(
    "files",
    [
        {"a.ps.hlsl": "float4 main() : SV_Target { return 1; }", "build.bat": "dxc -spirv %1"},
        {"a.rmiss": '[shader("miss")] void main(inout float4 payload) {}'},
    ],
)
def test_hlsl_for_dxc_is_not_given_to_another_compiler(project, cli, files):
    project(files)
    assert f"for lack of a compiler:\n  {next(iter(files))}: dxc\n" in cli("init").out


def test_a_source_gets_the_compiler_that_takes_it(project, init):
    project({"a.frag": fragment(), "marked.frag": "\ufeff" + fragment()})
    assert len(init()[1]) == 2
    assert {table["compiler"] for table in config()["source"]} == {"glslc", "glslang"}


def test_the_profile_has_the_oldest_vulkan_that_will_do(project, init):
    project({"a.frag": fragment(), "vote.frag": VOTE})
    assert len(init()[1]) == 2
    assert config()["profile"]["required"]["api-version"] == "1.1"


def test_a_source_that_outgrows_the_profile_is_told_why(project, init, check):
    project({"s/a.frag": fragment()})
    init()
    project({"s/a.frag": VOTE})
    assert "raise `target-env`" in check().files["s/a.frag"][0]["help"]
    project({"spvguard.toml": Path("spvguard.toml").read_text().replace("vulkan1.0", "vulkan1.1")})
    assert 'api-version = "1.1"' in check().files["s/a.frag"][0]["help"]


def test_it_finds_entry_points(project, init):
    lit = """\
struct Out { float4 position : SV_Position; };
Out made(float3 p) { Out o; o.position = float4(p, 1); return o; }
Out VSMain(float3 p : POSITION) { return made(p); }
void PSMain(Out i, out float4 colour : SV_TARGET0) { colour = i.position; }
[numthreads(1, 1, 1)] void CSMain() {}
"""
    by_stage = "float4 main() : SV_Target { return 1; }"
    project({"lit.hlsl": lit, "two.hlsl": HLSL, "hlsl.frag": by_stage, "sum.glsl": COMPUTE})
    assert len(init()[1]) == 4
    assert {table["files"][0]: table.get("entry-points") for table in config()["source"]} == {
        "/*.frag": None,
        "/*.glsl": {"main": "compute"},
        "/*.hlsl": {"CSMain": "compute", "PSMain": "fragment", "VSMain": "vertex"},
        "/two.hlsl": {"ps": "fragment", "vs": "vertex"},
    }


def test_slang_and_its_modules(project, init, slangc):
    project({"s/a.slang": f"import lib;\n{SLANG}", "m/lib.slang": "float weight() { return 1; }"})
    assert init()[1] == {"s/a.slang"}


@pytest.mark.parametrize(
    ("binary", "output"),
    [
        ("s/a.frag.spv", "{file}.spv"),
        ("s/a.spv", "{stem}.spv"),
        ("s/spv/a.frag.spv", "{folder}/spv/{name}.spv"),
        ("assets/a.frag.spv", "assets/{name}.spv"),
    ],
)
def test_it_finds_the_committed_binary(project, init, binary, output):
    project({"s/a.frag": fragment(), binary: b""})
    compile_glsl("s/a.frag", binary)
    assert init()[1] == {"s/a.frag", binary}
    assert config()["source"][0]["output"] == output


def test_what_git_ignores_is_no_source_and_no_output(project, init):
    git("init")
    project({".gitignore": "out/\n*.spv\n", "s/a.frag": fragment(), "s/out/copy.frag": "broken"})
    compile_glsl("s/a.frag", "s/a.frag.spv")
    said, checked = init()
    assert checked == {"s/a.frag", "s/a.frag.spv"} and "copy.frag" not in said
    assert "output" not in config()["source"][0]


FOLDERS = st.lists(st.sampled_from(["a", "b", "[x]", "!é", "# "]), max_size=3)
NAMES = st.sampled_from(["m.frag", "n.frag", "*.frag", "m.glsl", "m.frag.glsl", "!.glsl"])
PATHS = st.builds(lambda folders, name: PurePosixPath(*folders, name), FOLDERS, NAMES)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.dictionaries(PATHS, st.booleans(), max_size=12))
def test_the_globs_match_the_wanted_files_and_no_others(is_wanted):
    wanted = [path for path in is_wanted if is_wanted[path]]
    endings = {"." + path.name.partition(".")[2] for path in wanted}
    top = Path.cwd()
    globs = Globs(top / "c.toml", GlobCover(is_wanted.keys() - wanted).globs(wanted, endings))
    assert {path: bool(globs.verdict((top / path).as_posix())) for path in is_wanted} == is_wanted
