find_package(OpenCL REQUIRED)
link_libraries(OpenCL::OpenCL)
add_compile_options(-g)

add_executable(twins twins.c)
clprof_embed(twins twins_source twins.cl)

add_executable(heat ${PROJECT_SOURCE_DIR}/kernels/examples/heat.c)
add_executable(heat-fixed ${PROJECT_SOURCE_DIR}/kernels/examples/heat.c)
target_compile_definitions(heat-fixed PRIVATE FIXED)
