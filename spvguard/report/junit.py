"""JUnit XML: one test case for each module."""

from xml.etree import ElementTree

from spvguard.engine import input_rules
from spvguard.report import text
from spvguard.runs.results import FileReport, Report


def render(report: Report) -> str:
    cases = [_case(file) for file in report.files]
    totals = {
        "name": "spvguard",
        "tests": str(len(cases)),
        "failures": str(sum(case.find("failure") is not None for case in cases)),
        "errors": str(sum(case.find("error") is not None for case in cases)),
    }
    suites = ElementTree.Element("testsuites", totals)
    ElementTree.SubElement(suites, "testsuite", totals).extend(cases)
    ElementTree.indent(suites)
    body = ElementTree.tostring(suites, encoding="us-ascii").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _case(file: FileReport) -> ElementTree.Element:
    name = text.safe_line(file.path)
    case = ElementTree.Element("testcase", name=name, classname="spvguard", file=name)
    lines = "".join(text.plain(text.headline(file, diagnostic)) for diagnostic in file.diagnostics)
    if errors := file.errors:
        tag = "error" if any(error.rule in input_rules.UNCHECKED for error in errors) else "failure"
        message = text.message(file, errors[0])
        ElementTree.SubElement(case, tag, message=message, type=errors[0].name).text = lines
    elif lines:
        ElementTree.SubElement(case, "system-out").text = lines
    return case
