cmake_minimum_required(VERSION 3.21...4.0)
project(example LANGUAGES NONE)

find_package(spvguard REQUIRED)
find_program(GLSLC glslc REQUIRED)

macro(compile source module)
  add_custom_command(
    OUTPUT ${module}
    COMMAND "${GLSLC}" --target-env=vulkan1.1 ${ARGN} "${PROJECT_SOURCE_DIR}/${source}" -o ${module}
    DEPENDS ${source}
    VERBATIM)
  list(APPEND modules ${module})
endmacro()

compile(shaders/lit.vert lit.vert.spv)
foreach(bands 1 4 16)
  foreach(fog 0 1)
    compile(shaders/lit.frag lit_${bands}_${fog}.frag.spv -DBANDS=${bands} -DFOG=${fog})
  endforeach()
endforeach()

spvguard_check(check_shaders FILES ${modules} SYNC)
