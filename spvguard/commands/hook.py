"""`spvguard hook`: `check` for the files that a commit or a push can affect."""

import argparse
import os

from spvguard.commands import arguments, check
from spvguard.commands.check import add_shared_arguments as add_arguments
from spvguard.commands.check import after_usage_error
from spvguard.config.project import Project
from spvguard.runs.results import Report
from spvguard.runs.work.signals import unwinding_on_termination
from spvguard.storage import evidence
from spvguard.storage.git import Repository
from spvguard.workflows.hook.affected import affected_jobs, ignored_headers
from spvguard.workflows.hook.commit import under_review
from spvguard.workflows.hook.hook_batches import HookBatch
from spvguard.workflows.hook.submodules import absent_submodules
from spvguard.workflows.hook.walk_notes import WalkNotes

__all__ = ["add_arguments", "after_usage_error", "prepare", "run"]


def prepare(argv: list[str]) -> list[str]:
    """pre-commit puts no `--` before the names, and a name may start with a dash."""
    is_file = [word.startswith("-") and os.path.lexists(word) for word in argv]
    return [f"./{word}" if file else word for word, file in zip(argv, is_file, strict=True)]


def run(args: argparse.Namespace) -> int:
    outputs, repository = check.begin(args), Repository()
    options = sorted((name, value) for name, value in vars(args).items() if name != "paths")
    batch = HookBatch(repository, args.paths, options)
    # pre-commit may split the names over several runs. The last one writes these outputs, so it
    # must cover all the names.
    names = batch.all_names if args.output or args.stamp or args.depfile else args.paths
    with (
        unwinding_on_termination(),
        under_review(repository, names) as commit,
        check.guarding(outputs, commit.snapshot),
    ):
        project = Project(arguments.overrides(args), commit.snapshot)
        scheduler = arguments.scheduler(args)
        notes = WalkNotes()
        jobs = affected_jobs(project, commit, scheduler, notes)
        findings = None
        if any(compilation.output for job in jobs for compilation in job.compilations):
            from spvguard.workflows.hook.stale_outputs import stale_outputs

            findings = stale_outputs(project, commit, jobs, scheduler)
        notices = ignored_headers(project, commit, jobs) + absent_submodules(project, commit)

        def news(report: Report) -> Report:
            return batch.news(report._replace(notices=[*report.notices, *notices])).errors_first()

        report = check.finish(args, outputs, project, jobs, findings=findings, news=news)
        if evidence.current and evidence.current.outcome:
            _, printout = evidence.current.outcome
            found = None if jobs else notes.bystanders(project, commit)
            evidence.offer(found and (args.paths, tuple(found), printout))
        return report.exit_code
