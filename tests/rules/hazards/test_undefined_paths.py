"""Which branch a finding about an unwritten value blames, and in how large a shader it is found."""

import pytest

from tests.rules.hazards.compiling import findings_in

HEADER = "#version 450\nlayout(location = 0) in vec4 v;\nlayout(location = 0) out vec4 color;\n"


@pytest.mark.parametrize(
    "body",
    [
        "if (v.x > 0) /* blamed */\n gl_FragDepth = v.z;\n else if (v.y > 0) discard;",
        "if (v.y > 0) discard;\n else if (v.x > 0) /* blamed */\n gl_FragDepth = v.z;",
        "if (v.y > 0) discard;\n if (v.x > 0) return; /* blamed */\n gl_FragDepth = v.z;",
        "if (v.x > 0) { /* blamed */\n gl_FragDepth = v.z; return; }\n if (v.y > 0) discard;",
    ],
)
def test_a_branch_that_only_discards_is_not_blamed_for_unwritten_depth(body, tmp_path):
    text = f"{HEADER}void main() {{\n color = v;\n {body}\n}}"
    [finding] = findings_in(tmp_path, "a.frag", text, "-g")
    [note] = finding.related
    assert "blamed" in text.splitlines()[note.source.line - 1]


def test_a_fault_is_found_among_hundreds_of_harmless_undefined_values(tmp_path):
    calls = "".join(f"if (find({n}.0, t)) color += t;" for n in range(120))
    text = f"""{HEADER}
    bool find(float n, out float t) {{ if (v.x < n) return false; t = sin(v.y + n); return true; }}
    void main() {{
        float t, sum;
        color = v;
        {calls}
        for (int i = 0; i < v.z; i++) sum += v.w;
        color.x = sum;
    }}"""
    [finding] = findings_in(tmp_path, "a.frag", text, "-O")
    assert finding.rule == "read-uninitialized"
