"""Keeps a process that checks one text after another, such as the server, from growing."""

from typing import Final

from spvguard.analysis.positions.declarations import declarations_in
from spvguard.inputs.sources import directives, entry_points
from spvguard.spirv import forms
from spvguard.validation import memory

RUNS_PER_TIDYING: Final = 50


def tidy_memory() -> None:
    """Call it between runs. The caches are sized for one large run, and fill with old texts."""
    directives.scan.cache_clear()
    declarations_in.cache_clear()
    entry_points.forget_texts()
    forms.forget_tails()
    memory.collect_everything()
