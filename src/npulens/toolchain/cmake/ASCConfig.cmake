# find_package(ASC): the Ascend C language, compiled by npulens.
get_filename_component(NPULENS_HOME "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
set(ENV{ASCEND_HOME_PATH} "${NPULENS_HOME}")
# CMAKE_ASC_ARCHITECTURES gets no default here: it would win over the one that a project caches further down.
set(CMAKE_ASC_RUN_MODE "npu" CACHE STRING "Run mode: npu, sim or cpu. All three run on the CPU.")

# The runtime stands in for every vendor library, and the compiler driver links it. These names only need to exist.
file(GLOB _npulens_libraries RELATIVE "${NPULENS_HOME}/lib64" "${NPULENS_HOME}/lib64/lib*.so")
# An installed program keeps only a search path that CMake did not add itself.
get_filename_component(_npulens_runtime "${NPULENS_HOME}/lib64/libnpulens.so" REALPATH)
get_filename_component(_npulens_runtime "${_npulens_runtime}" DIRECTORY)
foreach(_npulens_library IN LISTS _npulens_libraries ITEMS host_intf_pub)
  string(REGEX REPLACE "^lib(.*)\\.so$" "\\1" _npulens_name "${_npulens_library}")
  if(NOT TARGET ${_npulens_name})
    add_library(${_npulens_name} INTERFACE IMPORTED GLOBAL)
    set_target_properties(${_npulens_name} PROPERTIES
      INTERFACE_INCLUDE_DIRECTORIES "$<$<NOT:$<COMPILE_LANGUAGE:ASC>>:${NPULENS_HOME}/include>"
      INTERFACE_LINK_OPTIONS "LINKER:-rpath,${_npulens_runtime}"
      INTERFACE_LINK_LIBRARIES "${NPULENS_HOME}/lib64/libnpulens.so")
  endif()
endforeach()

function(ascendc_compile_definitions target)
  target_compile_definitions(${target} ${ARGN})
endfunction()

function(ascendc_compile_options target)
  target_compile_options(${target} ${ARGN})
endfunction()

function(ascendc_include_directories target)
  target_include_directories(${target} ${ARGN})
endfunction()
