"""The code actions of a finding: its ignore comment, and the config changes of its help."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from spvguard.analysis.positions.declarations import without_comments
from spvguard.config.project import Project
from spvguard.device.values import written
from spvguard.engine import input_rules
from spvguard.report.editor.findings import PlacedFinding, as_diagnostic
from spvguard.report.editor.places import EditorPlaces
from spvguard.workflows.server.config_edits import ConfigEdit, edit_for


def actions_for(
    finding: PlacedFinding, project: Project, places: EditorPlaces
) -> list[types.CodeAction]:
    edits = [*_config_changes(finding, project, places), *_ignore_comment(finding, places)]
    return [
        types.CodeAction(
            title,
            types.CodeActionKind.QuickFix,
            diagnostics=[as_diagnostic(finding, places)],
            edit=types.WorkspaceEdit(changes={places.uri(path): [edit]}),
        )
        for title, path, edit in edits
    ]


def _ignore_comment(
    finding: PlacedFinding, places: EditorPlaces
) -> Iterator[tuple[str, Path, types.TextEdit]]:
    first, path, index = finding.first, finding.path, finding.range.start.line
    lines = places.lines(path)
    if finding.is_in_source and _takes_comment(lines[:index]) and first.rule not in input_rules.IDS:
        indent = lines[index][: len(lines[index]) - len(lines[index].lstrip())]
        comment = f"{indent}// spvguard: ignore {first.name}{places.newline(path)}"
        start = types.Position(index, 0)
        edit = types.TextEdit(types.Range(start, start), comment)
        yield f"Ignore {first.name} on this line", path, edit


def _takes_comment(above: list[str]) -> bool:
    """Whether the next line neither continues the last of these nor starts in a block comment."""
    is_continued = bool(above) and above[-1].endswith("\\")
    return not is_continued and without_comments("\n".join([*above, ";"])).endswith(";")


def _config_changes(
    finding: PlacedFinding, project: Project, places: EditorPlaces
) -> Iterator[tuple[str, Path, types.TextEdit]]:
    """A finding in a header offers the changes for the first source that has it."""
    job = finding.cases[0][0].job
    cases = [case for file, case in finding.cases if file.job.path == job.path]
    modules = list(dict.fromkeys(case.module for case in cases))
    changes = {repr(change): change for case in cases for change in case.excerpt.changes}
    for change in changes.values():
        edit = edit_for(project, job, modules, change)
        if edit and edit.after != edit.before:
            keys = " and ".join(f"{key} = {written(value)}" for key, value in change.keys.items())
            yield f"Add {keys} to {edit.table}", edit.path, _changed_lines(edit, places)


def _changed_lines(edit: ConfigEdit, places: EditorPlaces) -> types.TextEdit:
    """Replaces no more lines than it must, so that the editor keeps its cursor and marks."""
    before, after = edit.before.split("\n"), edit.after.split("\n")
    head = _equal_lines(before[:-1], after[:-1])
    tail = _equal_lines(before[head:][::-1], after[head:][::-1])
    if tail:
        end, lines = types.Position(len(before) - tail, 0), [*after[head:-tail], ""]
    else:
        end, lines = places.range(edit.path, len(before), 1, len(before[-1]) + 1).end, after[head:]
    replaced = types.Range(types.Position(head, 0), end)
    return types.TextEdit(replaced, places.newline(edit.path).join(lines))


def _equal_lines(one: list[str], other: list[str]) -> int:
    """How many lines they start with alike."""
    differences = (n for n, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(one), len(other)))
