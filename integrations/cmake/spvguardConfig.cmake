# spvguard_check(NAME [FILES file...] [FOLDERS dir...] [DEPENDS target...] [BEFORE target...]
#                [CONFIG file] [CONFIG_FROM dir] [TARGET_ENV env] [PROFILES profile...]
#                [OPTIONS option...] [SYNC])
#
# Adds the target NAME to ALL; it fails while a shader has errors. See docs/builds.md.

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
if(NOT SPVGUARD_EXECUTABLE AND NOT CMAKE_SCRIPT_MODE_FILE)
  set(spvguard_FOUND FALSE)
  set(spvguard_NOT_FOUND_MESSAGE "the program spvguard is not on PATH; set SPVGUARD_EXECUTABLE")
  return()
endif()

function(spvguard_check name)
  set(lists FILES FOLDERS DEPENDS BEFORE PROFILES OPTIONS)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SYNC" "CONFIG;CONFIG_FROM;TARGET_ENV" "${lists}")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "spvguard_check(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT arg_FILES AND NOT arg_FOLDERS)
    message(FATAL_ERROR "spvguard_check(${name}): FILES names no module, and FOLDERS no folder")
  endif()
  # Flattens the lists that were passed in quotes.
  foreach(key IN LISTS lists)
    string(REPLACE "\\;" ";" arg_${key} "${arg_${key}}")
  endforeach()
  _spvguard_locate(files "${name}" ${arg_FILES})
  _spvguard_locate(folders "${name}" ${arg_FOLDERS})

  set(home "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.spvguard")
  get_filename_component(config_from "${arg_CONFIG_FROM}" ABSOLUTE)
  if(NOT DEFINED arg_CONFIG_FROM)
    set(config_from "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  _spvguard_build_dir(build_dir ${files} ${folders})
  set(options "--config-from=${config_from}" "--build-dir=${build_dir}"
    "--cmake-binary-dir=${CMAKE_BINARY_DIR}" "--cache-dir=${home}/cache")
  if(DEFINED arg_CONFIG)
    list(APPEND options "--config=${arg_CONFIG}")
  endif()
  if(DEFINED arg_TARGET_ENV)
    list(APPEND options "--target-env=${arg_TARGET_ENV}")
  endif()
  list(TRANSFORM arg_PROFILES PREPEND "--profile=")
  list(APPEND options ${arg_PROFILES} ${arg_OPTIONS})

  # The configs that exist are part of the stamp's name, so that a new one makes it out of date.
  _spvguard_find_configs(configs "${config_from}" ${files} ${folders})
  string(SHA1 digest "${configs};${options}")
  string(SUBSTRING "${digest}" 0 12 digest)
  set(stem "${home}/${digest}$<CONFIG>")

  # A file holds the paths, since Windows limits the length of a command.
  _spvguard_write_list("${home}/paths$<CONFIG>.txt" ${files} ${folders})
  set(inputs "${home}/paths$<CONFIG>.txt" "${SPVGUARD_EXECUTABLE}" ${files})
  _spvguard_watch_absent("${home}" "${home}/appeared.txt")
  list(APPEND inputs "${home}/appeared.txt")

  # All modules are made before any is checked, since a config can link one to another.
  if(folders)
    set(trigger "${home}/changed$<CONFIG>")
    _spvguard_write_list("${home}/folders$<CONFIG>.txt" ${folders})
    add_custom_target(${name}-modules
      COMMAND "${CMAKE_COMMAND}" "-DFOLDERS=${home}/folders$<CONFIG>.txt" "-DSTAMP=${stem}.stamp"
              "-DTRIGGER=${trigger}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      BYPRODUCTS "${trigger}"
      DEPENDS ${files}
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMENT "Looking for changed shaders"
      VERBATIM)
    list(APPEND inputs "${trigger}")
  else()
    add_custom_target(${name}-modules DEPENDS ${files})
  endif()

  add_custom_command(
    OUTPUT "${stem}.stamp"
    COMMAND "${SPVGUARD_EXECUTABLE}" check ${options}
            --stamp "${stem}.stamp" --depfile "${stem}.d" "@${home}/paths$<CONFIG>.txt"
    DEPENDS ${inputs}
    DEPFILE "${stem}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Checking the shaders of ${name}"
    VERBATIM)
  set(in_sync "")
  if(arg_SYNC)
    set(in_sync "${home}/sync$<CONFIG>.stamp")
    if(DEFINED arg_CONFIG)
      get_filename_component(config_from "${arg_CONFIG}/.." ABSOLUTE)
    endif()
    _spvguard_check_drift("${in_sync}" "${config_from}")
  endif()
  add_custom_target(${name} ALL DEPENDS ${in_sync} "${stem}.stamp")
  add_dependencies(${name} ${name}-modules)
  foreach(target IN LISTS arg_DEPENDS)
    add_dependencies(${name}-modules ${target})
  endforeach()
  foreach(target IN LISTS arg_BEFORE)
    add_dependencies(${target} ${name})
  endforeach()
endfunction()

# Compares the build's commands with spvguard-sources.toml whenever either may have changed.
function(_spvguard_check_drift stamp config_from)
  _spvguard_find_configs(configs "${config_from}")
  # Each run of CMake touches this file, since it may change any command.
  cmake_path(GET stamp PARENT_PATH home)
  file(WRITE "${home}/configured" "")
  add_custom_command(
    OUTPUT "${stamp}"
    COMMAND "${SPVGUARD_EXECUTABLE}" sync --check "--config-from=${config_from}" "${CMAKE_BINARY_DIR}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS "${SPVGUARD_EXECUTABLE}" ${configs} "${home}/configured"
    WORKING_DIRECTORY "${config_from}"
    COMMENT "Comparing the shader commands with spvguard-sources.toml"
    VERBATIM)
endfunction()

# As elsewhere in CMake, a relative path is in the source tree if it exists there, else generated.
function(_spvguard_locate result name)
  set(located "")
  foreach(path IN LISTS ARGN)
    # Even under VERBATIM, CMake hands $(...) to the build tool or the shell as it is, and it
    # writes what a glob found into a script without escaping quotes.
    if(path MATCHES "[\r\n\"]|\\$\\(")
      message(FATAL_ERROR "spvguard_check(${name}): a command cannot hold the name '${path}'")
    endif()
    if(NOT path MATCHES "^\\$<")
      set(base "${CMAKE_CURRENT_BINARY_DIR}")
      if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${path}")
        set(base "${CMAKE_CURRENT_SOURCE_DIR}")
      endif()
      get_filename_component(path "${path}" ABSOLUTE BASE_DIR "${base}")
    endif()
    list(APPEND located "${path}")
  endforeach()
  list(REMOVE_DUPLICATES located)
  set(${result} "${located}" PARENT_SCOPE)
endfunction()

# The folder that mirrors the source tree. A folder for the configuration may lie above the mirror.
function(_spvguard_build_dir result)
  set(${result} "${CMAKE_CURRENT_BINARY_DIR}" PARENT_SCOPE)
  set(has_subfolder FALSE)
  foreach(path IN LISTS ARGN)
    string(REPLACE "${CMAKE_CURRENT_BINARY_DIR}/" "|" inside "${path}")
    if(inside MATCHES "^\\|\\$<CONFIG>/.*/")
      set(has_subfolder TRUE)
    elseif(inside MATCHES "^\\|" AND NOT inside MATCHES "^\\|\\$<CONFIG>/")
      return()
    endif()
  endforeach()
  if(has_subfolder)
    set(${result} "${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>" PARENT_SCOPE)
  endif()
endfunction()

function(_spvguard_write_list file)
  # A generator expression can give a list of its own.
  list(TRANSFORM ARGN REPLACE "^\\$<.*" "$<JOIN:\\0,\n>")
  list(JOIN ARGN "\n" lines)
  file(GENERATE OUTPUT "${file}" CONTENT "${lines}\n")
endfunction()

# The configs and baselines in the folders that the depfile does not list: those above the
# project, and all of an in-source build. The build configures again when they come or go.
function(_spvguard_find_configs result config_from)
  set(pending "${config_from}")
  cmake_path(IS_PREFIX CMAKE_BINARY_DIR "${config_from}" is_in_source)
  foreach(path IN LISTS ARGN)
    string(REGEX REPLACE "\\$<.*" "-" path "${path}")
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(IS_PREFIX config_from "${path}" is_source)
    cmake_path(IS_PREFIX CMAKE_CURRENT_BINARY_DIR "${path}" is_generated)
    if(is_in_source OR NOT (is_source OR is_generated))
      list(APPEND pending "${folder}")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES pending)

  set(configs "")
  set(seen "")
  foreach(folder IN LISTS pending)
    while(NOT folder STREQUAL "" AND NOT folder IN_LIST seen)
      list(APPEND seen "${folder}")
      _spvguard_as_pattern(pattern "${folder}")
      file(GLOB found CONFIGURE_DEPENDS "${pattern}/spvguard.toml" "${pattern}/pyproject.toml"
           "${pattern}/spvguard-sources.toml" "${pattern}/spvguard-baseline.json")
      list(APPEND configs ${found})
      if(NOT EXISTS "${folder}/.git")
        cmake_path(GET folder PARENT_PATH folder)
      endif()
    endwhile()
  endforeach()
  set(${result} "${configs}" PARENT_SCOPE)
