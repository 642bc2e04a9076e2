add_executable(occupancy_fill fill.c)
target_link_libraries(occupancy_fill PRIVATE clprof_layers)

add_library(mock_nvidia MODULE mock_nvidia.c)

pkg_check_modules(OPENCL_LOADER REQUIRED IMPORTED_TARGET OpenCL)
add_executable(occupancy_launch launch.c)
target_link_libraries(occupancy_launch PRIVATE PkgConfig::OPENCL_LOADER)
