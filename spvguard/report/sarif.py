"""SARIF 2.1.0, with what GitHub code scanning needs beyond the schema."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from typing import Any, Final
from urllib.parse import quote

from spvguard.engine.catalog import all_rules
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import Diagnostic, Related
from spvguard.report import text
from spvguard.runs.results import FileReport, Report
from spvguard.storage import paths
from spvguard.version import __version__

_SCHEMA: Final = "https://json.schemastore.org/sarif-2.1.0.json"
_LONGEST_DESCRIPTION: Final = 1024

Json = dict[str, Any]


def render(report: Report) -> str:
    known = {rule.id: rule for rule in reversed(all_rules())}
    known |= {rule.vuid: rule for rule in all_rules() if rule.vuid}
    names = sorted({each.name for file in report.files for each in file.diagnostics})
    driver = {
        "name": "spvguard",
        "version": __version__,
        "rules": [_rule(name, known[name]) for name in names],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": report.exit_code < 2}],
        "results": [result for file in report.files for result in _results(file)],
    }
    document = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return text.safe_json(json.dumps(document, indent=1)) + "\n"


def _rule(name: str, rule: Rule) -> Json:
    return {
        "id": name,
        "name": rule.id,
        "shortDescription": {"text": rule.explanation[:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": f"{rule.explanation} {rule.topic.why}"[:_LONGEST_DESCRIPTION]},
        "help": {"text": rule.fix},
        "helpUri": rule.link,
    }


def _results(file: FileReport) -> list[Json]:
    results = []
    seen: Counter[str] = Counter()
    for each in file.diagnostics:
        # Positions and ids change with every compile, so the fingerprint leaves them out.
        seen[each.name] += 1
        fingerprint = hashlib.sha256(ascii((file.path, each.name)).encode()).hexdigest()[:16]
        help = f". Help: {text.printable(each.help)}" if each.help else ""
        results.append(
            {
                "ruleId": each.name,
                "level": each.severity,
                "message": _message(text.message(file, each) + help),
                "locations": [_location(file, file.path, each)],
                "relatedLocations": [
                    {
                        "id": n,
                        "message": _message(note.message),
                        **_location(file, note.path or file.path, note),
                    }
                    for n, note in enumerate(each.related)
                ],
                "partialFingerprints": {
                    "primaryLocationLineHash": f"{fingerprint}:{seen[each.name]}"
                },
            }
        )
    return results


def _message(message: str) -> Json:
    """Brackets would make a link of a name."""
    return {"text": text.printable(message).replace("](", "\\](")}


def _location(file: FileReport, path: str, where: Diagnostic | Related) -> Json:
    # GitHub shows no result without a line, so a binary is said to have one.
    region = {"startLine": where.line or 1}
    if where.source and text.source_file(file, where.source):
        path, line, column = text.source_place(file, where.source)
        region = {"startLine": line, "startColumn": column}
    elif isinstance(where, Diagnostic) and where.column:
        region["startColumn"] = where.column
    elif isinstance(where, Diagnostic) and where.byte_offset is not None:
        region |= {"byteOffset": where.byte_offset, "byteLength": 4}
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(file, path)}, "region": region}}


def _uri(file: FileReport, name: str) -> str:
    """From the project's root, with links resolved."""
    path = paths.absolute(name).resolve()
    if file.root and path.is_relative_to(file.root.resolve()):
        return quote(os.fsencode(path.relative_to(file.root.resolve()).as_posix()))
    return path.as_uri()
