project('host-structs', 'cpp', default_options: ['cpp_std=c++11'])

header = custom_target(
  'shader_structs',
  input: 'cull.comp',
  output: 'shader_structs.h',
  depfile: 'shader_structs.h.d',
  command: [
    find_program('spvguard'), 'header', '@INPUT@', '--output', '@OUTPUT@', '--depfile', '@DEPFILE@',
  ],
)
executable('game', 'main.cpp', header)
