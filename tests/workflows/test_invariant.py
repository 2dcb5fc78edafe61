"""After any change, the hook, watcher, editor, Make and a saved run agree with a fresh check."""

import asyncio
import json
import os
import random
import shlex
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from tests.platforms.marks import needs_links, needs_make
from tests.repositories import Repository, commit_all, git_environment
from tests.runs.pipelines.shaders import fragment, vertex
from tests.samples import BAD, MENDED, OFFSET, SPVGUARD, binary, compile_glsl
from tests.workflows.build.builds import ALLOW_OFFSET, run
from tests.workflows.recalling import let_files_settle, spvguard
from tests.workflows.server.editor import Editor

STEPS = 25
PATIENCE_SECONDS = 60
PIPELINE = '[[pipeline]]\nstages = ["vert/{name}.spv", "frag/{name}.spv"]'
SOURCES = '[[source]]\nfiles = ["g/*.comp"]\ninclude-dirs = ["link", "more"]'
SOURCE = b"#version 450\n#include <n.glsl>\nvoid main() { int n = N; }\n"
COMMAND = shlex.join(SPVGUARD)


def profile(name, version, *parents):
    fields = {"api-version": version, "capabilities": [], "profiles": parents}
    return json.dumps({"capabilities": {}, "profiles": {name: fields}}).encode()


def baseline(*paths):
    errors = [{"path": path, "rule": "arithmetic-result", "count": 1} for path in paths]
    return json.dumps({"version": 1, "errors": errors}).encode()


MODULES = [binary(MENDED), binary(BAD), binary(OFFSET)]
CONFIGS = [
    text.encode()
    for text in ("", ALLOW_OFFSET, 'exclude = ["b/", "n.spv"]', 'ignore = ["arithmetic-result"]')
]
#: The names that can stand in for one another, and what they may hold.
ROLES = [
    (["m.spv", "a/m.spv", "a/n.spv", "a/b/m.spv", "c/n.spv", "store/module"], MODULES),
    (
        ["a/t.spvasm", "a/b/t.spvasm", "store/text"],
        [text.encode() for text in (MENDED, BAD, OFFSET)],
    ),
    (["a/spvguard.toml", "a/b/spvguard.toml", "c/spvguard.toml", "store/config"], CONFIGS),
    (["vert/p.spv", "vert/q.spv", "store/vertex"], [binary(vertex(n)) for n in (0, 1)]),
    (["frag/p.spv", "frag/q.spv", "store/fragment"], [binary(fragment(n)) for n in (0, 1)]),
    (
        ["spvguard.toml", "store/top"],
        [f"{head}\n{PIPELINE}\n{SOURCES}".encode() for head in ("", 'profiles = ["d/child.json"]')],
    ),
    (
        ["d/child.json", "store/child"],
        [profile("C", version, "P") for version in ("1.1.0", "1.3.0")],
    ),
    (["d/parent.json", "store/parent"], [profile("P", "1.1.0")]),
    (
        ["spvguard-baseline.json", "store/baseline"],
        [baseline(), baseline("m.spv", "a/m.spv"), baseline("a/n.spv", "c/n.spv")],
    ),
    (["g/s.comp", "store/source"], [SOURCE, SOURCE.replace(b"N;", b";")]),
    (["more/n.glsl", "one/n.glsl", "two/n.glsl"], [b"#define N 1\n", b"\n"]),
]


def put(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).unlink(missing_ok=True)
    Path(name).write_bytes(content)


def edit_unnoticeably(name, content):
    """In place and with the old mtime. Spaces keep the size of a text that would shrink."""
    old = os.stat(name)
    is_text = not content.startswith(MODULES[0][:4])
    Path(name).write_bytes(content.ljust(old.st_size) if is_text else content)
    os.utime(name, ns=(old.st_atime_ns, old.st_mtime_ns))


def change(rng):
    """Makes one change at random, and says what it was."""
    names, contents = rng.choices(ROLES, weights=[5, 3, 4, 2, 2, 1, 1, 1, 1, 1, 3])[0]
    name, other = rng.sample(names, 2)
    action = rng.choice(["edit", "sly edit", "replace", "delete", "rename", "link", "move folder"])
    if name.endswith(".glsl") and rng.random() < 0.4:
        Path("link").unlink(missing_ok=True)
        os.symlink(os.path.dirname(name), "link")
        return "link folder", name
    if action == "edit" and os.path.exists(name):
        Path(name).write_bytes(rng.choice(contents))
    elif action == "sly edit" and os.path.exists(name):
        edit_unnoticeably(name, rng.choice(contents))
    elif action == "delete" and os.path.lexists(name):
        os.unlink(name)
    elif action == "rename" and os.path.isfile(name) and not os.path.islink(name):
        Path(other).parent.mkdir(parents=True, exist_ok=True)
        os.replace(name, other)
    elif action == "link" and os.path.isfile(other) and not os.path.islink(other):
        put(name, b"")
        os.unlink(name)
        os.symlink(os.path.relpath(other, os.path.dirname(name) or "."), name)
    elif action == "move folder" and os.path.isdir("a") != os.path.isdir("e"):
        os.rename(*(("a", "e") if os.path.isdir("a") else ("e", "a")))
    else:
        action = "replace"
        put(name, rng.choice(contents))
    return action, name, other


