"""Write the index of which rule files check which opcodes, decorations and so on."""

import sys

from spvguard.engine import registry
from spvguard.engine.catalog import all_rules
from tools import generated


def render() -> dict[str, str]:
    found = sorted(registry.load_all().items(), key=lambda item: (type(item[0]).__name__, item[0]))
    files: dict[object, object] = {trigger: " ".join(names) for trigger, names in found}
    ids = dict.fromkeys(rule.id for rule in all_rules())
    lines = [
        *generated.table("FILES", "dict[object, str]", files),
        *["", 'RULE_IDS: Final = """', *ids, '"""'],
    ]
    docstring = "What is known of the rules without importing them."
    return {
        "spvguard/engine/tables/index.py": generated.python_module(
            docstring, "generate_index", lines
        )
    }


if __name__ == "__main__":
    sys.exit(generated.main(__doc__, render))
