"""`spvguard check`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from spvguard import report as formats
from spvguard.commands import arguments, output, path_lists
from spvguard.config.project import Job, Project
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError
from spvguard.report.closing import closing_lines
from spvguard.runs import runner
from spvguard.runs.discovery import STANDARD_INPUT, discover, folders_among
from spvguard.runs.file_queue import FileQueue
from spvguard.runs.results import Report
from spvguard.storage import evidence, paths
from spvguard.storage.working_tree import WorkingTree

if TYPE_CHECKING:
    from spvguard.workflows.build.outputs import Outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser)
    about = "also list the headers that no compilation reads, and the macros that none sets"
    parser.add_argument("--coverage", action="store_true", help=about)
    about = "check standard input as the text of this file, such as a source"
    parser.add_argument("--stdin-filename", metavar="FILE", help=about)


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    """Those that `watch` and `hook` take too."""
    arguments.add_paths(parser)
    add = parser.add_argument
    add("--format", type=str.lower, choices=formats.FORMATS, default="full", help="default: full")
    add("--output", metavar="FILE", help="write the report here instead of to standard output")
    add("--quiet", "-q", action="store_true", help="print no summary")
    add("--allow-empty", action="store_true", help="accept a folder without modules")
    add("--shard", metavar="K/N", help="check only the Kth of N stable parts")
    add("--stamp", metavar="FILE", help="a file that exists only after a pass")
    add("--depfile", metavar="FILE", help="list the files that were read, for Make or Ninja")
    add("--cmake-binary-dir", metavar="DIR", help="suit the depfile and paths to this CMake build")
    arguments.add_running(parser)
    arguments.add_settings(parser)


def after_usage_error(argv: list[str]) -> None:
    """Removes the stamp of an earlier run, although the arguments could not be parsed."""
    from spvguard.workflows.build.outputs import Outputs

    words = []
    for word in argv:
        words += word.split("=", 1) if word.startswith("--") else [word]
    for position, word in enumerate(words[:-1]):
        if word == "--stamp":
            Outputs(words[position + 1]).begin(words[:position] + words[position + 2 :])


def run(args: argparse.Namespace) -> int:
    return check_paths(args).exit_code


def check_paths(args: argparse.Namespace) -> Report:
    """Checks the paths, prints the report and writes the output files."""
    outputs = begin(args) if _writes_files(args) else None
    snapshot = WorkingTree()
    # CMake runs the check in a source folder, from which an IDE cannot resolve relative paths.
    with guarding(outputs, snapshot), paths.displayed_in_full(bool(args.cmake_binary_dir)):
        project = Project(arguments.overrides(args), snapshot)
        given = _given_paths(args, project)
        if not given and not args.allow_empty:
            cause = "the list is empty; pass --allow-empty to accept it"
            raise SetupError(f"{args.paths[0][1:]}: {cause}")
        queue = FileQueue(project, arguments.scheduler(args))
        with queue.scheduler.keeping_workers():
            # Which jobs are in a shard is known only when all have been found.
            announce = (lambda job: None) if args.shard else queue.offer
            jobs = discover(project, given, args.allow_empty, for_verdict=True, announce=announce)
            files = {job.name for job in jobs}
            walked = folders_among(project, [name for name in given if name not in files])
            report = finish(args, outputs, project, jobs, walked, queue=queue)
        if outputs:
            outputs.backdate_stamp_if_overtaken(snapshot, args.cache_dir)
        if args.coverage:
            _print_coverage(args, project, list(map(paths.absolute, given)))
    return report


def _print_coverage(args: argparse.Namespace, project: Project, given: Sequence[Path]) -> None:
    from spvguard.report.coverage import coverage_text
    from spvguard.runs.coverage.gaps import find_gaps

    text = coverage_text(find_gaps(project, given))
    output.write(text, sys.stdout if args.format == "full" else sys.stderr)


def _given_paths(args: argparse.Namespace, project: Project) -> list[str]:
    """Lays standard input over the file that it stands for. A header stands for its sources."""
    snapshot = project.snapshot
    if (name := args.stdin_filename) is None:
        return path_lists.expand(args.paths or ["."], snapshot)
    given = path_lists.expand(args.paths or [STANDARD_INPUT], snapshot)
    if STANDARD_INPUT not in given:
        raise SetupError("--stdin-filename has a meaning only with the path -")
    if name in ("", STANDARD_INPUT) or snapshot.is_folder(paths.absolute(name)):
        raise SetupError(f"--stdin-filename takes the name of a file, not '{name}'")
    snapshot.lay_over(paths.absolute(name), sys.stdin.buffer.read(LARGEST_FILE + 1))
    from spvguard.workflows.server.includers import checked_for

    return [*(path for path in given if path != STANDARD_INPUT), *checked_for(project, name)]


def _writes_files(args: argparse.Namespace) -> bool:
    return bool(args.output or args.stamp or args.depfile)


def begin(args: argparse.Namespace) -> Outputs:
    from spvguard.workflows.build.outputs import Outputs

    cmake_tree = paths.absolute(args.cmake_binary_dir) if args.cmake_binary_dir else None
    outputs = Outputs(args.stamp, args.output, args.depfile, cmake_tree)
    outputs.begin(arguments.named_inputs(args))
    return outputs


@contextmanager
def guarding(outputs: Outputs | None, snapshot: WorkingTree) -> Iterator[None]:
    """Removes the stamp if the `with` block raises."""
    try:
        yield
    except BaseException:
        if outputs:
            outputs.remove_stamp(snapshot.dependencies, is_complete=False)
        raise


def finish(
    args: argparse.Namespace,
    outputs: Outputs | None,
    project: Project,
    jobs: list[Job],
    walked: Sequence[Path] = (),
    findings: Mapping[Path, Sequence[Diagnostic]] | None = None,
    news: Callable[[Report], Report] = lambda report: report,
    queue: FileQueue | None = None,
) -> Report:
    """Checks the jobs, prints the report and writes the output files.

    `walked` are the folders that were searched for modules, and `findings` are added to those of
    the check. `news` takes out of the report what the user has already seen. `queue` has
    been offered the jobs.
    """
    if args.shard:
        from spvguard.runs.shards import parse_shard

        jobs, walked = parse_shard(args.shard).of(project, jobs), ()
    scheduler = queue.scheduler if queue else arguments.scheduler(args)
    with output.progress_bar() as scheduler.progress:
        report = runner.check(project, jobs, scheduler, walked, findings, queue)
    # Rendering reads the source files that the report quotes.
    text = formats.render(report, args.format) if args.output else ""
    writes_files = _writes_files(args)
    reads = set(project.snapshot.dependencies) if writes_files else set()
    if outputs:
        outputs.refuse_inputs(reads)
        outputs.remove_stamp(())
    unseen = news(report)
    if outputs and args.output:
        outputs.write_report(text)
    printout = _printout(args, report if args.output else unseen)
    with evidence.accounting_for(evidence.PRINTING):
        printout.show()
    if outputs:
        outputs.write_build_files(project, reads, passed=not report.exit_code)
    # A later run can repeat only what is printed, and tries again what could not be checked.
    if evidence.current and not (writes_files or report.exit_code > 1):
        project.snapshot.give_evidence()
        evidence.offer((report.exit_code, tuple(printout)))
    return report


def _printout(args: argparse.Namespace, report: Report) -> output.Printout:
    is_styled = args.format in formats.STYLED_FORMATS
    spans = formats.spans(report, args.format) if is_styled and not args.output else []
    text = "" if is_styled or args.output else formats.render(report, args.format)
    if args.format == "sarif":
        from spvguard.report.sarif import omission

        if notice := omission(report):
            report = report._replace(notices=[*report.notices, notice])
    has_findings = any(file.diagnostics or file.is_partly_checked for file in report.files)
    is_clean_build = args.stamp and not (has_findings or report.notices)
    closing = "" if args.quiet or is_clean_build else closing_lines(report)
    return output.Printout(spans, text, closing, args.format == "full")
