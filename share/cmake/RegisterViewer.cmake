# Run by `cmake --install`, so that a double click opens a trace. For a package, or below DESTDIR,
# that is the package manager's job.
if(NOT "$ENV{DESTDIR}" STREQUAL "")
  return()
endif()
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)

# The prefix may not be on the desktop's PATH. An argument is escaped once inside its quotes, and
# again as a string of the file.
string(REGEX REPLACE "([\"`$\\\\])" "\\\\\\1" program "${prefix}/bin/clprof-viewer")
string(REPLACE "\\" "\\\\" program "${program}")
string(REPLACE "%" "%%" program "${program}")
set(entry "${prefix}/share/applications/org.clprof.Viewer.desktop")
file(READ "${entry}" text)
string(REPLACE "Exec=clprof-viewer" "Exec=\"${program}\"" text "${text}")
file(WRITE "${entry}" "${text}")

# A machine without these tools has no desktop to tell.
execute_process(COMMAND update-mime-database "${prefix}/share/mime" OUTPUT_QUIET ERROR_QUIET)
execute_process(COMMAND update-desktop-database --quiet "${prefix}/share/applications" ERROR_QUIET)
# An icon cache that is older than its folder is not used.
file(TOUCH_NOCREATE "${prefix}/share/icons/hicolor")
