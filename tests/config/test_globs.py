"""`exclude` against git's own reading of the same patterns."""

import random
import subprocess
from pathlib import Path

import pytest

from tests.samples import GOOD

FILES = [
    "/".join([*folders, name])
    for folders in ([], ["t"], ["u"], ["t", "t"], ["t", "u"], ["u", "t"], ["t", "u", "t1"])
    for name in ("a.spv", "keep.spv", "t.spv")
]
PARTS = ["t", "u", "*", "**", "t*", "?", "[tu]", "[!t]", "*.spv", "keep.spv", "a.*", "t[[:digit:]]"]


def pattern(rng):
    middle = "/".join(rng.choices(PARTS, k=rng.randint(1, 3)))
    return (
        rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + middle + rng.choice(["", "", "/"])
    )


def kept_by_git(patterns):
    Path(".gitignore").write_text("\n".join(patterns), encoding="utf-8")
    command = ["git", "ls-files", "--others", "--exclude-per-directory=.gitignore", "*.spv"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


@pytest.fixture
def kept(project, check):
    project(dict.fromkeys(FILES, GOOD))
    subprocess.run(["git", "init", "-q"], check=True)

    def run(patterns):
        project({"spvguard.toml": f"exclude = {patterns}"})
        return set(check("--allow-empty").files)

    return run


def test_a_file_is_taken_back_from_the_contents_of_a_folder(kept):
    assert "t/keep.spv" in kept(["t/**", "!t/keep.spv"])
    assert "t/keep.spv" not in kept(["t/", "!t/keep.spv"])


def test_random_patterns_exclude_what_git_ignores(kept):
    rng = random.Random(1)
    for _ in range(150):
        patterns = [pattern(rng) for _ in range(rng.randint(1, 4))]
        assert kept(patterns) == kept_by_git(patterns), patterns
