"""Compare the rules and the coverage page with the list of VUIDs that comes with the scorers."""

import csv
import re
import sys
from pathlib import Path

from spvguard.engine.catalog import all_rules

ROOT = Path(__file__).resolve().parent.parent


def main(listing: Path = ROOT.parent / "shared/device/vuids.tsv") -> int:
    rows = list(csv.DictReader(listing.read_text(encoding="utf-8").splitlines(), delimiter="\t"))
    listed = {row["vuid"] for row in rows}
    tagged = {row["vuid"] for row in rows if row["in_spirv_val"] == "yes"}
    page = (ROOT / "docs/vuid-coverage.md").read_text(encoding="utf-8")
    of_shaders, _ = page.split("\n## Pipelines\n")
    on_page = re.findall(r"^\| \[(VUID-\S+?)\]", of_shaders, re.MULTILINE)
    faults = {
        "tagged by spirv-val, but without a rule": tagged - {rule.vuid for rule in all_rules()},
        "missing from the page": listed - set(on_page),
        "on the page, but not in the list": set(on_page) - listed,
        "on the page twice": {vuid for vuid in on_page if on_page.count(vuid) > 1},
    }
    lines = [f"{vuid}: {fault}" for fault, vuids in faults.items() for vuid in sorted(vuids)]
    success = f"The page has all {len(listed)} VUIDs; all {len(tagged)} of spirv-val have a rule."
    print("\n".join(lines) or success)
    return int(bool(lines))


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
