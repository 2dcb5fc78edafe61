"""`spvguard explain`."""

import argparse
import textwrap

from spvguard.commands import output
from spvguard.engine.catalog import all_rules, former_vuids, rule_key
from spvguard.engine.rule import VULKAN_SPEC, Rule
from spvguard.engine.tables.vuids import VUIDS
from spvguard.rules.hazards.examples import example_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", metavar="RULE", help="an id, a VUID or a VUID's number")


def run(args: argparse.Namespace) -> int:
    key = rule_key(args.rule)
    by_id = [rule for rule in all_rules() if rule.id == key]
    by_vuid = [rule for rule in all_rules() if rule.vuid_number == key]
    if by_id:
        output.write(_page(by_id[0]) + _cases(by_id[1:]))
    elif by_vuid:
        output.write("\n".join(map(_page, by_vuid)))
    else:
        output.write(
            f"{VUIDS[key]} has no rule of its own in spvguard.\n\n{VULKAN_SPEC}#{VUIDS[key]}\n"
        )
    return 0


def _page(rule: Rule) -> str:
    title = f"{rule.id} ({', '.join(filter(None, [rule.vuid, rule.severity]))})"
    paragraphs = [rule.explanation, f"Why: {rule.topic.why}", f"Fix: {rule.fix}"]
    if former := former_vuids(rule):
        paragraphs.append(f"Formerly: {', '.join(former)}")
    wrapped = [textwrap.fill(paragraph, 88, break_on_hyphens=False) for paragraph in paragraphs]
    return "\n\n".join([title, *wrapped, *_example(rule), f"Specification: {rule.link}"]) + "\n"


def _example(rule: Rule) -> list[str]:
    example = example_for(rule.id)
    if example is None:
        return []
    parts = {
        f"Example, in a .{example.stage} file that declares:": example.declarations,
        "Bad:": example.bad,
        "Good:": example.good,
    }
    return [f"{title}\n{textwrap.indent(code, '    ')}" for title, code in parts.items()]


def _cases(rules: list[Rule]) -> str:
    lines = "".join(f"  {rule.vuid}\n" for rule in rules)
    return f"\nIn Vulkan it is also reported as:\n{lines}" if rules else ""
