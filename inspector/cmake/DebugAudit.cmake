# debugaudit_verify(<target>
#                   [REQUIRE <level>] [MAX <level>] [FAIL_ON <rule>...] [ALLOW_EMPTY]
#                   [ARCH <glob>...] [KERNEL <glob>...] [UNIT <glob>...] [EXCLUDE <glob>...]
#                   [CONFIG <file>] [DEEP] [FOLLOW_LIBS] [ARGS <argument>...])
#
# Audits <target> after it is linked, and fails the build until the policy holds. Values and lists may be generator
# expressions, and one that comes out empty leaves its option out. Needs CMake 3.20.
# With CMAKE_EXPORT_COMPILE_COMMANDS, a finding names the target that is at fault, and gives the edit.

include_guard(GLOBAL)
cmake_policy(VERSION 3.20)

# The script of the Python environment that holds this module comes first.
find_program(DEBUGAUDIT_EXECUTABLE debugaudit
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../../bin" "${CMAKE_CURRENT_LIST_DIR}/../../../../../Scripts"
  DOC "The debugaudit command" NO_CMAKE_FIND_ROOT_PATH)

# Sets <result> to an expression for <list>. Going through a property keeps a comma, a semicolon or a '>' in a value
# from being taken for a part of the expression around it.
function(_debugaudit_enclose result target property list)
  string(REPLACE "\\;" ";" list "${list}")
  set_property(TARGET "${target}" PROPERTY "${property}" "${list}")
  set(${result} "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},${property}>>" PARENT_SCOPE)
endfunction()

# Sets <result> to the files that the command looks at when it is given no configuration. Any pyproject.toml on the
# way up may gain our table, and a nearer file may appear.
function(_debugaudit_nearby_configurations result)
  file(REAL_PATH "${CMAKE_CURRENT_SOURCE_DIR}" folder)
  set(found "")
  set(searched "")
  while(NOT folder STREQUAL searched AND NOT found MATCHES "/debugaudit[.]toml")
    string(REGEX REPLACE "([[*?])" "[\\1]" literal "${folder}")
    string(REGEX REPLACE "/$" "" literal "${literal}")
    file(GLOB here CONFIGURE_DEPENDS "${literal}/debugaudit.toml" "${literal}/pyproject.toml")
    list(APPEND found ${here})
    set(searched "${folder}")
    get_filename_component(folder "${folder}" DIRECTORY)
  endwhile()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

