repos:
  - repo: local
    hooks:
      - id: spvguard
        name: spvguard
        entry: spvguard hook
        language: system
        types: []
        types_or: [file, symlink]
        always_run: true
        require_serial: true
        stages: [pre-commit, pre-merge-commit, pre-push, manual]
