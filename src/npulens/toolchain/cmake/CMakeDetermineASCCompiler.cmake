set(CMAKE_ASC_COMPILER "${NPULENS_HOME}/bin/bisheng" CACHE FILEPATH "Ascend C compiler" FORCE)
set(CMAKE_ASC_COMPILER_ENV_VAR "ASC_COMPILER")
find_program(CMAKE_AR ar)
find_program(CMAKE_RANLIB ranlib)
configure_file("${CMAKE_CURRENT_LIST_DIR}/CMakeASCCompiler.cmake.in"
               "${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake" @ONLY)
