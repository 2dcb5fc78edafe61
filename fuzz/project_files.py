"""Harnesses for project files other than modules. Each also uses what it has parsed."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from fuzz import project_seeds
from fuzz.memory_tree import TOP, MemoryTree
from fuzz.reports import check_report, check_text
from spvguard.config.config_file import CONFIG_NAME
from spvguard.config.overrides import Overrides
from spvguard.config.project import BASELINE_NAME, Project
from spvguard.inputs.compilers.choice import COMPILERS
from spvguard.inputs.sources.includes import SourceTree
from spvguard.model.errors import SetupError
from spvguard.reflection.comparison.sides import compare_sides
from spvguard.report import comparison, inspection
from spvguard.runs import runner
from spvguard.runs.baselines import baseline_entries, baseline_format
from spvguard.runs.discovery import discover
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import paths, text
from spvguard.storage.snapshot import ReadError
from spvguard.workflows.review import inspection_format


def use_config(data: bytes) -> None:
    with suppress(SetupError):
        _check(project_seeds.project() | {CONFIG_NAME: data})


def use_baseline(data: bytes) -> None:
    try:
        entries, generated = baseline_format.parse(text.decode(data))
    except SetupError:
        return
    written = baseline_format.text_of(entries, generated)
    assert baseline_format.parse(written) == (entries, generated), "writing it back would change it"
    recorded, _ = baseline_format.parse(project_seeds.baselines()[0].decode())
    found = sum(recorded.values(), Counter())
    for allowed in entries.values():
        baseline_entries.pruned(found, allowed)
    _check(project_seeds.faulty_project() | {BASELINE_NAME: data})


@paths.based_at(TOP)
def _check(files: Mapping[str, bytes]) -> None:
    project = Project(Overrides(), MemoryTree(files))
    # Check only binaries, so that fuzzed options never reach a compiler.
    jobs = [job for job in discover(project, [str(TOP)]) if job.path.suffix == ".spv"]
    check_report(runner.check(project, jobs, Scheduler(1), [TOP]))


def use_inspection(data: bytes) -> None:
    try:
        saved = inspection_format.parse(text.decode(data))
    except SetupError:
        return
    check_text(inspection.render(saved.modules, with_paths=True))
    # The seeds have one path each, so this is mostly the one that the mutant came from.
    paths = {module.path for module in saved.modules}
    parents = [record for record in project_seeds.records() if record.path in paths]
    for old, new in ((saved.modules, parents), (parents, saved.modules), ([], saved.modules)):
        found = compare_sides(old, new, 0, list)
        rendered = {name: render(found) for name, render in comparison.FORMATS.items()}
        check_text("".join(rendered.values()))
        json.loads(rendered["json"])


def read_messages(data: bytes) -> None:
    for compiler in COMPILERS.values():
        for message in compiler.errors(data.decode(errors="replace")):
            assert 0 not in (message.line, message.column), "reports count from 1"


def follow_includes(data: bytes) -> None:
    """The input is both the source and one of its headers."""
    files = dict.fromkeys(["a.frag", "lib/a.h"], data) | {"lib/b.h": b"", "lib/c.slang": b""}
    with suppress(ReadError):
        tree = SourceTree(MemoryTree(files), TOP / "a.frag", [TOP / "lib"], [])
        assert set(tree.files) <= {TOP / name for name in files}
