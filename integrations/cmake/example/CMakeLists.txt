cmake_minimum_required(VERSION 3.21...4.0)
project(example LANGUAGES NONE)

find_package(spvguard REQUIRED)
find_program(GLSLANG glslang REQUIRED)

foreach(shader IN ITEMS shaders/scene/blur.frag shaders/ui/blur.frag)
  set(module "${CMAKE_CURRENT_BINARY_DIR}/${shader}.spv")
  cmake_path(GET module PARENT_PATH folder)
  add_custom_command(
    OUTPUT "${module}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND "${GLSLANG}" -V --quiet "${CMAKE_CURRENT_SOURCE_DIR}/${shader}" -o "${module}"
    DEPENDS "${shader}"
    VERBATIM)
  list(APPEND modules "${module}")
endforeach()

spvguard_check(check_shaders FILES ${modules})
