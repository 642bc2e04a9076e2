# Run by CPack for each kind of package. There is a Debian package per component, but one tarball.
if(CPACK_GENERATOR STREQUAL "DEB")
  # Or each description would start with the project's.
  unset(CPACK_PACKAGE_DESCRIPTION_SUMMARY)
  return()
endif()

# Named one by one, since ALL would also run RegisterViewer.cmake.
list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
set(CPACK_INSTALL_CMAKE_PROJECTS "")
foreach(component IN LISTS CPACK_COMPONENTS_ALL)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${build}" clprof ${component} /)
endforeach()
