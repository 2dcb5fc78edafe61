cmake_minimum_required(VERSION 3.21)
project(host_structs CXX)

find_program(SPVGUARD spvguard REQUIRED)
set(header "${CMAKE_CURRENT_BINARY_DIR}/shader_structs.h")
add_custom_command(
    OUTPUT "${header}.stamp"
    BYPRODUCTS "${header}"
    COMMAND "${SPVGUARD}" header "${CMAKE_CURRENT_SOURCE_DIR}/cull.comp"
            --output "${header}" --stamp "${header}.stamp" --depfile "${header}.d"
    DEPENDS cull.comp
    DEPFILE "${header}.d"
    VERBATIM
)
add_executable(game main.cpp "${header}.stamp")
target_include_directories(game PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
