"""The report as JSON, with every checked file."""

import json

from spvguard.report.text import safe_json
from spvguard.runs.results import Report


def render(report: Report) -> str:
    return safe_json(json.dumps(report.as_json())) + "\n"
