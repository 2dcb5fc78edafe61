"""Which loads are seen to follow a store without the value graph."""

import pytest

from spvguard.analysis.dataflow.early_loads import early_loads
from spvguard.spirv.decoder import decode
from tests.rules.hazards.compiling import compile_all

SHADER = """#version 450
layout(binding = 0) buffer Data { int a, b; float result; };
struct Pair { float first, second; };
void step(inout int n) { n++; }
void main() { int n = a, m = b; bool flag = a > b; float x; Pair p; %s }
"""
WRITTEN = [
    "if (n > 2) x = 1; result = 0; if (n > 2) result = x;",
    "if (n >= 2) x = 1; for (int i = 0; i < m; i++) if (n < 2) result = 0; else result += x;",
    "if (flag) x = 1; if (!flag) return; result = x;",
    "if (n == 1 || m == 2) x = 1; if (m == 2) result = x;",
    "if (n == 1 || n == 2) x = 1; switch (n) { case 2: result = x; }",
    "if (n > 0) { if (m > 0) x = 1; } if (m > 0 && n > 0) result = x;",
    "for (int i = 0; i < m; i++) { n++; if (n > 2) x = 1; if (n > 2) result = x; }",
    "flag = false; if (n > 2) { x = 1; flag = true; } if (flag) result = x;",
    "flag = false; if (n > 2) { x = 1; flag = true; } if (!flag) x = 2; result = x;",
    "m = 0; for (int i = 0; i < n; i++) { x = 1; m = b; } if (m != 0) result = x;",
    "p.first = 1; p.second = 2; result = p.second;",
]
DOUBTFUL = [
    "if (n > 2) x = 1; if (n > 1) result = x;",
    "if (n > 2) x = 1; if (m > 2) result = x;",
    "if (n > 2) x = 1; if (n <= 2) result = x;",
    "if (n > 2) x = 1; n++; if (n > 2) result = x;",
    "if (n++ > 2) x = 1; if (n > 2) result = x;",
    "if (n > 2) x = 1; else n = m; if (n > 2) result = x;",
    "if (n > 2) x = 1; step(n); if (n > 2) result = x;",
    "if (a > 2) x = 1; a = b; if (a > 2) result = x;",
    "if (n > 2) x = 1; for (int i = 0; i < m; i++) { if (n > 2) result = x; n++; }",
    "if (n > 2 && m > 2) x = 1; if (n > 2) result = x;",
    "if (n > 2) x = 1; if (n > 2 || m > 2) result = x;",
    "if (n == 2) x = 1; switch (n) { case 1: result = 0; case 2: result = x; }",
    "if (n == 2) x = 1; switch (n) { case 1: case 2: result = x; }",
    "flag = true; if (n > 2) { x = 1; flag = false; } if (flag) result = x;",
    "flag = false; flag = m > 0; if (n > 2) x = 1; if (flag) result = x;",
    "flag = false; if (n > 2) x = 1; if (m > 2) flag = true; if (flag) result = x;",
    "flag = false; if (n > 2) { x = 1; flag = true; } if (flag) x = 2; result = x;",
    "m = 1; if (n > 2) { x = 1; m = b; } if (m != 0) result = x;",
    "m = 0; if (n > 2) { x = 1; m = b; } if (m == 0) result = x;",
    "if (n > 2) p.first = 1; if (n > 2) result = p.second;",
    "p.first = 1; p.first = 2; result = p.second;",
    "p.first = 1; p.second += 2; result = p.first;",
    "p.first = 1; if (flag) p.second = 2; result = p.second;",
    "if (flag) { p.first = 1; p.second = 2; } result = p.second;",
]


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    names = {body: f"s{n}.comp" for n, body in enumerate(WRITTEN + DOUBTFUL)}
    texts = {name: SHADER % body for body, name in names.items()}
    found = compile_all(tmp_path_factory.mktemp("shaders"), texts)
    return {body: found[name] for body, name in names.items()}


@pytest.mark.parametrize("body", WRITTEN + DOUBTFUL)
def test_a_load_is_early_unless_each_possible_path_stores_first(body, binaries):
    assert bool(early_loads(decode(binaries[body]))) == (body in DOUBTFUL)
