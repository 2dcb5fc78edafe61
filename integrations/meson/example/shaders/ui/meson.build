modules += custom_target(input: 'blur.frag', output: 'blur.frag.spv', command: compile)
