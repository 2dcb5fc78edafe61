"""A project's config and its hook reach into its submodules."""

import os
from pathlib import Path

import pytest

from tests.inputs.sources.shaders import TINT, fragment, including, table
from tests.repositories import commit_all, git
from tests.samples import BAD, GOOD

GITMODULES = '[submodule "lib"]\n\tpath = ext/lib\n\turl = ../lib\n'
CONFIG = table("ext/lib/s/*.frag", 'include-dirs = ["inc"]')
BROKEN = fragment(colour="typo")


def bump(files):
    commit_all(files, cwd=Path("ext/lib").absolute())


@pytest.fixture
def superproject(project):
    bump({"s/a.frag": including("tint.h"), "m.spv": GOOD})
    commit_all({".gitmodules": GITMODULES, "spvguard.toml": CONFIG, "inc/tint.h": TINT})


@pytest.fixture
def hook(superproject, project, cli):
    def run(files=None, *names):
        project(files or {})
        git("add", "--all")
        return cli("hook", "--format", "json", *names)

    return run


def test_a_table_reaches_into_a_submodule(superproject, project, check):
    project({"ext/lib/s/a.frag": BROKEN})
    assert check().names == {"ext/lib/m.spv": [], "ext/lib/s/a.frag": ["compile-error"]}


@pytest.mark.parametrize("line", ['path="ext/lib"', "  Path = ext/lib/ # ours\r"])
def test_the_list_of_submodules_as_people_write_it(superproject, project, check, line):
    project({".gitmodules": f'[submodule "lib"]\n{line}\n'})
    assert "ext/lib/s/a.frag" in check().names


@pytest.mark.parametrize("own", ["spvguard.toml", "s/spvguard.toml"])
def test_a_submodule_with_a_config_takes_only_the_tables(superproject, project, check, own):
    project({"spvguard.toml": 'ignore = ["arithmetic-result"]\n' + CONFIG, "ext/lib/s/m.spv": BAD})
    assert check().code == 0
    project({f"ext/lib/{own}": ""})
    done = check()
    assert (done.code, done.names["ext/lib/s/a.frag"]) == (1, [])
    project({f"ext/lib/{own}": "root = true"})
    assert "ext/lib/s/a.frag" not in check().names


def test_its_own_tables_outrank_those(superproject, project, check):
    project({"ext/lib/spvguard.toml": table("s/*.frag")})
    assert "compile-error" in check().names["ext/lib/s/a.frag"]


def test_inside_a_submodule_its_superproject_does_not_count(superproject, check):
    os.chdir("ext/lib")
    assert check().names == {"m.spv": []}


def test_only_a_submodule_with_guarded_sources_has_unguarded_ones(superproject, project, check):
    project({"ext/lib/b.frag": BROKEN, "ext/lib/made.frag": BROKEN, "ext/lib/.gitignore": "made*"})
    assert {name for name, found in check().names.items() if found} == {"ext/lib/b.frag"}
    project({"spvguard.toml": table("own/*.frag")})
    assert check().names == {"ext/lib/m.spv": []}


@pytest.mark.parametrize("names", [(), ("ext/lib",)], ids=["commit", "named"])
@pytest.mark.parametrize("files", [{"m.spv": BAD}, {"s/a.frag": BROKEN}])
def test_the_hook_checks_what_a_bump_brings(hook, files, names):
    bump(files)
    done = hook({}, *names)
    assert done.code == 1 and done.names[f"ext/lib/{min(files)}"]


def test_it_judges_the_recorded_commit(hook):
    bump({"more.spv": GOOD})
    done = hook({"ext/lib/m.spv": BAD, "ext/lib/draft.spv": BAD})
    assert (done.code, "ext/lib/more.spv" in done.names) == (0, True)


def test_a_header_or_a_config_of_the_superproject_affects_it(hook):
    assert hook({"README.md": ""}).names == {}
    assert hook({"inc/tint.h": "#error\n"}).names == {"ext/lib/s/a.frag": ["compile-error"]}
    commit_all()
    done = hook({"spvguard.toml": 'target-env = "opencl2.2"'})
    assert (done.code, list(done.names)) == (1, ["ext/lib/m.spv"])


def test_an_excluded_submodule_is_left_alone(hook):
    bump({"m.spv": BAD})
    assert hook({"spvguard.toml": 'exclude = ["ext/"]'}).names == {}


def test_a_bump_of_one_that_is_not_checked_out_is_pointed_out(superproject, cli):
    os.rename("ext/lib", "elsewhere")
    os.mkdir("ext/lib")
    git("update-index", "--cacheinfo", f"160000,{'1' * 40},ext/lib")
    done = cli("hook")
    assert (done.code, "ext/lib is not checked out" in done.out + done.err) == (0, True)


@pytest.mark.parametrize("flags", [(), ("--prune",)])
def test_a_baseline_keeps_the_entries_of_an_absent_submodule(superproject, project, cli, flags):
    project({"ext/lib/s/m.spv": BAD, "own.spv": GOOD})
    cli("baseline")
    baseline = Path("spvguard-baseline.json")
    Path("ext/lib").rename("ext/away")
    Path("ext/lib").mkdir()
    project({"spvguard.toml": 'exclude = ["away/"]'})
    done = cli("check")
    assert "stale" not in done.out + done.err
    assert cli("baseline", *flags).code == 0
    assert "ext/lib/s/m.spv" in baseline.read_text()
    Path("ext/lib").rmdir()
    cli("baseline", *flags)
    assert "ext/lib/s/m.spv" not in baseline.read_text()
