project('example', meson_version: '>=0.60')

glslang = find_program('glslang', native: true)
spvguard = find_program('spvguard', native: true)
compile = [glslang, '-V', '--quiet', '@INPUT@', '-o', '@OUTPUT@']

modules = []
subdir('shaders/scene')
subdir('shaders/ui')

paths = []
foreach module : modules
  paths += module.full_path()
endforeach
list = configure_file(
  input: 'shaders.txt.in',
  output: 'shaders.txt',
  configuration: {'PATHS': '\n'.join(paths)},
)

check = [
  'check',
  '--config-from', meson.project_source_root(),
  '--build-dir', meson.project_build_root(),
  '--cache-dir', meson.current_build_dir() / 'spvguard-cache',
]
listed = '@' + meson.current_build_dir() / 'shaders.txt'
custom_target(
  input: [list, modules],
  output: 'shaders.stamp',
  depfile: 'shaders.d',
  command: [spvguard, check, '--stamp', '@OUTPUT@', '--depfile', '@DEPFILE@', listed],
  build_by_default: true,
)

test('shaders', spvguard, args: [check, listed], depends: modules, suite: 'shaders')
