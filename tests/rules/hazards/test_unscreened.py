"""A screen only saves time: its analysis finds the same when it is given everything."""

import pytest

from spvguard.analysis.constants.folding import default_count
from spvguard.analysis.dataflow.index_bounds import DoubtfulIndex, doubtful_indices
from spvguard.analysis.dataflow.unset_sources import unset_sources
from spvguard.analysis.pointers import chain_steps
from spvguard.engine.context import Context
from spvguard.engine.targets import Target
from spvguard.model.options import Options
from spvguard.rules.hazards import (
    constant_operands,
    domains,
    indices,
    operand_ranges,
    uninitialized,
)
from spvguard.spirv.decoder import decode
from spvguard.spirv.enums import Op
from spvguard.spirv.environment import NEWEST_VULKAN
from tests.rules.hazards.compiling import compile_all, findings_in
from tests.rules.hazards.test_shaders import SHADERS, suffix_of


@pytest.fixture(scope="module", params=["-O0", "-O"])
def binaries(request, tmp_path_factory):
    found = {}
    for suffix in sorted({suffix_of(name) for name, _, _ in SHADERS}):
        texts = {name: text for name, text, _ in SHADERS if suffix_of(name) == suffix}
        found |= compile_all(tmp_path_factory.mktemp("shaders"), texts, request.param)
    return found


@pytest.fixture
def findings(binaries):
    """What a check reports in all shaders, on the candidates that a function selects."""

    def run(check, select):
        found = set()
        for name, binary in binaries.items():
            module = decode(binary)
            cx = Context(module, Target(NEWEST_VULKAN, Options()))
            check(cx, select(module))
            found |= {(name, finding.rule.id, finding.inst.index) for finding in cx.findings}
        assert found
        return found

    return run


def all_indices(module):
    found = [
        DoubtfulIndex(chain, index, composite)
        for chain in module.all(Op.AccessChain, Op.InBoundsAccessChain)
        for composite, index in chain_steps(chain)
        if not composite.is_struct and default_count(module, composite)
    ]
    dynamic = module.all(Op.VectorExtractDynamic, Op.VectorInsertDynamic)
    return found + [DoubtfulIndex(inst, inst.refs[-1], inst.refs[0].type) for inst in dynamic]


def all_operations(module):
    """A result that only an OpSelect takes is exempt from the rule itself."""
    return [
        (inst, domain)
        for inst in module.instructions
        if (
            domain := domains._BY_OPCODE.get(inst.opcode)
            or domains._BY_FUNCTION.get(inst.spec.name)
        )
        and {user.opcode for user in inst.users} != {Op.Select}
    ]


def test_indices(findings):
    assert findings(indices.check, doubtful_indices) == findings(indices.check, all_indices)


def test_constant_operands(findings):
    screened = findings(constant_operands.check, domains.doubtful_operations)
    assert screened == findings(constant_operands.check, all_operations)


def test_undefined_values(findings):
    unscreened = findings(uninitialized.check_suspects, lambda module: set(module.instructions))
    assert findings(uninitialized.check, unset_sources) == unscreened


def test_a_fault_is_found_after_many_guarded_indices(tmp_path):
    guarded = "".join(f"if (i >= {n} && i < {n + 8}) small[i - {n}] = 0;" for n in range(20))
    text = f"""#version 450
    layout(binding = 0) buffer Data {{ float small[8]; float large[1000]; }};
    void main() {{
        for (int i = 0; i < 64; i++) {{ {guarded} }}
        int n = 0;
        while (n <= 1000) {{ large[n] = 0; n++; }}
    }}"""
    [finding] = findings_in(tmp_path, "a.comp", text)
    assert "the index 1000 is outside" in finding.message


def test_long_loops_do_not_hide_a_fault_in_a_short_one(tmp_path):
    text = f"""#version 450
    layout(binding = 0) buffer Data {{ float small[8]; float other[16]; }};
    void main() {{
        for (int i = 0; i < 256; i++) {{ {"if (i < 8) small[i] += 1;" * 160} }}
        for (int n = 0; n <= 16; n++) other[n] = 0;
    }}"""
    [finding] = findings_in(tmp_path, "a.comp", text)
    assert "the index 16 is outside" in finding.message


def test_an_index_is_followed_through_thousands_of_operations(tmp_path):
    text = f"""#version 450
    layout(binding = 0) buffer Data {{ float small[8]; }};
    void main() {{
        int n = 0;
        {"n = n + 1;" * 3000}
        small[n] = 0;
    }}"""
    [finding] = findings_in(tmp_path, "a.comp", text)
    assert "the index 3000 is outside" in finding.message


def all_floors(module):
    return [
        (inst, position, floor)
        for inst in module.instructions
        if (floor := domains._FLOORS.get(inst.spec.name))
        for position in floor.positions
    ]


def test_operand_ranges(findings):
    screened = findings(operand_ranges.check, domains.negative_operands)
    assert screened == findings(operand_ranges.check, all_floors)


@pytest.mark.parametrize(("count", "is_searched"), [(2, True), (11, False)])
def test_no_search_starts_that_must_run_out_of_steps(count, is_searched, tmp_path):
    choices = "".join(
        f"float x{n} = -1.0; if (flags[{n}] > 0) {{ x{n} = -2.0; flags[{n}] = 0; }}"
        for n in range(count)
    )
    total = " + ".join(f"(x{n} * 0.5 - 1.5)" for n in range(count))
    text = f"""#version 450
    layout(binding = 0) buffer Data {{ int flags[16]; float result; }};
    void main() {{ {choices} result = sqrt({total}); }}"""
    module = decode(compile_all(tmp_path, {"a.comp": text}, "-O")["a.comp"])
    assert bool(domains.negative_operands(module)) == is_searched
    cx = Context(module, Target(NEWEST_VULKAN, Options()))
    operand_ranges.check(cx, all_floors(module))
    assert bool(cx.findings) == is_searched


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("for (int i = 0; ; i++) { if (i >= 8) break; small[i] = 0; }", None),
        ("for (int i = 0; ; i++) { if (i > 8) break; small[i] = 0; }", 8),
        ("for (int i = -1; ; i++) { if (i >= 8) break; small[i] = 0; }", -1),
        ("for (int i = 2; i > -2; i += -1) { if (i < 8) small[i] = 0; }", -1),
        ("for (int i = 0; ; i++) { if (i >= NINE) break; small[i] = 0; }", 8),
        ("for (int i = 0; i < 8; i++) { if (i > 1) small[i - 2] = 0; }", None),
        ("for (int i = 0; i < 8; i++) { if (i > 0) small[i - 2] = 0; }", -1),
        ("for (int i = 0; i < 8; i++) { if (i > -1) small[i - 1] = 0; }", -1),
    ],
)
def test_a_guard_settles_an_index_only_if_it_suffices(body, fault, tmp_path):
    text = f"""#version 450
    layout(constant_id = 0) const int NINE = 9;
    layout(binding = 0) buffer Data {{ float small[8]; }};
    void main() {{ {body} }}"""
    messages = [found.message.split(" is ")[0] for found in findings_in(tmp_path, "a.comp", text)]
    assert messages == ([] if fault is None else [f"the index {fault}"])
