project('example', meson_version: '>=0.60')

glslc = find_program('glslc', native: true)
spvguard = find_program('spvguard', native: true)
compile = [glslc, '--target-env=vulkan1.1', '@INPUT@', '-o', '@OUTPUT@']

custom_target(input: 'shaders/lit.vert', output: 'lit.vert.spv', command: compile, build_by_default: true)
foreach bands : ['1', '4', '16']
  foreach fog : ['0', '1']
    custom_target(
      input: 'shaders/lit.frag',
      output: f'lit_@bands@_@fog@.frag.spv',
      command: [compile, '-DBANDS=' + bands, '-DFOG=' + fog],
      build_by_default: true,
    )
  endforeach
endforeach

custom_target(
  output: 'sources-in-sync',
  command: [spvguard, 'sync', '--check', '--config-from', meson.project_source_root(), meson.project_build_root()],
  build_always_stale: true,
  build_by_default: true,
)
