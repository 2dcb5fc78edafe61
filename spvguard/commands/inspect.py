"""`spvguard inspect`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from spvguard.commands import arguments, output, path_lists
from spvguard.config.project import Job, Project
from spvguard.model.errors import SetupError
from spvguard.model.reflection import ModuleRecord
from spvguard.report.inspection import render
from spvguard.report.text import safe_json
from spvguard.runs.discovery import discover, folders_among
from spvguard.storage import paths
from spvguard.workflows.build.outputs import Outputs
from spvguard.workflows.review import inspection_format
from spvguard.workflows.review.inspection import completed, load_records


def prepare(argv: list[str]) -> list[str]:
    """Git puts no `--` before the name, which may start with a dash or an @."""
    is_from_git = argv[-2:-1] == ["--textconv"] and os.path.lexists(argv[-1])
    return [*argv[:-1], "--", argv[-1]] if is_from_git else argv


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_paths(parser)
    add = parser.add_argument
    add("--format", type=str.lower, choices=["text", "json"], default="text", help="default: text")
    add("--output", metavar="FILE", help="write here instead of to standard output")
    add("--layouts", action="store_true", help="print an archive's pipeline layouts as TOML")
    add("--textconv", action="store_true", help="for git: read no config; accept broken modules")
    arguments.add_running(parser)
    arguments.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    outputs = Outputs(report=args.output)
    outputs.begin(arguments.named_inputs(args))
    overrides = arguments.overrides(args)
    project = Project(overrides._replace(isolated=True) if args.textconv else overrides)
    given = path_lists.expand(args.paths or ["."], project.snapshot)
    jobs = discover(project, given)
    if args.layouts:
        return _print_layouts(args, project, jobs, outputs)
    with output.progress_bar() as progress:
        scheduler = arguments.scheduler(args, progress)
        records = completed(
            [record for _, record in load_records(project, jobs, scheduler)], scheduler
        )
    if args.format == "json":
        text = safe_json(inspection_format.as_json(_saved(project, given, records)))
    else:
        shown = [record for record in records if record.inspection or args.textconv]
        text = render(shown, with_paths=len(given) > 1 or bool(folders_among(project, given)))
    if args.output:
        outputs.refuse_inputs(project.snapshot.dependencies)
        outputs.write_report(text)
    elif args.textconv:
        output.write_for_programs(text)
    else:
        output.write(text)
    if args.textconv:
        return 0
    failed = [record for record in records if not record.inspection]
    for failure in failed:
        output.complain(f"{failure.label}: {failure.problem}")
    return 2 if failed else 0


def _print_layouts(
    args: argparse.Namespace, project: Project, jobs: Sequence[Job], outputs: Outputs
) -> int:
    from spvguard.workflows.captures.layout_listing import captured_layouts

    if args.format != "text":
        raise SetupError("--layouts prints TOML, so it takes no --format")
    text, problems = captured_layouts(project, jobs)
    if args.output:
        outputs.refuse_inputs(project.snapshot.dependencies)
        outputs.write_report(text)
    else:
        output.write_for_programs(text)
    for problem in problems:
        output.complain(problem)
    return 2 if problems else 0


def _saved(
    project: Project, given: Sequence[str], records: Sequence[ModuleRecord]
) -> inspection_format.SavedInspection:
    here = paths.absolute(".")
    return inspection_format.SavedInspection(
        version=inspection_format.VERSION,
        folder=Path(os.path.relpath(here, project.folder(here).root)).as_posix(),
        paths=[_portable(path) for path in given or ["."]],
        modules=[replace(record, path=_portable(record.path)) for record in records],
    )


def _portable(path: str) -> str:
    """Build systems pass absolute paths, which would tie the file to one machine."""
    return paths.display(paths.absolute(path)) if os.path.isabs(path) else Path(path).as_posix()
