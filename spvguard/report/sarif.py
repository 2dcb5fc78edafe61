"""SARIF 2.1.0, with what GitHub code scanning needs beyond the schema."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any, Final
from urllib.parse import quote

from spvguard.engine.catalog import all_rules
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import ERROR, Diagnostic, Related
from spvguard.report import text
from spvguard.report.repository import RepositoryPaths
from spvguard.runs.results import FileReport, Report
from spvguard.version import __version__

_SCHEMA: Final = "https://json.schemastore.org/sarif-2.1.0.json"
_LONGEST_DESCRIPTION: Final = 1024
#: GitHub refuses the whole file if a run has more results, or a result more than 1,000 locations.
MOST_RESULTS: Final = 25_000
_MOST_NOTES: Final = 999

Json = dict[str, Any]


def render(report: Report) -> str:
    files, paths = _most_important(report.files), RepositoryPaths()
    known = {rule.id: rule for rule in reversed(all_rules())}
    known |= {rule.vuid: rule for rule in all_rules() if rule.vuid}
    names = sorted({diagnostic.name for file in files for diagnostic in file.diagnostics})
    driver = {
        "name": "spvguard",
        "version": __version__,
        "rules": [_rule(name, known[name]) for name in names],
    }
    invocation: Json = {"executionSuccessful": report.exit_code < 2}
    if notice := omission(report):
        invocation["toolExecutionNotifications"] = [
            {"level": "warning", "message": {"text": notice}}
        ]
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": [result for file in files for result in _results(file, paths)],
    }
    document = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return text.safe_json(json.dumps(document, indent=1)) + "\n"


def omission(report: Report) -> str:
    """A notice if the report has more findings than SARIF is to hold, else empty."""
    total = sum(len(file.diagnostics) for file in report.files)
    if total <= MOST_RESULTS:
        return ""
    return (
        f"the SARIF report holds {MOST_RESULTS:,} of {total:,} findings, as GitHub accepts no "
        "more; to get all, use --shard or --format json"
    )


def _most_important(files: list[FileReport]) -> list[FileReport]:
    """Errors go before warnings, and the first of each file before the second of any."""
    ranked = []
    for number, file in enumerate(files):
        seen: Counter[str] = Counter()
        for position, diagnostic in enumerate(file.diagnostics):
            seen[diagnostic.severity] += 1
            ranked.append(
                (diagnostic.severity != ERROR, seen[diagnostic.severity], number, position)
            )
    kept: list[list[Diagnostic]] = [[] for _ in files]
    for number, position in sorted(rank[2:] for rank in sorted(ranked)[:MOST_RESULTS]):
        kept[number].append(files[number].diagnostics[position])
    return [file._replace(diagnostics=own) for file, own in zip(files, kept, strict=True) if own]


def _rule(name: str, rule: Rule) -> Json:
    return {
        "id": name,
        "name": rule.id,
        "shortDescription": {"text": rule.explanation[:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": f"{rule.explanation} {rule.topic.why}"[:_LONGEST_DESCRIPTION]},
        "help": {"text": rule.fix},
        "helpUri": rule.link,
    }


def _results(file: FileReport, paths: RepositoryPaths) -> list[Json]:
    results = []
    module = paths.of(file, file.path).as_posix()
    seen: Counter[str] = Counter()
    for diagnostic in file.diagnostics:
        # Positions and ids change with every compile, so the fingerprint leaves them out.
        seen[diagnostic.name] += 1
        fingerprint = hashlib.sha256(ascii((module, diagnostic.name)).encode()).hexdigest()[:16]
        help = f". Help: {text.printable(diagnostic.help)}" if diagnostic.help else ""
        results.append(
            {
                "ruleId": diagnostic.name,
                "level": diagnostic.severity,
                "message": _message(text.message(file, diagnostic) + help),
                "locations": [_location(file, file.path, diagnostic, paths)],
                "relatedLocations": [
                    {
                        "id": n,
                        "message": _message(note.message),
                        **_location(file, note.path or file.path, note, paths),
                    }
                    for n, note in enumerate(diagnostic.related[:_MOST_NOTES])
                ],
                "partialFingerprints": {
                    "primaryLocationLineHash": f"{fingerprint}:{seen[diagnostic.name]}"
                },
            }
        )
    return results


def _message(message: str) -> Json:
    """Escapes brackets, which SARIF reads as a link."""
    return {"text": text.printable(message).replace("](", "\\](")}


def _location(
    file: FileReport, path: str, where: Diagnostic | Related, paths: RepositoryPaths
) -> Json:
    # GitHub shows no result without a line, so a binary gets line 1.
    region = {"startLine": where.line or 1}
    if where.source and text.source_file(file, where.source):
        path, line, column = text.source_place(file, where.source)
        region = {"startLine": line, "startColumn": column}
        region |= {"endColumn": where.source.end_column} if where.source.end_column else {}
    elif isinstance(where, Diagnostic) and where.column:
        region["startColumn"] = where.column
    elif isinstance(where, Diagnostic) and where.byte_offset is not None:
        region |= {"byteOffset": where.byte_offset, "byteLength": 4}
    uri = _uri(paths.of(file, path))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _uri(path: Path) -> str:
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
