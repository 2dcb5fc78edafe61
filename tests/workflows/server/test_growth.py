"""Typing leaves nothing behind, in memory or in the cache."""

import gc
import json
import os
import sys
from pathlib import Path

import pytest

from spvguard.analysis.positions.declarations import declarations_in
from spvguard.inputs.sources.entry_points import has_entry_point
from spvguard.runs.work.tidying import RUNS_PER_TIDYING, tidy_memory
from spvguard.validation import memory
from tests.samples import BAD
from tests.workflows.server.editor import Editor

#: A server whose hover tells how many blocks of memory it had after each tidying.
COUNTING_SERVER = """
import sys
from lsprotocol import types
from spvguard.commands.main import main
from spvguard.report.editor.session import EditorSession
from spvguard.workflows.server import worker

counts, tidy = [], worker.tidy_memory
# Python's own cache of attribute names is bounded, but takes thousands of edits to fill.
clear = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache
worker.tidy_memory = lambda: (tidy(), clear(), counts.append(sys.getallocatedblocks()))
EditorSession.hover = lambda *_: types.Hover(types.MarkupContent("plaintext", str(counts)))
sys.exit(main(sys.argv[1:]))
"""


def cached_results():
    return sum(path.is_file() for path in Path(os.environ["SPVGUARD_CACHE_DIR"]).rglob("*"))


async def type_constants(editor, numbers):
    for number in numbers:
        editor.type("m.spvasm", BAD.replace("%uint 1", f"%uint {number}"))
        answer = await editor.hover("m.spvasm", "OpReturn")
    return answer


@pytest.mark.asyncio
async def test_edits_leave_no_memory_behind(project, start):
    project({"m.spvasm": BAD})
    editor = await start(program=[sys.executable, "-c", COUNTING_SERVER])
    counts = json.loads(await type_constants(editor, range(9 * RUNS_PER_TIDYING)))
    # The least of some counts leaves out the message that another thread was handling.
    early, late = min(counts[1:4]), min(counts[5:8])
    assert late - early < 2 * 4 * RUNS_PER_TIDYING, counts


@pytest.mark.asyncio
async def test_edits_do_not_pile_up_in_the_cache(project):
    project({"m.spvasm": BAD})
    editor = await Editor.start()
    try:
        await type_constants(editor, range(2 * RUNS_PER_TIDYING + 10))
        assert cached_results() < 3 * RUNS_PER_TIDYING
    finally:
        await editor.stop()
    # The check and the hover of the text as it was opened, and of the last one.
    assert cached_results() == 4


def test_tidying_lets_go_of_old_texts():
    text = " ".join(["float4 tidied() : SV_Target {", "return 0; }"])
    data = text.encode()
    before = sys.getrefcount(text), sys.getrefcount(data)
    assert has_entry_point(data) and declarations_in(text)
    tidy_memory()
    assert (sys.getrefcount(text), sys.getrefcount(data)) == before


def test_checks_do_not_keep_the_collector_from_older_garbage():
    class Cycle:
        pass

    for _ in range(200):
        with memory.collector_paused():
            cycle = Cycle()
            cycle.itself = cycle
            memory.done_with(lambda: None)
    assert sum(type(found) is Cycle for found in gc.get_objects()) < 100
