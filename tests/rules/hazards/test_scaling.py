"""The work of the hazard checks is linear in the number of blocks, calls and variables."""

import sys
from collections import Counter

import pytest

from spvguard.validation.validator import validate
from tests.rules.hazards.compiling import ALL_HAZARDS, compiled
from tests.rules.hazards.test_shaders import FOLDER

#: Has something for every analysis to look at, and an undefined value that is reported.
STEP = """
if (data[{n}] > 0.0) {{ sum += tile[(ID + {n}) % 64]; index += {n}; }}
barrier();
tile[ID] = sum + float(lists[index].items[count >> (index & 3)]);
barrier();
"""
START = "float sum; uint index = mode;"


def blocks(size):
    steps = "".join(STEP.format(n=n) for n in range(size))
    return f"void main() {{ {START} {steps} }}"


def early_returns(size):
    steps = "".join(f"if (count == {n}) return; {STEP.format(n=n)}" for n in range(size))
    return f"void main() {{ {START} {steps} }}"


def loops(size):
    loop = "for (uint i = 0; i < 4; i++) {{ tile[i] += sum; barrier(); index += i; }}"
    steps = "".join((loop + STEP).format(n=n) for n in range(size))
    return f"void main() {{ {START} {steps} }}"


def calls(size):
    signature = "void f{}(inout float sum, uint index)"
    functions = [
        f"{signature.format(n)} {{ {STEP.format(n=n)} f{n - 1}(sum, index); }}\n"
        for n in range(1, size + 1)
    ]
    main = f"void main() {{ {START} f{size}(sum, index); }}"
    return f"{signature.format(0)} {{}}\n{''.join(functions)}{main}"


def variables(size):
    first = "".join(f"float v{n}; if (data[{n}] > 0.0) v{n} = {n}.0;\n" for n in range(size))
    then = "".join(f"data[{n}] = v{n} * 2.0;\n" for n in range(size))
    return f"void main() {{ {first} {then} }}"


def lines_run(module):
    """The lines executed in each function. Unlike a time, this is deterministic."""
    counts = Counter()

    def count(frame, event, argument):
        counts[frame.f_code] += 1
        return count

    def enter(frame, event, argument):
        is_ours = any(package in frame.f_code.co_filename for package in ("dataflow", "hazards"))
        return count if is_ours else None

    previous = sys.gettrace()
    sys.settrace(enter)
    try:
        found = validate(module, ALL_HAZARDS)
    finally:
        sys.settrace(previous)
    assert "read-uninitialized" in {diagnostic.rule for diagnostic in found}
    return counts


@pytest.mark.parametrize("shape", [blocks, early_returns, loops, calls, variables])
def test_ten_times_the_code_takes_about_ten_times_the_work(shape, tmp_path):
    common = (FOLDER / "common.comp").read_text()
    small, large = (
        lines_run(compiled(tmp_path, "a.comp", common + shape(size))) for size in (30, 300)
    )
    assert large.total() <= 13 * small.total(), large.most_common(3)
