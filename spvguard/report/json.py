"""The report as JSON, with every checked file."""

import json

from spvguard.runs.results import Report


def render(report: Report) -> str:
    return json.dumps(report.as_json()) + "\n"
