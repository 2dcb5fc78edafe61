import pytest

from spvguard.workflows.hook.hook_caller import passes_names


@pytest.mark.parametrize(
    ("hooks", "expected"),
    [
        ("[{id: spvguard, pass_filenames: false}]", False),
        ("[{pass_filenames: no, id: shaders, entry: spvguard hook}]", False),
        ("[{id: spvguard}] # pass_filenames: false", True),
        ("[{id: spvguard}, {pass_filenames: false, id: other}]", True),
        ("[pass_filenames", True),
    ],
)
def test_pass_filenames_counts_only_in_our_own_entry(project, monkeypatch, hooks, expected):
    monkeypatch.setenv("PRE_COMMIT", "1")
    project({".pre-commit-config.yaml": f"repos:\n- repo: local\n  hooks: {hooks}\n"})
    assert passes_names() == expected
