# For FetchContent and add_subdirectory: defines spvguard_check(). See docs/builds.md.
cmake_minimum_required(VERSION 3.21...4.0)
project(spvguard LANGUAGES NONE)

# A program that the user chose is left alone; one that was provided here follows this source.
if(NOT SPVGUARD_EXECUTABLE OR SPVGUARD_EXECUTABLE STREQUAL _SPVGUARD_PROVIDED)
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python3_EXECUTABLE}" -X utf8 "${CMAKE_CURRENT_SOURCE_DIR}/integrations/provide.py"
            "${CMAKE_CURRENT_BINARY_DIR}/venv"
    OUTPUT_VARIABLE program OUTPUT_STRIP_TRAILING_WHITESPACE ENCODING UTF-8
    COMMAND_ERROR_IS_FATAL ANY)
  set(SPVGUARD_EXECUTABLE "${program}" CACHE FILEPATH "The spvguard program" FORCE)
  set(_SPVGUARD_PROVIDED "${program}" CACHE INTERNAL "")
endif()
include(integrations/cmake/spvguardConfig.cmake)