def verdicts(report):
    """The errors by file; None if the run gave no report."""
    if not report:
        return None
    return {
        file["path"]: sorted(diagnostic["rule"] for diagnostic in file["diagnostics"])
        for file in json.loads(report)["files"]
    }


class Hook:
    def __init__(self, home):
        self.repository = Repository(Path.cwd(), git_environment(home))
        self.report, self.code = home / "hook.json", home / "hook.code"
        script = Path(".git/hooks/pre-commit")
        names = "$(git diff --cached --name-only --no-renames --diff-filter=d)"
        command = f"{COMMAND} hook --format json {names} > {self.report}; echo $? > {self.code}"
        script.write_text(f"#!/bin/sh\n{command}\n")
        script.chmod(0o755)

    def commit(self):
        # Git compares ctimes to the second, so it would miss a sly edit.
        self.repository.git("read-tree", "--empty")
        assert self.repository.commit({}, "--allow-empty").returncode == 0
        return int(self.code.read_text()), verdicts(self.report.read_text())


class Make:
    def __init__(self, home):
        self.folder = home / "build"
        self.folder.mkdir()
        check = f"{COMMAND} check --allow-empty {Path.cwd()} --stamp stamp --depfile stamp.d"
        (self.folder / "Makefile").write_text(f"stamp:\n\t{check}\n-include stamp.d\n")

    def passes(self):
        return run("make", cwd=self.folder).returncode == 0

    def forget(self):
        """Make goes by mtimes alone."""
        (self.folder / "stamp").unlink(missing_ok=True)

    def is_idle(self):
        return run("make", "-q", cwd=self.folder).returncode == 0


class Watcher:
    def __init__(self, home):
        self.report, self.stamp = home / "watch.json", home / "watch.stamp"
        files = ["--format", "json", "--output", self.report, "--stamp", self.stamp]
        # What it prints must not mix with what is captured of a fresh check.
        with open(home / "watch.log", "w") as log:
            command = [*SPVGUARD, "watch", "--allow-empty", "-q", *files]
            self.process = subprocess.Popen(command, stderr=log)

    def comes_to(self, passes, expected):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(FileNotFoundError):
                found = verdicts(self.report.read_text())
                if self.stamp.exists() == passes and expected in (None, found):
                    return True
            time.sleep(0.02)
        return False


class SavedCheck:
    def __init__(self):
        self.recalled = 0

    def runs(self):
        """The first meets the record from before a change, and the second that of the first."""
        let_files_settle()
        runs = [spvguard("check", "--format", "json", "--allow-empty") for _ in range(2)]
        self.recalled += runs[1].is_recalled
        return [done.result for done in runs]


class Server:
    """Has every source and assembly file open, as an editor that reloads what changes on disk."""

    def __init__(self):
        self.loop = asyncio.new_event_loop()
        self.editor = self.loop.run_until_complete(Editor.start())

    def stop(self):
        self.loop.run_until_complete(self.editor.stop())
        self.loop.close()

    def comes_to(self, report):
        self.loop.run_until_complete(self._compare(json.loads(report)["files"] if report else None))

    async def _compare(self, files):
        editor, shown = self.editor, self.editor.client.diagnostics
        if files is None:
            return
        # A binary cannot be open, but its assembly is judged by the same configs.
        files = [file for file in files if not file["path"].endswith(".spv")]
        texts = {
            file["path"]: Path(file["path"]).read_text()
            for file in files
            if file["status"] == "checked"
        }
        for name in editor.texts.keys() - texts.keys():
            editor.close(name)
        for name, text in texts.items() - editor.texts.items():
            editor.type(name, text)
        expected = {
            (os.path.realpath((found["source"] or file)["path"]), found["vuid"] or found["rule"])
            for file in files
            for found in file["diagnostics"]
            if file["path"] in texts
        }

        def codes():
            found = ((uri, d.code) for uri in shown for d in shown[uri] if d.code)
            return {(os.path.realpath(to_fs_path(uri)), code) for uri, code in found}

        await editor.until(
            lambda: codes() == expected and all(editor.uri(n) in shown for n in texts)
        )


class Gates:
    def __init__(self, home, check):
        self.hook, self.make, self.watcher = Hook(home), Make(home), Watcher(home)
        self.check, self.saved = check, SavedCheck()
        self.server = Server()
        self.before = {}

    def agree(self, history, stale=(), make_can_tell=True):
        """Commits, and gives the fresh check. Only the hook can know of the `stale` sources."""
        fresh = self.check("--no-cache", "--allow-empty")
        before, now = self.before, verdicts(fresh.out)
        assert self.saved.runs() == [tuple(fresh)] * 2, history
        assert self.watcher.comes_to(fresh.code == 0, now), history
        if not make_can_tell:
            self.make.forget()
        self.server.comes_to(fresh.out)
        assert self.make.passes() == (fresh.code == 0), history
        assert self.make.is_idle() == (fresh.code == 0), history

        code, judged = self.hook.commit()
        if now is None:
            assert code == 2 or before is None, history
        else:
            # A partner that a change has mended need not be in the report.
            changed = {n for n in now if now[n] and before is not None and now[n] != before.get(n)}
            expected = {name: now[name] for name in changed | judged.keys()}
            assert judged == expected | {name: ["stale-module"] for name in stale}, history
            assert bool(code) == any(judged.values()), history
        self.before = now
        # This leaves a record of the files that no check reads, which the next commit meets.
        Path("notes.txt").write_text(str(history))
        assert self.hook.commit() == (0, {}) or now is None, history
        return fresh