endfunction()

# A depfile cannot list the top of the build, since every build changes it. So a check writes down
# the headers and include folders that it missed there, and `record` changes when one appears.
function(_spvguard_watch_absent home record)
  _spvguard_as_pattern(pattern "${home}")
  file(GLOB lists CONFIGURE_DEPENDS "${pattern}/*.absent")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lists})
  set(appeared "")
  foreach(list IN LISTS lists)
    file(READ "${list}" names)
    string(REGEX MATCHALL "[^\r\n]+" names "${names}")
    foreach(name IN LISTS names)
      _spvguard_as_pattern(pattern "${name}")
      string(REPLACE "\"" "?" pattern "${pattern}")
      file(GLOB found CONFIGURE_DEPENDS "${pattern}")
      list(APPEND appeared ${found})
    endforeach()
  endforeach()
  string(SHA1 digest "${appeared}")
  file(GENERATE OUTPUT "${record}" CONTENT "${digest}\n")
endfunction()

# Each of these characters would be read as a pattern, or as code when a glob is repeated.
function(_spvguard_as_pattern result folder)
  string(REGEX REPLACE "[][*$]" "?" pattern "${folder}")
  string(REGEX REPLACE "/$" "" pattern "${pattern}")
  set(${result} "${pattern}" PARENT_SCOPE)
endfunction()

# Ninja looks at a depfile's files before any generator has run, so it would see a new or changed
# module one build late. With FOLDERS, every build runs this file as a script after the generators.
function(_spvguard_touch_trigger_if_changed)
  if(NOT EXISTS "${TRIGGER}")
    file(TOUCH "${TRIGGER}")
  endif()
  file(READ "${FOLDERS}" folders)
  string(REGEX MATCHALL "[^\r\n]+" folders "${folders}")
  foreach(folder IN LISTS folders)
    _spvguard_as_pattern(pattern "${folder}")
    file(GLOB_RECURSE found LIST_DIRECTORIES true "${pattern}/*")
    foreach(path IN LISTS folder found)
      # This holds too if either is missing.
      if("${path}" IS_NEWER_THAN "${STAMP}")
        file(TOUCH "${TRIGGER}")
        return()
      endif()
    endforeach()
  endforeach()
endfunction()

if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  _spvguard_touch_trigger_if_changed()
endif()
