"""Invariants of all output, whatever the input."""

import json
from xml.etree import ElementTree

from spvguard import report
from spvguard.runs.results import Report


def check_report(outcome: Report) -> None:
    rendered = {format: report.render(outcome, format) for format in report.FORMATS}
    check_text("".join(rendered.values()))
    json.loads(rendered["json"])
    json.loads(rendered["sarif"])
    ElementTree.fromstring(rendered["junit"])


def check_text(output: str) -> None:
    assert b"\x1b" not in output.encode(), "an escape code would reach the terminal"
