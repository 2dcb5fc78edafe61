project('example', meson_version: '>=0.60')

fs = import('fs')
glslang = find_program('glslang', native: true)
spvguard = find_program('spvguard', native: true)

foreach shader : ['shaders/scene/blur.frag', 'shaders/ui/blur.frag']
  # Meson puts all outputs into one folder, so the name has to tell them apart.
  name = shader.replace('/', '_') + '.spv'
  module = custom_target(
    input: shader,
    output: name,
    command: [glslang, '-V', '--quiet', '@INPUT@', '-o', '@OUTPUT@'],
  )

  check = [
    'check',
    '--config-from', meson.current_source_dir() / fs.parent(shader),
    '--build-dir', meson.current_build_dir(),
  ]
  custom_target(
    input: module,
    output: name + '.stamp',
    depfile: name + '.d',
    command: [spvguard, check, '--stamp', '@OUTPUT@', '--depfile', '@DEPFILE@', '--', '@INPUT@'],
    build_by_default: true,
  )

  test(shader, spvguard, args: [check, '--', module], suite: 'shaders')
endforeach
