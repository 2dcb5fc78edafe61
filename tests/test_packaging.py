"""Installs as a user does: into an empty environment, away from the checkout."""

import os
import shutil
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.manual import blocks
from tests.repositories import commit_all, git, git_environment
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID
from tests.workflows.build.builds import CMake, copy_repository, environment_with, run, succeed

pytestmark = pytest.mark.xdist_group("packaging")

START = "cmake_minimum_required(VERSION 3.21)\nproject(test LANGUAGES NONE)\n"
SCRIPTS = Path(sysconfig.get_path("scripts")).name


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = copy_repository(tmp_path_factory.mktemp("packaging") / "repository")
    commit_all(cwd=folder, env=environment_with(os.environ["PATH"]))
    return folder


def install(requirement, home):
    """Gives the folder of the programs."""
    succeed(sys.executable, "-m", "venv", home)
    pip = [home / SCRIPTS / "python", "-m", "pip", "install", "--no-compile"]
    succeed(*pip, requirement, env=environment_with(os.environ["PATH"]))
    return home / SCRIPTS


@pytest.fixture(scope="module")
def dist(repository):
    dist = repository.with_name("dist")
    # Asked for neither, `build` makes the sdist, and the wheel from that.
    building = [sys.executable, "-m", "build", "--outdir", dist, repository]
    succeed(*building, cwd=repository.parent, env=environment_with(os.environ["PATH"]))
    return dist


@pytest.fixture(scope="module")
def wheel(dist):
    [wheel] = dist.glob("*-none-any.whl")
    return wheel


@pytest.fixture(scope="module")
def from_wheel(repository, wheel):
    return install(wheel, repository.with_name("from wheel"))


@pytest.fixture(scope="module")
def from_git(repository):
    return install(f"git+{repository.as_uri()}", repository.with_name("from git"))


def cmake_without_path(build, env, *options):
    """Configures and builds; gives what the build says."""
    cmake, ninja = shutil.which("cmake"), shutil.which("ninja")
    succeed(cmake, *build.configuring[1:], f"-DCMAKE_MAKE_PROGRAM={ninja}", *options, env=env)
    return run(cmake, "--build", build.output, env=env).stdout


def test_the_source_archive_has_all_that_the_tests_can_read(repository, dist):
    with tarfile.open(next(dist.glob("*.tar.gz"))) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    listing = git("ls-files", "-z", cwd=repository, env=environment_with(os.environ["PATH"]))
    wanted = {name for name in listing.split("\0") if name and not name.startswith(".github/")}
    assert {"NOTICE", "fuzz/harnesses.py"} <= wanted
    assert wanted - packed == set()


def test_the_wheel_has_the_notices(wheel):
    with zipfile.ZipFile(wheel) as archive:
        notices = {name.partition(".dist-info/licenses/")[2] for name in archive.namelist()}
    assert notices >= {"LICENSE", "LICENSE-Apache-2.0", "NOTICE"}


def test_the_hook_installs_a_wheel_as_the_manual_shows(project, wheel, tmp_path_factory):
    [entry] = blocks("pre-commit", "yaml", "WHEEL_URL")
    env = git_environment(tmp_path_factory.mktemp("home"))
    env.pop("PYTHONPATH", None)
    config = entry.replace("WHEEL_URL", wheel.as_uri())
    commit_all({".pre-commit-config.yaml": config, "m.spv": BAD}, env=env)
    done = run(sys.executable, "-m", "pre_commit", "run", "--all-files", env=env)
    assert (done.returncode, "[arithmetic-result]" in done.stdout) == (1, True), done.stdout
    assert list(Path(env["PRE_COMMIT_HOME"]).rglob("spvguard-*.dist-info/licenses/NOTICE"))


@pytest.mark.parametrize("origin", ["from_wheel", "from_git"])
def test_an_installation_does_the_main_job_on_its_own(request, project, origin):
    scripts = request.getfixturevalue(origin)
    env = environment_with(scripts)
    project({"spvguard.toml": 'profiles = ["vulkan1.3"]', "good.spvasm": GOOD, "bad.spv": OFFSET})
    done = run(scripts / "spvguard", "check", env=env)
    assert (done.returncode, OFFSET_VUID in done.stdout) == (1, True)
    succeed(scripts / "spvguard", "check", "good.spvasm", env=env)
    succeed(scripts / "spvguard-val", "bad.spv", env=env)
    succeed(scripts / "spvguard", "watch", "--help", env=env)
    assert list(scripts.parent.rglob("spvguard/py.typed"))
    for tool, landmark in [("cmake", "spvguardConfig.cmake"), ("meson", "spvguard.wrap")]:
        folder = Path(succeed(scripts / "spvguard", "integration-dir", tool, env=env).strip())
        assert folder.is_relative_to(scripts.parent.resolve())
        assert (folder / landmark).is_file()


@pytest.mark.parametrize("layout", ["as installed", "as on Windows"])
def test_cmake_finds_the_package_by_path_alone(project, from_wheel, layout):
    scripts = from_wheel
    if layout == "as on Windows":
        scripts = shutil.copytree(from_wheel, Path("env/Scripts").absolute(), symlinks=True)
    build = CMake()
    lists = f"{START}find_package(spvguard 0.1 REQUIRED)\nspvguard_check(c FILES m.spv)"
    build.change({"CMakeLists.txt": lists, "m.spv": BAD})
    assert "[arithmetic-result]" in cmake_without_path(build, environment_with(scripts))


def test_fetch_content_installs_what_it_fetched(project, repository):
    [fetching] = blocks("builds", "cmake", "FetchContent")
    build = CMake()
    build.change(
        {"CMakeLists.txt": f"{START}{fetching}spvguard_check(c FILES m.spv)", "m.spv": BAD}
    )
    folders = [folder for folder in os.get_exec_path() if not shutil.which("spvguard", path=folder)]
    commit = succeed("git", "rev-parse", "HEAD", cwd=repository).strip()
    given = [f"-DSPVGUARD_URL={repository.as_uri()}", f"-DSPVGUARD_COMMIT={commit}"]
    given.append(f"-DPython3_EXECUTABLE={sys.executable}")
    assert "[arithmetic-result]" in cmake_without_path(build, environment_with(*folders), *given)
    assert (
        succeed("git", "status", "--short", "--ignored", cwd=build.output / "_deps/spvguard-src")
        == ""
    )
