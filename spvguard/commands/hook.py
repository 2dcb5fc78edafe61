"""`spvguard hook`: `check` for the files that a commit or a push puts in question."""

import argparse
import os

from spvguard.commands import arguments, check
from spvguard.commands.check import add_arguments, after_usage_error
from spvguard.config.project import Project
from spvguard.runs.affected import affected_jobs
from spvguard.runs.commit import under_review

__all__ = ["add_arguments", "after_usage_error", "prepare", "run"]


def prepare(argv: list[str]) -> list[str]:
    """pre-commit puts no `--` before the names, and a name may start with a dash."""
    is_file = [each.startswith("-") and os.path.lexists(each) for each in argv]
    return [f"./{each}" if file else each for each, file in zip(argv, is_file, strict=True)]


def run(args: argparse.Namespace) -> int:
    outputs = check.begin(args)
    with under_review(args.paths) as commit, check.guarding(outputs, commit.snapshot):
        project = Project(arguments.overrides(args), commit.snapshot)
        jobs = affected_jobs(project, commit)
        findings = None
        if any(job.source and job.source.output for job in jobs):
            from spvguard.runs.stale_outputs import stale_outputs

            findings = stale_outputs(project, commit, jobs, arguments.scheduler(args))
        return check.finish(args, outputs, project, jobs, findings=findings)
