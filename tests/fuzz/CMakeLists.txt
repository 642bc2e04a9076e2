# Each fuzz_NAME.c is a libFuzzer target, and tests/data/NAME holds its seeds, if it has any.
#
#   apt-get install clang libclang-rt-dev
#   cmake --preset fuzz && cmake --build --preset fuzz
#   mkdir -p build/corpus
#   build/fuzz/tests/bin/fuzz_amd_binary -malloc_limit_mb=1000000 build/corpus tests/data/amd_binary
#
# Other presets link mutate.c in libFuzzer's place, so that the tests run every target briefly.
add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE clprof_layers)
  add_dependencies(fuzzers ${name})
  if(CLPROF_SANITIZE MATCHES fuzzer)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name} PRIVATE mutate.c)
    target_link_libraries(${name} PRIVATE PkgConfig::CMOCKA)
    string(REGEX REPLACE "^fuzz_" "" subject ${name})
    file(GLOB seeds CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/data/${subject}/*)
    add_test(NAME fuzz/${name} COMMAND ${name} ${seeds})
    set_tests_properties(fuzz/${name} PROPERTIES LABELS asan TIMEOUT 300)
  endif()
endforeach()
