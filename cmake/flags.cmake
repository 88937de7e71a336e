# Compiler settings for everything in the tree.
set(minimum_version_GNU 16)
set(minimum_version_Clang 22)
set(minimum_version ${minimum_version_${CMAKE_C_COMPILER_ID}})
if(NOT minimum_version OR CMAKE_C_COMPILER_VERSION VERSION_LESS minimum_version)
    message(FATAL_ERROR "Agency requires GCC 16 or Clang 22, but ${CMAKE_C_COMPILER} is "
        "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. Set CC to select another compiler.")
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_LINKER_PREFERENCE_PROPAGATES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_C_COMPILER_LAUNCHER
        env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

# Users' models get these too. They keep arithmetic exact while letting the lane loops vectorise,
# and stop a large local array from stepping over the guard of a fiber's stack.
set(AGENCY_MODEL_FLAGS -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd
    -fstack-clash-protection)

option(AGENCY_WERROR "Treat warnings as errors" OFF)
set(AGENCY_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

add_compile_definitions(_GNU_SOURCE)
add_compile_options(${AGENCY_MODEL_FLAGS} -fno-semantic-interposition
    -Wall -Wextra -Wshadow -Wformat=2 "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    -Wno-format-nonliteral -Wno-missing-field-initializers -Wno-unused-parameter
    $<$<COMPILE_LANG_AND_ID:C,Clang>:-Wno-pass-failed>
    $<$<COMPILE_LANG_AND_ID:C,GNU>:-Wno-format-truncation> $<$<BOOL:${AGENCY_WERROR}>:-Werror>)
if(AGENCY_SANITIZE)
    add_compile_options(-fsanitize=${AGENCY_SANITIZE} -fno-sanitize-recover=all
        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${AGENCY_SANITIZE})
endif()
