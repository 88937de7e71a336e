# Functions shared by the directories' build files.

# A static library of the listed sources. It can include the private headers in src/.
function(agency_add_library name)
    add_library(${name} STATIC ${ARGN})
    target_include_directories(${name}
        PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        PRIVATE ${PROJECT_SOURCE_DIR}/src)
endfunction()

# Fails the build of `target` if the current directory can reach a private header. The files after
# ALLOW_DETAIL may include <agency/detail/...>. The check runs whenever the target is linked.
function(agency_require_public_headers target)
    cmake_parse_arguments(PARSE_ARGV 1 argument "" "" ALLOW_DETAIL)
    add_custom_command(TARGET ${target} PRE_LINK VERBATIM
        COMMAND ${CMAKE_COMMAND} -DDIRECTORY=${CMAKE_CURRENT_SOURCE_DIR}
            "-DINCLUDE_DIRECTORIES=$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>"
            "-DALLOW_DETAIL=${argument_ALLOW_DETAIL}"
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake)
endfunction()

# Adds to `target` the array `const TYPE *const ARRAY[]`, ended by NULL, which points at the symbol
# PREFIX<stem> for each of the paths that follow.
function(agency_registry target header type array prefix)
    set(declarations "")
    set(items "")
    foreach(path ${ARGN})
        cmake_path(GET path STEM name)
        string(APPEND declarations "extern const ${type} ${prefix}${name};\n")
        string(APPEND items "&${prefix}${name}, ")
    endforeach()
    set(source ${PROJECT_BINARY_DIR}/generated/${array}.c)
    file(CONFIGURE OUTPUT ${source} CONTENT
        "#include <${header}>\n${declarations}const ${type} *const ${array}[] = {${items}0};\n")
    target_sources(${target} PRIVATE ${source})
endfunction()
