# For kernel-launch projects: .cpp kernels become a library, with a header aclrtlaunch_NAME.h for each kernel.
include_guard(DIRECTORY)
include(GNUInstallDirs)
include("${CMAKE_CURRENT_LIST_DIR}/ASCConfig.cmake")
enable_language(ASC)

if(NOT SOC_VERSION)
  message(FATAL_ERROR "Set SOC_VERSION to a chip, such as -DSOC_VERSION=Ascend910B1. `npulens chips` lists them.")
endif()

# Host code also names the vendor's libraries by file.
link_directories("${NPULENS_HOME}/lib64")

function(ascendc_library target type)
  set(headers "${CMAKE_BINARY_DIR}/include/${target}")
  file(MAKE_DIRECTORY "${headers}")
  add_library(${target} ${type} ${ARGN})
  foreach(source IN LISTS ARGN)
    if(NOT source MATCHES "\\.(h|hpp)$")
      set_source_files_properties("${source}" PROPERTIES LANGUAGE ASC)
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib"
                                             ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
  target_compile_options(${target} PRIVATE "--npu-soc=${SOC_VERSION}" "--npu-launch-headers=${headers}")
  target_include_directories(${target} INTERFACE "${headers}")

  # Compiling the kernels writes the headers, so whatever links the library is compiled after it.
  add_custom_target(${target}_headers)
  add_dependencies(${target}_headers ${target})
  add_library(${target}_after_headers INTERFACE)
  add_dependencies(${target}_after_headers ${target}_headers)
  target_link_libraries(${target} INTERFACE ${target}_after_headers host_intf_pub)

  install(TARGETS ${target} DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  install(DIRECTORY "${headers}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
endfunction()
