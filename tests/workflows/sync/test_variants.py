"""No variant is lost to a counting loop, a response file, a build type or `init`'s `exclude`."""

from pathlib import Path

import pytest

from spvguard.report.sync import command_text
from tests.platforms.marks import needs_shell, not_on_windows
from tests.workflows.build.builds import succeed

LINE = "a.frag glslc vulkan1.0"
STEP = "glslc -DN=$i a.frag"


@pytest.fixture(autouse=True)
def source(shaders):
    shaders("a.frag")


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("a.sh", f"i=1; while [ $i -le 4 ]; do {STEP}; i=$((i * 2)); done"),
        ("a.sh", f"for ((i = 1; i < 5; i++)); do ((i == 3)) && continue; {STEP} || exit; done"),
        ("a.sh", f"i=4; until [ $i = 0 ]; do {STEP}; let i/=2; done"),
        ("a.sh", "for k in 0 1 2; do glslc -DN=$((1 << $k)) a.frag; done"),
        ("a.sh", f"i=1; while true; do {STEP}; ((i <<= 1)); [ $i -gt 4 ] && break; done"),
        ("a.bat", "set i=1\n:next\nglslc -DN=%i% a.frag\nset /a i*=2\nif %i% leq 4 goto next"),
        (
            "a.bat",
            "setlocal enabledelayedexpansion\n"
            'for %%k in (0 1 2) do (\nset /a "n=1<<%%k"\nglslc -DN=!n! a.frag\n)',
        ),
    ],
)
def test_a_script_that_counts(project, synced, name, script):
    project({name: script})
    assert synced(name) == [f"{LINE} N={value}" for value in (1, 2, 4)]


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("a.sh", f"for ((i = 0; i < COUNT; i++)); do {STEP}; done"),
        ("a.sh", f"i=0; while [ $i -lt 3 ]; do {STEP}; i=$(expr $i + 1); done"),
        ("a.sh", f"i=0; while more_to_do; do {STEP}; i=$((i + 1)); done"),
        (
            "a.bat",
            "set i=0\n:next\nglslc -DN=%i% a.frag\nset /a i+=1\nif %i% lss %COUNT% goto next",
        ),
    ],
)
def test_turns_that_only_a_run_can_count_are_listed(project, cli, declared, name, script):
    project({name: script})
    assert "only a run can tell the value of N=" in cli("sync", name).out
    assert declared() == [f"{LINE} N=0"]


@pytest.mark.parametrize(
    "text", ['-DA=1\r\n# why\r\n"-DB=x y" @more.rsp', "-DA=1 '-DB=x y'\n@more.rsp\n"]
)
def test_a_response_file_is_followed(project, synced, text):
    project({"make.sh": "glslc @a.rsp", "a.rsp": text, "more.rsp": "a.frag".encode("utf-16")})
    assert synced("make.sh") == [f"{LINE} A=1 'B=x y'"]


def test_so_is_one_that_ninja_has_yet_to_write(project, synced):
    rule = "rule c\n command = dxc @$out.rsp\n rspfile = $out.rsp\n"
    rule += " rspfile_content = -spirv -T ps_6_0 $in\n"
    project({"out/build.ninja": rule + "build a.spv: c ../a.hlsl\n", "a.hlsl": ""})
    assert synced("out") == ["a.hlsl dxc vulkan1.0 -T ps_6_0"]


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("a.sh", "dxc @absent.rsp"),
        ("a.sh", "dxc @loop.rsp"),
        ("a.sh", "echo $FLAGS > old.rsp; glslc @old.rsp"),
        ("a.bat", 'echo %FLAGS% >"old.rsp"\nglslc @old.rsp'),
    ],
)
def test_one_whose_text_is_not_known_is_listed(project, cli, name, script):
    project({name: script, "loop.rsp": "@loop.rsp", "old.rsp": "a.frag"})
    done = cli("sync", name)
    assert (done.code, "what the response file" in done.out) == (2, True)


@needs_shell
def test_a_recording_keeps_one_that_the_build_deletes(
    project, cli, declared, monkeypatch, tmp_path_factory
):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    cli("sync", "--", "sh", "-c", "echo -DA=1 a.frag > a.rsp; glslc @a.rsp; rm a.rsp")
    assert declared() == [f"{LINE} A=1"]


def test_a_command_is_quoted_for_the_users_shell():
    words = ["my build", "R&D/a.bat", "C:\\out", "it's"]
    assert command_text(words, for_windows=True) == '"my build" "R&D/a.bat" C:\\out "it\'s"'
    assert command_text(words[:2], for_windows=False) == "'my build' 'R&D/a.bat'"


