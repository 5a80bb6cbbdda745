# debugaudit_verify(<target>
#                   [REQUIRE <level>] [MAX <level>] [FAIL_ON <rule>...] [ALLOW_EMPTY]
#                   [ARCH <glob>...] [KERNEL <glob>...] [UNIT <glob>...]
#                   [CONFIG <file>] [DEEP] [FOLLOW_LIBS] [ARGS <argument>...])
#
# Audits <target> after it is linked, and fails the build until the policy holds. Values may be generator
# expressions, and one that comes out empty leaves its option out. Needs CMake 3.20.

include_guard(GLOBAL)
cmake_policy(VERSION 3.20)

# The script of the Python environment that holds this module comes first.
find_program(DEBUGAUDIT_EXECUTABLE debugaudit
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../../bin" "${CMAKE_CURRENT_LIST_DIR}/../../../../../Scripts"
  DOC "The debugaudit command" NO_CMAKE_FIND_ROOT_PATH)

function(debugaudit_verify target)
  cmake_parse_arguments(PARSE_ARGV 1 given "ALLOW_EMPTY;DEEP;FOLLOW_LIBS" "REQUIRE;MAX;CONFIG"
    "FAIL_ON;ARCH;KERNEL;UNIT;ARGS")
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

  get_target_property(type "${target}" TYPE)
  if(type STREQUAL "OBJECT_LIBRARY")
    set(files "$<TARGET_OBJECTS:${target}>")
    set(given_ALLOW_EMPTY TRUE)  # some of the objects may be host-only
  else()
    set(files "$<TARGET_FILE:${target}>")
  endif()
  if(given_CONFIG)
    get_filename_component(given_CONFIG "${given_CONFIG}" ABSOLUTE)
  endif()
  set(command "${DEBUGAUDIT_EXECUTABLE}" "${files}" ${given_ARGS})
  set(switches ALLOW_EMPTY DEEP FOLLOW_LIBS)
  foreach(keyword REQUIRE MAX CONFIG FAIL_ON ARCH KERNEL UNIT ${switches})
    string(TOLOWER "--${keyword}" option)
    string(REPLACE "_" "-" option "${option}")
    if(NOT keyword IN_LIST switches)
      foreach(value IN LISTS given_${keyword})
        if(value MATCHES "[$]<")
          list(APPEND command "$<$<NOT:$<STREQUAL:${value},>>:${option}=${value}>")
        else()
          list(APPEND command "${option}=${value}")
        endif()
      endforeach()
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
  if(folder STREQUAL CMAKE_CURRENT_SOURCE_DIR AND NOT imported AND NOT type STREQUAL "OBJECT_LIBRARY")
    set(configurations ${given_CONFIG})
    while(NOT configurations AND NOT folder STREQUAL searched)
      file(GLOB configurations "${folder}/debugaudit.toml" "${folder}/pyproject.toml")
      set(searched "${folder}")
      get_filename_component(folder "${folder}" DIRECTORY)
    endwhile()
    # As part of the link's own rule, a failure leaves the link to be done again.
    add_custom_command(TARGET "${target}" POST_BUILD ${step})
    set_property(TARGET "${target}" APPEND PROPERTY LINK_DEPENDS ${configurations})
    return()
  endif()

  # CMake allows no such step for the other targets, so theirs runs on every build.
  set(name "${target}_debugaudit")
  string(REPLACE ":" "_" name "${name}")
  while(TARGET "${name}")
    string(APPEND name "_")
  endwhile()
  add_custom_target("${name}" ALL ${step})
  add_dependencies("${name}" "${target}")
endfunction()
