"""Keeps the text of every diagnostic that the rule cases produce, so that review sees the wording.

The snapshot of `core/atomics.spvasm` is `core/snapshots/atomics.txt`. It has a section for each
case that has findings. After changing a message or a case, write the snapshots anew and read
the diff:

    python -m tests.rules.snapshots [CASE_FILE_OR_FOLDER...]
"""

import re
import sys
from functools import cache
from pathlib import Path

from spvguard.engine import registry
from tests.rules.cases import FOLDER, all_cases, diagnostics_of

HOW_TO_UPDATE = "if the change is intended, run: python -m tests.rules.snapshots {}"


def snapshot_path(case_file):
    return case_file.parent / "snapshots" / f"{case_file.stem}.txt"


def render(diagnostics):
    lines = []
    for diagnostic in diagnostics:
        tag = f"{diagnostic.rule} {diagnostic.vuid[-5:]}" if diagnostic.vuid else diagnostic.rule
        lines.append(
            f"{diagnostic.line or '-'}: {diagnostic.severity}[{tag}]: {diagnostic.message}"
        )
        lines += [f"    note {note.line or '-'}: {note.message}" for note in diagnostic.related]
        if diagnostic.help:
            lines.append(f"    help: {diagnostic.help}")
    return "".join(f"{line}\n" for line in lines)


@cache
def recorded(path):
    """The text of each section of a snapshot, by the id of its case."""
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    _, *parts = re.split(r"^## (.*)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def update(roots):
    def is_chosen(path):
        return any(path.is_relative_to(root) for root in roots)

    sections = {path: [] for path in FOLDER.rglob("snapshots/*.txt") if is_chosen(path)}
    for case in all_cases():
        if is_chosen(case.path):
            of_file = sections.setdefault(snapshot_path(case.path), [])
            if text := render(diagnostics_of(case)):
                of_file.append(f"## {case.id}\n{text}")
    for path, texts in sections.items():
        if texts:
            path.parent.mkdir(exist_ok=True)
            path.write_text("".join(texts), encoding="utf-8", newline="\n")
        else:
            path.unlink(missing_ok=True)


if __name__ == "__main__":
    registry.load_all()
    update([Path(argument).resolve(strict=True) for argument in sys.argv[1:]] or [FOLDER])
