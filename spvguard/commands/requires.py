"""`spvguard requires`."""

from __future__ import annotations

import argparse
import re
import sys

from spvguard.commands import arguments, output, path_lists
from spvguard.config.project import Project
from spvguard.engine.input_rules import NEWER_SPIRV
from spvguard.model.errors import SetupError
from spvguard.reflection.requirements.least_device import least_device
from spvguard.report.requirements import FORMATS, reason_text
from spvguard.report.text import counted
from spvguard.runs.discovery import discover
from spvguard.workflows.build.outputs import Outputs
from spvguard.workflows.requires.survey import Survey


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_paths(parser)
    add = parser.add_argument
    add("--format", type=str.lower, choices=FORMATS, default="text", help="default: text")
    add("--name", default="required", help="of the profile that is printed (default: required)")
    add("--output", metavar="FILE", help="write here instead of to standard output")
    arguments.add_running(parser)
    arguments.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", args.name):
        raise SetupError(f"--name takes letters, digits, _ and -, not '{args.name}'")
    outputs = Outputs(report=args.output)
    outputs.begin(arguments.named_inputs(args))
    project = Project(arguments.overrides(args))
    jobs = discover(project, path_lists.expand(args.paths or ["."], project.snapshot))
    with output.progress_bar() as progress:
        survey = Survey.of(project, jobs, arguments.scheduler(args, progress))
    if not (survey.modules or survey.invalid):
        raise SetupError("none of these modules is for Vulkan, so none needs a Vulkan device")
    text = FORMATS[args.format](least_device(args.name, survey.demands))
    if args.output:
        outputs.refuse_inputs(project.snapshot.dependencies)
        outputs.write_report(text)
    else:
        output.write(text)
    if survey.not_vulkan:
        left_out = counted(len(survey.not_vulkan), "module")
        output.write(f"spvguard: left out as not for Vulkan: {left_out}\n", sys.stderr)
    for name, reason in survey.newer.items():
        if name not in survey.invalid:
            output.write(f"spvguard: may need more: {reason_text(reason)}\n", sys.stderr)
    for reason in survey.invalid.values():
        verdict = "needs not known" if reason.rule == NEWER_SPIRV.id else "invalid on any device"
        output.complain(f"{verdict}: {reason_text(reason)}")
    return int(bool(survey.invalid))