def folder(name, *commands):
    edges = [f"build {number}: c\n line = {line}\n" for number, line in enumerate(commands)]
    return {
        f"{name}/CMakeCache.txt": f"CMAKE_BUILD_TYPE:STRING={name.title()}\n",
        f"{name}/build.ninja": "rule c\n command = glslc $line ../a.frag\n" + "".join(edges),
    }


@pytest.mark.parametrize(
    ("debug", "release"),
    [(["-DD=1"], ["-O"]), (["", "-DD=1"], [""]), (["-DD=1 -o ../a.spv"], ["-o ../a.spv"])],
)
def test_each_build_type_is_compared_with_its_own_part(project, cli, synced, debug, release):
    def drifts():
        return [cli("sync", "--check", name).code for name in ("debug", "release")]

    project(folder("debug", *debug) | folder("release", *release))
    synced("debug")
    assert "give `sync` both folders" in cli("sync", "--check", "release").out
    both = synced("debug", "release")
    assert len(both) == 2 and drifts() == [0, 0]
    project(folder("debug", *(line.replace("D=1", "D=2") for line in debug)))
    assert drifts() == [1, 0]
    commands = [line.partition(" to:")[0] for line in synced("debug")]
    assert commands == [line.replace("D=1", "D=2") for line in both]
    assert drifts() == [0, 0]


def test_build_types_that_agree_leave_no_trace(project, synced):
    project(folder("debug", "-DA=1") | folder("release", "-DA=1"))
    synced("debug", "release")
    assert "configurations" not in Path("spvguard-sources.toml").read_text()
    project(folder("debug", "-DA=2"))
    assert synced("debug") == [f"{LINE} A=2"]


def test_init_takes_both_build_types(project, cli):
    project(folder("debug", "-DD=1") | folder("release", ""))
    cli("init")
    assert [cli("sync", "--check", name).code for name in ("debug", "release")] == [0, 0]


def test_a_folder_is_not_blamed_for_the_commands_of_a_script(project, cli, synced):
    project(folder("debug", "") | {"more.sh": "glslc -DM=1 a.frag"})
    assert synced("debug", "more.sh") == synced("debug") == [LINE, f"{LINE} M=1"]


def test_the_build_type_of_meson(project, cli, synced):
    command = "[find_program('glslc'), '-DT=' + get_option('buildtype'), '@INPUT@', '-o@OUTPUT@']"
    target = f"custom_target(input: 'a.frag', output: 'a.spv', command: {command})"
    project({"meson.build": f"project('game')\n{target}\n"})
    for name in ("debug", "release"):
        succeed("meson", "setup", f"--buildtype={name}", name)
    assert synced("debug", "release") == synced("release")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_sync_readmits_what_init_excluded_for_lack_of_a_command(
    project, shaders, cli, check, line_end
):
    shaders("third_party/used.frag", "third_party/unused.frag", "mine.frag")
    project({"b.frag": "#version 450\nvoid main() { int n = N; }\n"})
    cli("init")
    config = Path("spvguard.toml")
    text = config.read_text().replace("exclude = [\n", 'exclude = [\n    "/mine.frag",\n')
    config.write_bytes(text.replace("\n", line_end).encode())
    assert list(check().names) == ["a.frag"]
    project({"make.sh": "glslc -DN=1 -c b.frag mine.frag third_party/used.frag"})
    assert "b.frag is still in `exclude`" in cli("sync", "--check", "make.sh").out
    assert "b.frag was taken out of `exclude`" in cli("sync", "make.sh").out
    assert check().names == {"a.frag": [], "b.frag": [], "third_party/used.frag": []}
    assert cli("sync", "--check", "make.sh").code == 0
    assert config.read_bytes().count(line_end.encode()) == text.count("\n")


@not_on_windows("Windows has no permission bits")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_the_edited_config_keeps_its_permissions_and_other_bytes(project, cli, mode):
    start, end = "\ufeff# é\r\nexclude = [\r\n", "]  # ours\r\n"
    text = f'{start}"/a.frag",  # (until sync)\r\n{end}'
    project({"spvguard.toml": text.encode(), "make.sh": "glslc -c a.frag"})
    config = Path("spvguard.toml")
    config.chmod(mode)
    assert cli("sync", "make.sh").code == 0
    assert config.read_bytes() == (start + end).encode()
    assert config.stat().st_mode & 0o777 == mode
