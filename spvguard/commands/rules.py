"""`spvguard rules`."""

import argparse
import json

from spvguard.commands import output
from spvguard.engine.catalog import all_rules, former_vuids
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import ERROR, OFF, WARNING
from spvguard.model.errors import SetupError, nearest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="only rules with these in id, VUID or text")
    add("--topic", help="only the rules of this topic")
    add(
        "--severity",
        type=str.lower,
        choices=(ERROR, WARNING, OFF),
        help="only this default severity",
    )
    add("--format", type=str.lower, choices=("text", "json"), default="text")


def run(args: argparse.Namespace) -> int:
    topics = {rule.topic.name.lower() for rule in all_rules()}
    if args.topic and args.topic.lower() not in topics:
        raise SetupError(f"unknown topic '{args.topic}'{nearest(args.topic, topics)}")
    rows = [_row(rule) for rule in all_rules() if _is_wanted(rule, args)]
    if args.format == "json":
        output.write(json.dumps(rows, indent=1) + "\n")
    else:
        width = max((len(str(row["id"])) for row in rows), default=0)
        lines = [f"{row['id']:<{width}}  {row['severity']:<7}  {row['vuid'] or ''}" for row in rows]
        output.write("".join(line.rstrip() + "\n" for line in lines))
    return 0


def _is_wanted(rule: Rule, args: argparse.Namespace) -> bool:
    text = f"{rule.id} {rule.vuid or ''} {former_vuids(rule)} {rule.explanation}".lower()
    return (
        all(word.lower() in text for word in args.words)
        and (not args.topic or args.topic.lower() == rule.topic.name.lower())
        and args.severity in (None, rule.severity)
    )


def _row(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.id,
        "vuid": rule.vuid,
        "aliases": former_vuids(rule),
        "severity": rule.severity,
        "topic": rule.topic.name,
        "explanation": rule.explanation,
        "why": rule.topic.why,
        "fix": rule.fix,
        "link": rule.link,
    }
