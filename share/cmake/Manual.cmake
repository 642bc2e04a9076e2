# Makes the man pages and completions from their templates and the command tables.

# clprof_generate(TEMPLATE PAGE PATH COMPONENT): PATH is below the build tree and the prefix alike.
function(clprof_generate template page path component)
  set(output ${PROJECT_BINARY_DIR}/${path})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  add_custom_command(OUTPUT ${output} DEPENDS clprof-manual ${template} VERBATIM
                     COMMAND clprof-manual ${CMAKE_CURRENT_SOURCE_DIR}/${template} ${page} > ${output})
  install(FILES ${output} DESTINATION ${folder} COMPONENT ${component})
  set(generated ${generated} ${output} PARENT_SCOPE)
endfunction()

clprof_generate(completion/clprof.bash.in clprof share/bash-completion/completions/clprof cli)
clprof_generate(completion/clprof.zsh.in clprof share/zsh/site-functions/_clprof cli)
clprof_generate(completion/clprof.fish.in clprof share/fish/vendor_completions.d/clprof.fish cli)

set(commands_def ${PROJECT_SOURCE_DIR}/collector/cli/commands.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${commands_def})
file(STRINGS ${commands_def} pages REGEX "^COMMAND\\(")
list(TRANSFORM pages REPLACE "^COMMAND\\(([a-z_]+)\\).*" "clprof-\\1")
if(TARGET clprof-demo)
  list(APPEND pages clprof-demo)
endif()

# A command with no prose of its own gets the plain template.
file(GLOB templates CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} man/*.in)
foreach(page clprof ${pages})
  set(template man/${page}.1.in)
  if(NOT template IN_LIST templates)
    set(template man/command.1.in)
  endif()
  clprof_generate(${template} ${page} share/man/man1/${page}.1 cli)
endforeach()
if(TARGET clprof-viewer)
  clprof_generate(man/clprof-viewer.1.in clprof-viewer share/man/man1/clprof-viewer.1 viewer)
endif()

add_custom_target(manual ALL DEPENDS ${generated})
