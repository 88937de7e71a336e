# Defines Agency::agency, and above it Agency::io, ::protocol, ::loader, ::experiment and ::models.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/AgencyTargets.cmake")