@pytest.fixture
def start_gates(project, check, tmp_path_factory):
    started = []

    def start():
        started.append(Gates(tmp_path_factory.mktemp("gates"), check))
        return started[-1]

    yield start
    for gates in started:
        gates.watcher.process.kill()
        gates.watcher.process.wait()
        gates.server.stop()


@needs_links
@pytest.mark.parametrize("seed", [1, 2])
def test_the_gates_agree_with_a_fresh_check(start_gates, seed):
    for names, contents in ROLES:
        for name in names:
            put(name, contents[0])
    gates, rng, history = start_gates(), random.Random(seed), []
    is_sly = False
    for _ in range(STEPS):
        fresh = gates.agree(history, make_can_tell=not is_sly)
        history.append(change(rng))
        is_sly = history[-1][0] == "sly edit"
        # One error that stays would keep Make from ever having a stamp to get wrong.
        while fresh.code and rng.random() < 0.8:
            names, contents = rng.choice(ROLES)
            for name in names:
                put(name, contents[0])
            history.append(("reset", names))
    assert gates.saved.recalled > STEPS // 3


@needs_make
def test_the_gates_see_an_edit_that_keeps_the_size_and_the_mtime(start_gates):
    assert len(MODULES[0]) == len(MODULES[1])
    put("m.spv", MODULES[0])
    gates = start_gates()
    assert gates.agree("the start").code == 0
    edit_unnoticeably("m.spv", MODULES[1])
    assert gates.agree("the edit", make_can_tell=False).code == 1


def kernel(header):
    head = f"#version 450\n#extension GL_GOOGLE_include_directive : require\n{header}\n"
    return head + "layout(binding = 0) buffer B { int n; };\nvoid main() { n = N; }\n"


ONE, TWO, BROKEN = "#define N 1\n", "#define N 2\n", "#error broken\n"
BODY = "void main() {}\n"
WITH_BODY = '#version 450\n#include "body.glsl"\n'
SOURCE_PROJECT = {
    "spvguard.toml": """
        [[source]]
        files = ["g/*.comp"]
        builds = [{ include-dirs = ["low"] }, { include-dirs = ["high"] }]
        [[source]]
        files = ["built/*.comp"]
        include-dirs = ["lib"]
        output = "{file}.spv"
    """,
    "g/varied.comp": kernel("#include <n.h>"),
    "low/n.h": ONE,
    "high/n.h": TWO,
    "g/whole.comp": WITH_BODY,
    "g/body.glsl": BODY,
    "built/own.comp": kernel(ONE),
    "built/shared.comp": kernel("#include <n.h>"),
}
#: Each step has the files to write or delete, the failing sources, and those with stale binaries.
STORIES = {
    "variants": [
        ({"high/n.h": BROKEN}, ["g/varied.comp"], []),
        ({"high/n.h": ONE}, [], []),
        ({"high/n.h": None}, ["g/varied.comp"], []),
    ],
    "uncovered sources": [
        ({"new/a.geom": TWO}, [], []),
        ({"new/a.geom": kernel(ONE)}, ["new/a.geom"], []),
        ({"new/a.geom": None}, [], []),
        ({"g/whole.comp": kernel(ONE)}, ["g/body.glsl"], []),
        ({"g/whole.comp": WITH_BODY}, [], []),
        ({"g/whole.comp": None}, ["g/body.glsl"], []),
    ],
    "stale binaries": [
        ({"built/own.comp": kernel(ONE + "// A remark.")}, [], []),
        ({"built/own.comp": kernel(TWO)}, [], ["built/own.comp"]),
    ],
    "submodules": [
        ({"lib/n.h": TWO}, [], ["built/shared.comp"]),
        ({"lib/n.h": BROKEN}, ["built/shared.comp"], []),
    ],
}


@needs_make
@pytest.mark.parametrize("story", STORIES)
def test_the_gates_agree_about_sources(project, start_gates, story):
    project(SOURCE_PROJECT)
    commit_all({"n.h": ONE}, cwd="lib")
    for name in ("built/own.comp", "built/shared.comp"):
        compile_glsl(name, f"{name}.spv", "-Ilib")
    gates = start_gates()
    assert gates.agree("the start").code == 0
    for files, failing, stale in STORIES[story]:
        for name, text in files.items():
            if text is None:
                os.remove(name)
            else:
                put(name, text.encode())
            if name.startswith("lib/"):
                commit_all(cwd="lib")
        fresh = gates.agree(files, stale)
        assert [name for name, rules in fresh.names.items() if rules] == failing
