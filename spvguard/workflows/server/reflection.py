"""What `inspect` knows of the name under the cursor."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.analysis.positions import declarations
from spvguard.analysis.positions.declarations import Declaration, declarations_in, without_comments
from spvguard.config.project import Job
from spvguard.inputs.sources.directives import text_of
from spvguard.inputs.sources.includes import LARGEST_SOURCE
from spvguard.model.errors import SetupError
from spvguard.model.reflection import BlockLayout, BlockMember, DescriptorBinding, Inspection
from spvguard.runs.coverage.source_reads import headers_of
from spvguard.workflows.review.inspection import completed, load_records
from spvguard.workflows.server.open_files import OpenFiles

#: A header's hover tries so many of the sources that include it.
_MOST_SOURCES: Final = 8
_INDEX: Final = r"\[[^][]*\]"
_LONGEST_EXPRESSION: Final = 300


class ReflectedName(NamedTuple):
    """A resource or a block, or the members of one."""

    #: None for push constants, a shader record or a buffer reference.
    descriptor: DescriptorBinding | None
    #: What such a block is.
    noun: str
    block: BlockLayout | None
    #: One member, or all those of a struct. Empty if the whole is meant.
    members: tuple[BlockMember, ...] = ()


def reflect(
    files: OpenFiles, path: Path, text: str, line: int, column: int
) -> dict[ReflectedName, list[str]]:
    """Each answer with the variants that give it. `line` and `column` count from 1."""
    code = "".join(without_comments(text).split("\n")[line - 1 : line])
    word = next((w for w in re.finditer(r"\w+", code) if w.start() < column <= w.end()), None)
    if word is None:
        return {}
    own = declarations_in(text)
    declared = next((d for d in own if (d.line, d.column) == (line, word.start() + 1)), None)
    expression = _expression(code[max(word.end() - _LONGEST_EXPRESSION, 0) : word.end()])
    if not declared and _is_local(expression.partition(".")[0], line, own):
        return {}
    for job in files.jobs.get(path, [])[:_MOST_SOURCES]:
        known = _declarations(files, job)
        found: dict[ReflectedName, list[str]] = {}
        for variant, inspection in _inspections(files, job):
            for whole in dict.fromkeys(_wholes(inspection)):
                if meant := _meant(whole, expression, declared, known):
                    found.setdefault(meant, []).append(variant)
        if found:
            return found
    return {}


def _expression(code: str) -> str:
    """`a.b.c` for code that ends in `a.b[i].c`. It starts with a dot after a call."""
    while (shorter := re.sub(_INDEX, "", code)) != code:
        code = shorter
    found = re.search(r"[\w.]*$", re.sub(r"\s*\.\s*", ".", code))
    return found[0] if found else ""


def _is_local(name: str, line: int, own: Sequence[Declaration]) -> bool:
    """Whether the function around this line has a variable that hides the global name."""
    functions = [d for d in own if d.kind == declarations.FUNCTION and d.line <= line]
    around = max(functions, key=lambda function: function.line, default=None)
    return around is not None and any(
        (d.owner, d.name) == (around.name, name) and around.line <= d.line <= line for d in own
    )


def _declarations(files: OpenFiles, job: Job) -> list[Declaration]:
    found = []
    for path in (job.path, *headers_of(files.snapshot, [job])):
        with suppress(SetupError):
            found += declarations_in(text_of(files.snapshot.read(path, LARGEST_SOURCE)))
    return found


def _inspections(files: OpenFiles, job: Job) -> list[tuple[str, Inspection]]:
    """Empty if the check of the job is kept from running, which has been reported."""
    with suppress(SetupError):
        pending = [record for _, record in load_records(files.project, [job], files.scheduler)]
        records = completed(pending, files.scheduler)
        return [(record.variant, record.inspection) for record in records if record.inspection]
    return []


def _wholes(inspection: Inspection) -> Iterator[ReflectedName]:
    entries = inspection.entry_points
    used = [descriptor for entry in entries for descriptor in entry.descriptors]
    for descriptor in (*used, *inspection.unused_descriptors):
        yield ReflectedName(descriptor, "", descriptor.block)
    blocks = [("push constants", entry.push_constants) for entry in entries]
    blocks += [("shader record", entry.shader_record) for entry in entries]
    blocks += [("buffer reference", block) for block in inspection.buffer_references]
    yield from (ReflectedName(None, noun, block) for noun, block in blocks if block)


def _meant(
    whole: ReflectedName, expression: str, declared: Declaration | None, known: list[Declaration]
) -> ReflectedName | None:
    block, descriptor = whole.block, whole.descriptor
    type = block.name if block else ""
    if declared and declared.owner:
        return _with_members(whole, _paths_to(declared, whole, known))
    variables = [d for d in known if d.kind == declarations.VARIABLE and not d.owner]
    instances = [descriptor.name] if descriptor else [d.name for d in variables if d.type == type]
    first, _, rest = expression.partition(".")
    if first and first in (*instances, type):
        return _with_members(whole, [rest]) if rest else whole
    # The members of a cbuffer, or of a block without an instance name, stand alone.
    is_open = whole.noun != "buffer reference" and set(instances) <= {"", type, "$Globals"}
    return _with_members(whole, [expression]) if is_open else None


def _paths_to(member: Declaration, whole: ReflectedName, known: list[Declaration]) -> list[str]:
    """The paths within the block that end in this member of a block or struct."""
    if whole.block is None:
        return []
    types = {(d.owner, d.name): d.type for d in known if d.kind == declarations.VARIABLE}
    # A structured buffer's block is an array of the type that its variable names.
    instance = whole.descriptor.name if whole.descriptor else ""
    found = []
    for path in map(_path, whole.block.members):
        owner, steps = types.get(("", instance), whole.block.name), path.split(".")
        for depth, step in enumerate(steps, 1):
            if (owner, step) == (member.owner, member.name):
                found.append(".".join(steps[:depth]))
            owner = types.get((owner, step), "")
    return found


def _with_members(whole: ReflectedName, paths: list[str]) -> ReflectedName | None:
    members = [(member, _path(member)) for member in whole.block.members] if whole.block else []
    exact = [member for member, path in members if path and path in paths]
    starts = tuple(f"{path}." for path in paths if path)
    chosen = exact or [member for member, path in members if path.startswith(starts)]
    return whole._replace(members=tuple(chosen)) if chosen else None


def _path(member: BlockMember) -> str:
    return member.name.replace("[]", "")
