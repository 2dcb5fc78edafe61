# As a subproject, this answers find_program('spvguard'). See docs/builds.md.
project('spvguard', license: 'MIT', meson_version: '>=0.60')

provided = run_command(
  import('python').find_installation(),
  files('integrations/provide.py'),
  meson.current_build_dir() / 'venv',
  check: true,
)
spvguard = find_program(provided.stdout().strip(), native: true)
meson.override_find_program('spvguard', spvguard)
