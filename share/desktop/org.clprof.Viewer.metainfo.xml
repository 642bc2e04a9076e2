<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.clprof.Viewer</id>
  <name>clprof</name>
  <summary>See where an OpenCL program spends its time</summary>
  <description>
    <p>
      The clprof profiler records the OpenCL calls of a program, unchanged, and the time that each
      kernel and transfer takes on any vendor's device. This viewer shows the traces that it writes.
    </p>
    <ul>
      <li>A timeline of every thread and queue</li>
      <li>Kernels with their durations, their occupancy and what limits it</li>
      <li>Transfers with their bandwidth</li>
      <li>Every call with its arguments and result</li>
    </ul>
  </description>
  <launchable type="desktop-id">org.clprof.Viewer.desktop</launchable>
  <provides>
    <binary>clprof-viewer</binary>
    <mediatype>application/x-clprof-trace</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
