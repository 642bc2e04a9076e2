# Each bench_*.c is a program that prints its figures. None of them runs as a test.
file(GLOB benchmarks CONFIGURE_DEPENDS bench_*.c)
foreach(source IN LISTS benchmarks)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE clprof_layers)
endforeach()
