"""What spvguard-sources.toml looks like, and when it is out of date."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spvguard.model.sources import Compilation
from spvguard.storage import paths
from spvguard.storage.working_tree import WorkingTree
from spvguard.workflows.sync.project_files import ProjectFiles
from spvguard.workflows.sync.reading import find_compilations
from spvguard.workflows.sync.sources_file import plan_update, sources_text

FILE = Path("spvguard-sources.toml")
LOOP = "for f in s/*.frag; do glslc $f -o out/$(basename $f .frag).spv; done\n"


def tables():
    return FILE.read_text(encoding="utf-8").partition("\n\n")[2]


def test_files_that_agree_share_a_glob_and_variants_a_matrix(project, shaders, synced):
    shaders("s/a.frag", "s/b.frag", "s/c.comp")
    variants = (
        "for q in 0 2 10; do for h in 0 1; do glslc -DQ=$q -DH=$h $1 -DK=k s/c.comp; done; done"
    )
    project({"make.sh": f"{LOOP}f() {{ {variants}; }}; f -O; f"})
    assert len(synced("make.sh")) == 14
    assert tables() == (
        '[[source]]\nfiles = ["s/**/*.frag"]\ncompiler = "glslc"\ntarget-env = "vulkan1.0"\n'
        'output = "out/{base}.spv"\n\n'
        '[[source]]\nfiles = ["s/**/*.comp"]\ncompiler = "glslc"\ntarget-env = "vulkan1.0"\n'
        'defines = { K = "k" }\nmatrix = { H = [0, 1], Q = [0, 2, 10] }\n'
        'builds = [{ args = ["-O"] }, {}]\n'
    )


def test_a_scratch_file_is_no_output(project, shaders, synced):
    shaders("a.frag", "b.vert")
    project({"make.sh": "for f in a.frag b.vert; do glslc $f -o tmp.spv; xxd tmp.spv; done"})
    assert synced("make.sh") == ["a.frag glslc vulkan1.0", "b.vert glslc vulkan1.0"]


def test_the_sources_that_the_build_lacks_are_listed(project, shaders, cli):
    shaders("a.frag", "old.frag", "older.frag")
    project({"make.sh": "glslc a.frag", "spvguard.toml": 'exclude = ["older.frag"]'})
    table = cli("sync", "make.sh").out.partition("or this table:\n\n")[2]
    assert table == '[[source]]\nfiles = ["/old.frag"]\nfallback = true\n'


def test_check_shows_the_drift_and_writes_nothing(project, shaders, cli, synced):
    shaders("s/a.frag", "s/b.vert")
    project({"make.sh": "glslc -DN=1 s/a.frag; glslc s/b.vert"})
    assert cli("sync", "--check", "make.sh").code == 1 and not FILE.exists()
    synced("make.sh")
    before = FILE.read_bytes()
    project({"make.sh": "glslc -DN=2 s/a.frag; glslc s/b.vert"})
    done = cli("sync", "--check", "make.sh")
    assert (done.code, FILE.read_bytes()) == (1, before)
    assert done.out.splitlines() == [
        "- s/a.frag: glslc vulkan1.0 -DN=1",
        "+ s/a.frag: glslc vulkan1.0 -DN=2",
        "spvguard-sources.toml is out of date; run `spvguard sync make.sh`.",
    ]


def test_a_file_that_means_the_same_is_left_alone(project, shaders, synced):
    shaders("s/a.frag", "s/b.frag")
    project({"make.sh": LOOP})
    synced("make.sh")
    FILE.write_bytes(saved := FILE.read_bytes().replace(b"\n", b"\r\n"))
    shaders("s/new.frag")
    assert len(synced("make.sh")) == 3 and FILE.read_bytes() == saved


def test_the_table_of_a_deleted_source_is_drift(project, shaders, cli, synced):
    shaders("s/a.frag", "s/b.vert")
    project({"make.sh": "glslc s/*.frag; glslc -O s/*.vert"})
    synced("make.sh")
    os.remove("s/b.vert")
    assert "- s/**/*.vert: matches no source" in cli("sync", "--check", "make.sh").out


@pytest.mark.parametrize("is_installed", [False, True])
def test_the_tables_of_a_missing_compiler_stay(
    project, shaders, synced, monkeypatch, tmp_path_factory, is_installed
):
    shaders("a.frag", "a.hlsl")
    project({"make.sh": "glslc a.frag; dxc -spirv -T ps_6_0 a.hlsl"})
    synced("make.sh")
    programs = tmp_path_factory.mktemp("programs")
    if is_installed:
        (programs / ("dxc.exe" if os.name == "nt" else "dxc")).touch(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.delenv("VULKAN_SDK", raising=False)
    project({"make.sh": "glslc -O a.frag"})
    kept = [] if is_installed else ["a.hlsl dxc vulkan1.0 -T ps_6_0"]
    assert synced("make.sh") == ["a.frag glslc vulkan1.0 -O", *kept]


def test_it_is_written_beside_the_config(project, shaders, cli, monkeypatch):
    shaders("game/s/a.frag", "other/b.frag")
    project({"game/spvguard.toml": "", "game/s/make.sh": "glslc a.frag ../../other/b.frag"})
    monkeypatch.chdir("game/s")
    assert "b.frag is outside" in cli("sync", "make.sh").out
    assert '["s/**/*.frag"]' in Path("..", FILE).read_text()


def test_a_damaged_file_is_not_replaced(project, shaders, cli):
    shaders("a.frag")
    project({"make.sh": "glslc a.frag", FILE.name: "<<<<<<< ours\n"})
    done = cli("sync", "make.sh")
    assert done.code == 2 and "merge-conflict" in done.err and FILE.read_text() == "<<<<<<< ours\n"


def test_the_search_finds_each_source_once(project, shaders, cli, git):
    shaders("a.frag", "b.vert", "vendor/c.frag")
    ninja = "rule c\n  command = glslc -O $in\nbuild a.spv: c ../../a.frag\n"
    project({".gitignore": "out/", "out/debug/build.ninja": ninja, "a.bat": "glslc a.frag"})
    project({"b.sh": "glslc b.vert", "bad.sh": "glslc '", "vendor/c.sh": "glslc c.frag"})
    with paths.based_at(top := Path.cwd()):
        found = find_compilations(ProjectFiles(WorkingTree(), top), lambda p: "vendor" in p.parts)
    assert found.inputs == [top / "out/debug", top / "b.sh"]
    assert [c.args for c in found.reading.compilations] == [("-O",), ()]
    assert [step.origin for step in found.reading.left_out] == ["bad.sh"]
    assert "try `spvguard sync out/debug b.sh vendor/c.sh`" in cli("sync").err


NAMES = ["a.frag", "s/a.frag", "s/b.frag", "s/t/[c].frag", "s/t/d.vert.glsl", "s/h.glsl", "#e.comp"]
VARIANTS = st.fixed_dictionaries(
    {
        "source": st.sampled_from(NAMES),
        "compiler": st.sampled_from(["glslc", "slangc"]),
        "stage": st.sampled_from(["", "", "compute", "vertex"]),
        "defines": st.dictionaries(st.sampled_from("AB"), st.sampled_from(["", "0", "1", "01"])),
        "args": st.sampled_from([(), ("-O",), ("-O", "-DF(x)=x")]),
        "output": st.sampled_from([None, None, "s/a.frag.spv", "o/a_0.spv", "o/a_1.spv", "1"]),
    }
)


@settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(st.lists(VARIANTS, min_size=1, max_size=12))
def test_the_tables_say_exactly_what_was_compiled(shaders, variants):
    shaders(*NAMES)
    top = Path.cwd()
    compilations = [
        Compilation(
            **v | {"source": top / v["source"], "output": v["output"] and top / v["output"]}
        )
        for v in variants
    ]
    with paths.based_at(top):
        files = ProjectFiles(WorkingTree(), top)
        files.bounds = top / "s"  # Outside a repository, git is not started.
        text = sources_text(files, compilations)
        assert text == sources_text(files, compilations[::-1])
        FILE.write_text(text, encoding="utf-8")
        update = plan_update(files, compilations, is_partial=False)
    assert not update.is_needed, text
