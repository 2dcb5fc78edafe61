from pathlib import Path

import pytest

from tests.manual import blocks
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID
from tests.workflows.build.builds import ALLOW_OFFSET, SCONS_START, SCons


@pytest.fixture
def build(project):
    return SCons()


def test_flags_apply_and_a_change_of_them_checks_again(build):
    [call] = blocks("builds", "python", "SPVGUARDFLAGS")
    files = {"prebuilt/m.spv": OFFSET, "prebuilt/spvguard.toml": ""}
    for flags, complaint in [("--ignore=10213", ""), ("", OFFSET_VUID), ("--nope", "'--nope'")]:
        script = SCONS_START + call.replace('"--error-on-warning"', f'"{flags}"')
        build.change(files | {"SConstruct": script})
        done = build.build()
        assert (done.returncode != 0, complaint in done.stdout) == (bool(complaint), True)
        assert "Traceback" not in done.stdout


@pytest.mark.parametrize("duplicate", [False, True])
def test_a_committed_module_is_found_from_a_variant_folder(build, duplicate):
    script = f"VariantDir('out', 'src', duplicate={duplicate})\nenv.SpvGuard('out/m.spv')"
    build.change({"SConstruct": SCONS_START + script, "src/m.spv": OFFSET})
    assert OFFSET_VUID in build.build().stdout
    build.change({"src/spvguard.toml": ALLOW_OFFSET})
    assert build.build().returncode == 0
    build.build("--clean")
    assert build.stamps() == set()


def test_odd_names_stay_names(build, monkeypatch):
    # The check prints to SCons' own stream, which on Windows has the ANSI code page.
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    names = ["a #1 $x/é.spv", "-x.spv", "@y.spv", "`touch hit`;$(touch hit).spv"]
    script = f"env.SpvGuard([Dir('.').File(name) for name in {names!a}])"
    build.change({"SConstruct": SCONS_START + script} | dict.fromkeys(names, BAD))
    shown = build.build("--keep-going").stdout
    assert [name for name in names if f"{name}:1:1: error" not in shown] == []
    build.change(dict.fromkeys(names, GOOD))
    assert (build.build().returncode, len(build.stamps())) == (0, len(names) + 1)
    assert list(Path().rglob("hit")) == []


def test_each_stamp_holds_back_only_its_own_dependents(build):
    script = """
for name, stamp in zip("ab", env.SpvGuard(["a.spv", "b.spv"]), strict=True):
    Depends(env.Command(name, [], Touch("$TARGET")), stamp)
"""
    build.change({"SConstruct": SCONS_START + script, "a.spv": OFFSET, "b.spv": GOOD})
    build.change({"spvguard.toml": ALLOW_OFFSET})
    assert "Checking a.spv" in build.build("a").stdout
    build.change({"spvguard.toml": ""})
    assert [build.build(name).returncode for name in "aba"] == [2, 0, 2]


def test_a_generated_config_is_made_before_the_check(build):
    script = "env.SpvGuard('a/m.spv')\n"
    script += "env.Command('a/spvguard.toml', 'template', Copy('$TARGET', '$SOURCE'))"
    build.change({"SConstruct": SCONS_START + script, "a/m.spv": OFFSET})
    build.follow(
        [
            ("the config is made first", {"template": ALLOW_OFFSET}, True),
            ("and made again", {"template": ""}, OFFSET_VUID),
        ]
    )


def test_a_folder_that_would_hold_its_own_stamp_is_refused(build):
    build.change({"SConstruct": SCONS_START + "env.SpvGuard(Dir('.'))"})
    assert "name its files or subfolders" in build.build().stdout


def test_the_cache_of_scans_hides_no_new_config(build):
    build.change({"SConstruct": SCONS_START + "env.SpvGuard('a/m.spv')", "a/m.spv": GOOD})
    assert build.build("--implicit-cache").returncode == 0
    build.change({"a/spvguard.toml": 'target-env = "opencl2.2"'})
    assert "m.spv:" in build.build("--implicit-cache").stdout
