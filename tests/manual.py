"""Lets tests run the examples of the manual."""

import re

from tests.samples import ROOT


def text_of(page):
    return (ROOT / "docs" / f"{page}.md").read_text("utf-8")


def blocks(page, language, holding=""):
    found = re.findall(rf"^```{language}\n(.*?)^```$", text_of(page), re.MULTILINE | re.DOTALL)
    return [block for block in found if holding in block]
