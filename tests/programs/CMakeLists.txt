find_package(OpenCL REQUIRED)
add_compile_options(-Wno-unused-parameter)

add_executable(scenario step.c witness.c commands.c objects.c process.c transfers.c)
target_link_libraries(scenario PRIVATE OpenCL::OpenCL Threads::Threads)
