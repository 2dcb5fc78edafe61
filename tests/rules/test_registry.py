import re
from collections import Counter

from spvguard.engine import registry
from spvguard.engine.input_rules import INTERNAL_ERROR, NOT_SPIRV, UNREADABLE
from spvguard.engine.rule import NEWER_VUIDS, RULES
from spvguard.engine.tables.vuids import VUIDS
from tests.rules.cases import all_cases
from tools import generate_index, generated

registry.load_all()

#: What no module can trigger; each has a test of its own elsewhere.
TESTED_ELSEWHERE = {INTERNAL_ERROR.id, NOT_SPIRV.id, UNREADABLE.id, "pipeline-stage-missing"}
TESTED_ELSEWHERE |= {"00707"}
TESTED_ELSEWHERE |= {"compile-error", "stale-module", "unguarded-source", "unlisted-entry-point"}
TESTED_ELSEWHERE |= {"unmatched-binary"}
TESTED_ELSEWHERE |= {"capture-damaged", "capture-incomplete", "capture-truncated", "layout-block"}


def test_ids_are_kebab_case():
    assert [r.id for r in RULES if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", r.id)] == []


def test_an_id_belongs_to_one_topic_and_is_declared_once_for_each_vuid():
    topics = Counter(id for id, _ in {(rule.id, rule.topic) for rule in RULES})
    declarations = Counter((rule.id, rule.vuid) for rule in RULES)
    assert [key for key, count in (topics + declarations).items() if count > 1] == []


def test_every_rule_is_explained():
    def is_explained(rule):
        return all(text.endswith(".") for text in (rule.explanation, rule.fix, rule.topic.why))

    assert [rule.id for rule in RULES if not is_explained(rule)] == []


def test_every_vuid_is_in_the_specification():
    assert {rule.vuid_number for rule in RULES} - VUIDS.keys() == {"", *NEWER_VUIDS}


def test_every_rule_is_triggered_by_a_case():
    triggered = {name for case in all_cases() for _, name in case.expected} | TESTED_ELSEWHERE
    through_a_vuid = {rule.id for rule in RULES if rule.vuid_number in triggered}
    missing = {rule.vuid_number or rule.id for rule in RULES} - triggered - through_a_vuid
    assert sorted(missing) == []


def test_the_index_is_current():
    assert generated.publish(generate_index.render(), check=True) == 0
