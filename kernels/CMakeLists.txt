# clprof itself needs only the OpenCL headers; these programs link the loader.
pkg_check_modules(OPENCL_LOADER IMPORTED_TARGET OpenCL)
if(NOT OPENCL_LOADER_FOUND)
  message(STATUS "No OpenCL loader to link: clprof-demo and the probes of clprof calibrate are not built")
  return()
endif()

add_executable(clprof-demo demo/main.c demo/picture.c)
clprof_embed(clprof-demo edges_source demo/edges.cl)
target_link_libraries(clprof-demo PRIVATE PkgConfig::OPENCL_LOADER)

file(GLOB probe_sources CONFIGURE_DEPENDS probes/*.c)
add_executable(clprof-probe ${probe_sources})
clprof_embed(clprof-probe probes_source probes/common.cl probes/compute.cl probes/bandwidth.cl
             probes/latency.cl probes/banks.cl)
target_link_libraries(clprof-probe PRIVATE clprof_calibration PkgConfig::OPENCL_LOADER)
set_target_properties(clprof-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                              ${PROJECT_BINARY_DIR}/${CLPROF_PRIVATE_DIR})
add_dependencies(clprof clprof-probe)
install(TARGETS clprof-probe RUNTIME DESTINATION ${CLPROF_PRIVATE_DIR} COMPONENT cli)