# Sets <result> to an expression for the option that names compile_commands.json, if this build writes that file. It is
# written after the configuration, so it cannot be looked for here.
function(_debugaudit_build_option result target)
  set(${result} "" PARENT_SCOPE)
  if(CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    set(is_exported "$<BOOL:$<TARGET_PROPERTY:${target},EXPORT_COMPILE_COMMANDS>>")
    set(compiled "$<FILTER:$<TARGET_PROPERTY:${target},SOURCES>,INCLUDE,[.](cu|hip|c|cc|cpp|cxx|[fF]90)$>")
    set(${result} "$<$<AND:${is_exported},$<BOOL:${compiled}>>:--build=${CMAKE_BINARY_DIR}>" PARENT_SCOPE)
  endif()
endfunction()

function(debugaudit_verify target)
  set(switches ALLOW_EMPTY DEEP FOLLOW_LIBS)
  set(values REQUIRE MAX CONFIG)
  set(lists FAIL_ON ARCH KERNEL UNIT EXCLUDE)
  cmake_parse_arguments(PARSE_ARGV 1 given "${switches}" "${values}" "${lists};ARGS")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "debugaudit_verify: unknown arguments: ${given_UNPARSED_ARGUMENTS}")
  elseif(given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "debugaudit_verify: no value after ${given_KEYWORDS_MISSING_VALUES}")
  elseif(NOT TARGET "${target}")
    message(FATAL_ERROR "debugaudit_verify: '${target}' is not a target")
  elseif(NOT DEBUGAUDIT_EXECUTABLE)
    message(FATAL_ERROR "debugaudit_verify: debugaudit is not on PATH; set DEBUGAUDIT_EXECUTABLE")
  endif()
  get_target_property(aliased "${target}" ALIASED_TARGET)
  if(aliased)
    set(target "${aliased}")
  endif()
  string(REPLACE ":" "_" name "${target}_debugaudit")
  while(TARGET "${name}")
    string(APPEND name "_")
  endwhile()

  get_target_property(type "${target}" TYPE)
  if(type STREQUAL "OBJECT_LIBRARY")
    set(files "$<TARGET_OBJECTS:${target}>")
    set(given_ALLOW_EMPTY TRUE)  # some of the objects may be host-only
  else()
    set(files "$<TARGET_FILE:${target}>")
  endif()
  if(given_CONFIG AND NOT given_CONFIG MATCHES "[$]<")
    get_filename_component(given_CONFIG "${given_CONFIG}" ABSOLUTE)
  endif()
  _debugaudit_enclose(arguments "${target}" "${name}_ARGS" "${given_ARGS}")
  _debugaudit_build_option(build "${target}")
  set(command "${DEBUGAUDIT_EXECUTABLE}" "${files}" --quiet "${build}" "$<JOIN:${arguments},$<SEMICOLON>>")
  foreach(keyword IN LISTS values lists switches)
    string(TOLOWER "--${keyword}" option)
    string(REPLACE "_" "-" option "${option}")
    if(NOT keyword IN_LIST switches)
      _debugaudit_enclose(${keyword}_items "${target}" "${name}_${keyword}" "${given_${keyword}}")
      set(${keyword}_is_given "$<NOT:$<STREQUAL:$<JOIN:${${keyword}_items},>,>>")
      list(APPEND command "$<${${keyword}_is_given}:${option}=$<JOIN:${${keyword}_items},$<SEMICOLON>${option}=>>")
    elseif(given_${keyword})
      list(APPEND command "${option}")
    endif()
  endforeach()
  set(step
    COMMAND ${command}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Auditing the device debug info of ${target}"
    COMMAND_EXPAND_LISTS VERBATIM)

  get_target_property(folder "${target}" SOURCE_DIR)
  get_target_property(imported "${target}" IMPORTED)
  if(NOT folder STREQUAL CMAKE_CURRENT_SOURCE_DIR OR imported OR type STREQUAL "OBJECT_LIBRARY")
    # CMake allows no step after the link of such a target, so its audit runs on every build.
    add_custom_target("${name}" ALL ${step})
    add_dependencies("${name}" "${target}")
    return()
  endif()
  # As part of the link's own rule, a failure leaves the link to be done again.
  add_custom_command(TARGET "${target}" POST_BUILD ${step})

  set(otherwise "")
  if(given_ARGS MATCHES "(^|;)--config[=;]([^;]+)")
    set(otherwise "${CMAKE_MATCH_2}")
  elseif(NOT "--no-config" IN_LIST given_ARGS AND (NOT given_CONFIG OR given_CONFIG MATCHES "[$]<"))
    _debugaudit_nearby_configurations(otherwise)
  endif()
  _debugaudit_enclose(otherwise "${target}" "${name}_OTHERWISE" "${otherwise}")
  set(configurations "$<IF:${CONFIG_is_given},${CONFIG_items},${otherwise}>")

  # The stamp stands for the configuration. Its command names the files, so that it runs also when they are others.
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}-$<CONFIG>.stamp")
  set(touch COMMAND "${CMAKE_COMMAND}" -E true "${configurations}" COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}")
  add_custom_target("${name}" ALL DEPENDS "${stamp}")
  if(type STREQUAL "STATIC_LIBRARY")
    # Nothing but its objects makes an archive be written again, so the stamp's own rule audits it.
    add_custom_command(OUTPUT "${stamp}" ${step} ${touch} DEPENDS "${configurations}")
    add_dependencies("${name}" "${target}")
  else()
    add_custom_command(OUTPUT "${stamp}" ${touch} DEPENDS "${configurations}" COMMENT "" COMMAND_EXPAND_LISTS VERBATIM)
    add_dependencies("${target}" "${name}")
    set_property(TARGET "${target}" APPEND PROPERTY LINK_DEPENDS "${stamp}")
  endif()
endfunction()
