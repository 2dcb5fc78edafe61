# spvguard_check(NAME FILES file... [DEPENDS target...] [BEFORE target...] [CONFIG file]
#                [CONFIG_FROM dir] [TARGET_ENV env] [PROFILES profile...] [OPTIONS option...])
#
# Adds the target NAME to ALL; it fails while a SPIR-V module has errors. See docs/cmake.md.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(spvguard_FOUND FALSE)
  set(spvguard_NOT_FOUND_MESSAGE "spvguard needs CMake 3.21 or newer")
  return()
endif()
cmake_policy(VERSION 3.21...4.0)

# The program that was installed with this file comes first. It runs on the host.
find_program(SPVGUARD_EXECUTABLE spvguard
  HINTS "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/../../.."
  PATH_SUFFIXES bin Scripts NO_CMAKE_FIND_ROOT_PATH DOC "The spvguard program")
if(NOT SPVGUARD_EXECUTABLE)
  set(spvguard_FOUND FALSE)
  set(spvguard_NOT_FOUND_MESSAGE "the program spvguard is not on PATH; set SPVGUARD_EXECUTABLE")
  return()
endif()

function(spvguard_check name)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "" "CONFIG;CONFIG_FROM;TARGET_ENV" "FILES;DEPENDS;BEFORE;PROFILES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "spvguard_check(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT arg_FILES)
    message(FATAL_ERROR "spvguard_check(${name}): FILES names no module")
  endif()
  # Flattens the lists that were passed in quotes.
  foreach(key IN ITEMS FILES DEPENDS BEFORE PROFILES OPTIONS)
    string(REPLACE "\\;" ";" arg_${key} "${arg_${key}}")
  endforeach()

  get_filename_component(config_from "${arg_CONFIG_FROM}" ABSOLUTE)
  if(NOT DEFINED arg_CONFIG_FROM)
    set(config_from "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  set(options "--config-from=${config_from}" "--build-dir=${CMAKE_CURRENT_BINARY_DIR}")
  if(DEFINED arg_CONFIG)
    list(APPEND options "--config=${arg_CONFIG}")
  endif()
  if(DEFINED arg_TARGET_ENV)
    list(APPEND options "--target-env=${arg_TARGET_ENV}")
  endif()
  list(TRANSFORM arg_PROFILES PREPEND "--profile=")
  list(APPEND options ${arg_PROFILES} ${arg_OPTIONS})

  set(modules "")
  foreach(file IN LISTS arg_FILES)
    _spvguard_locate(module "${name}" "${file}")
    list(APPEND modules "${module}")
  endforeach()
  list(REMOVE_DUPLICATES modules)

  set(stamps "")
  foreach(module IN LISTS modules)
    _spvguard_add_stamp(stamp "${name}" "${module}" "${config_from}" ${options})
    list(APPEND stamps "${stamp}")
  endforeach()

  # All modules are made before any is checked, since a config can link one to another.
  add_custom_target(${name}-modules DEPENDS ${modules})
  add_custom_target(${name} ALL DEPENDS ${stamps})
  add_dependencies(${name} ${name}-modules)
  foreach(target IN LISTS arg_DEPENDS)
    add_dependencies(${name}-modules ${target})
  endforeach()
  foreach(target IN LISTS arg_BEFORE)
    add_dependencies(${target} ${name})
  endforeach()
endfunction()

# As elsewhere in CMake, a relative path means a source file if there is one, else a generated one.
function(_spvguard_locate result name file)
  # Even under VERBATIM, CMake hands $(...) to the build tool or the shell as it is, and it
  # writes what a glob found into a script without escaping quotes.
  if(file MATCHES "[\r\n\"]|\\$\\(")
    message(FATAL_ERROR "spvguard_check(${name}): a command cannot hold the name '${file}'")
  endif()
  if(NOT file MATCHES "^\\$<")
    set(base "${CMAKE_CURRENT_BINARY_DIR}")
    if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
      set(base "${CMAKE_CURRENT_SOURCE_DIR}")
    endif()
    get_filename_component(file "${file}" ABSOLUTE BASE_DIR "${base}")
  endif()
  set(${result} "${file}" PARENT_SCOPE)
endfunction()

function(_spvguard_add_stamp result name module config_from)
  # A depfile cannot name a config that is yet to be made, so those that exist name the stamp.
  _spvguard_find_configs(configs "${module}" "${config_from}")
  string(SHA1 digest "${module};${configs};${ARGN}")
  string(SUBSTRING "${digest}" 0 12 digest)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.spvguard/${digest}$<CONFIG>")
  get_filename_component(label "${module}" NAME)
  string(REGEX REPLACE "[^-A-Za-z0-9_.]" "_" label "${label}")
  add_custom_command(
    OUTPUT "${stem}.stamp"
    COMMAND "${SPVGUARD_EXECUTABLE}" check ${ARGN}
            --stamp "${stem}.stamp" --depfile "${stem}.d" -- "${module}"
    DEPENDS "${module}" "${SPVGUARD_EXECUTABLE}"
    DEPFILE "${stem}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Checking ${label}"
    VERBATIM)
  set(${result} "${stem}.stamp" PARENT_SCOPE)
endfunction()

# The configs and baselines above a module. The build configures again when that list changes.
function(_spvguard_find_configs result module config_from)
  string(REGEX REPLACE "\\$<.*" "-" module "${module}")
  cmake_path(GET module PARENT_PATH folder)
  cmake_path(IS_PREFIX CMAKE_CURRENT_BINARY_DIR "${folder}" is_generated)
  if(is_generated)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    get_filename_component(folder "${folder}" ABSOLUTE BASE_DIR "${config_from}")
  elseif(folder STREQUAL "")
    set(folder "${config_from}")
  endif()
  set(configs "")
  set(below "")
  while(NOT folder STREQUAL below AND (below STREQUAL "" OR NOT EXISTS "${below}/.git"))
    # Each of these would be read as a pattern, or as code when the glob is repeated.
    string(REGEX REPLACE "[][*$]" "?" pattern "${folder}")
    string(REGEX REPLACE "/$" "" pattern "${pattern}")
    file(GLOB found CONFIGURE_DEPENDS "${pattern}/spvguard.toml" "${pattern}/pyproject.toml"
         "${pattern}/spvguard-baseline.json")
    list(APPEND configs ${found})
    set(below "${folder}")
    cmake_path(GET below PARENT_PATH folder)
  endwhile()
  set(${result} "${configs}" PARENT_SCOPE)
endfunction()
