- id: spvguard
  name: spvguard
  description: Validate SPIR-V modules
  entry: spvguard hook
  language: python
  # The config decides which files are modules, so the hook is shown all of them, links too.
  types: []
  types_or: [file, symlink]
  # Deleting a config changes verdicts, though it gives pre-commit no file to pass.
  always_run: true
  # spvguard starts its own workers.
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
