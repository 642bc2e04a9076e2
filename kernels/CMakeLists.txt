# clprof itself needs only the OpenCL headers; these programs link the loader.
pkg_check_modules(OPENCL_LOADER IMPORTED_TARGET OpenCL)
if(NOT OPENCL_LOADER_FOUND)
  message(STATUS "No OpenCL loader to link: clprof-demo is not built")
  return()
endif()

add_executable(clprof-demo demo/main.c demo/picture.c)
clprof_embed(clprof-demo edges_source demo/edges.cl)
target_link_libraries(clprof-demo PRIVATE PkgConfig::OPENCL_LOADER)
