"""Lets tests run the examples of the manual."""

import re

from tests.samples import ROOT


def blocks(page, language, holding=""):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    return [block for block in found if holding in block]
