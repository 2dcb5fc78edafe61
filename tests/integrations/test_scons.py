from pathlib import Path

import pytest

from tests.integrations.builds import ALLOW_OFFSET, SCons
from tests.integrations.manual import blocks
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID

START = "from spvguard.scons import generate\nenv = Environment(tools=[generate])\n"


@pytest.fixture
def build(project):
    return SCons()


def test_flags_apply_and_a_change_of_them_checks_again(build):
    [call] = blocks("scons", "python", "SPVGUARDFLAGS")
    files = {"prebuilt/m.spv": OFFSET, "prebuilt/spvguard.toml": ""}
    for flags, complaint in [("--ignore=10213", ""), ("", OFFSET_VUID), ("--nope", "'--nope'")]:
        script = START + call.replace('"--error-on-warning"', f'"{flags}"')
        build.change(files | {"SConstruct": script})
        done = build.build()
        assert (done.returncode != 0, complaint in done.stdout) == (bool(complaint), True)
        assert "Traceback" not in done.stdout


@pytest.mark.parametrize("duplicate", [False, True])
def test_a_committed_module_is_found_from_a_variant_folder(build, duplicate):
    script = f"VariantDir('out', 'src', duplicate={duplicate})\nenv.SpvGuard('out/m.spv')"
    build.change({"SConstruct": START + script, "src/m.spv": OFFSET})
    assert OFFSET_VUID in build.build().stdout
    build.change({"src/spvguard.toml": ALLOW_OFFSET})
    assert build.build().returncode == 0
    build.build("--clean")
    assert build.stamps() == set()


def test_odd_names_stay_names(build):
    names = ["a #1 $x/é.spv", "-x.spv", "@y.spv", "`touch hit`;$(touch hit).spv"]
    script = f"env.SpvGuard([Dir('.').File(name) for name in {names!a}])"
    build.change({"SConstruct": START + script} | dict.fromkeys(names, BAD))
    shown = build.build("--keep-going").stdout
    assert [name for name in names if f"{name}:1:1: error" not in shown] == []
    build.change(dict.fromkeys(names, GOOD))
    assert (build.build().returncode, len(build.stamps())) == (0, len(names) + 1)
    assert list(Path().rglob("hit")) == []
