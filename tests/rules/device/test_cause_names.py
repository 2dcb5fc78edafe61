import re

from spvguard.device.assumptions import check_names
from tests.rules.cases import all_cases, diagnostics_of


def test_every_device_finding_has_a_cause_without_ids_or_amounts():
    cases = [case for case in all_cases() if case.id.startswith("device/") and case.expected]
    found = [
        diagnostic for case in cases for diagnostic in diagnostics_of(case) if diagnostic.profiles
    ]
    causes = {diagnostic.cause for diagnostic in found if diagnostic.severity != "off"}
    assert len(causes) > 100
    assert [cause for cause in causes if not re.fullmatch(r"[A-Za-z]\w+(\[\w+\])?", cause)] == []


def test_every_finding_that_states_a_limit_has_a_cause_and_an_amount():
    found = [
        diagnostic for case in all_cases() if case.expected for diagnostic in diagnostics_of(case)
    ]
    over = [
        diagnostic
        for diagnostic in found
        if re.search(r"the limit is|so \S+ must be at", diagnostic.message)
    ]
    assert len({diagnostic.cause for diagnostic in over}) > 50
    assert [
        diagnostic.message for diagnostic in over if not (diagnostic.cause and diagnostic.amount)
    ] == []


def test_what_reports_offer_to_assume_can_be_assumed():
    found = [
        diagnostic for case in all_cases() if case.expected for diagnostic in diagnostics_of(case)
    ]
    causes = {diagnostic.cause for diagnostic in found if diagnostic.excerpt.can_be_assumed}
    assert len(causes) > 50
    check_names(causes)
