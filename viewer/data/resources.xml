<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/clprof/Viewer">
    <file>advice.ui</file>
    <file>browser.ui</file>
    <file>builds.ui</file>
    <file>details_pane.ui</file>
    <file>devices_page.ui</file>
    <file>export.ui</file>
    <file>kernels_page.ui</file>
    <file>summary_page.ui</file>
    <file>timeline_page.ui</file>
    <file>window.ui</file>
    <file>gtk/help-overlay.ui</file>
    <file>style.css</file>
    <file>style-dark.css</file>
    <file>icons/scalable/actions/clprof-advice-symbolic.svg</file>
    <file>icons/scalable/actions/clprof-calls-symbolic.svg</file>
    <file>icons/scalable/actions/clprof-devices-symbolic.svg</file>
    <file>icons/scalable/actions/clprof-kernels-symbolic.svg</file>
    <file>icons/scalable/actions/clprof-pin-symbolic.svg</file>
    <file>icons/scalable/actions/clprof-summary-symbolic.svg</file>
    <file>icons/scalable/actions/clprof-timeline-symbolic.svg</file>
    <file>icons/scalable/actions/clprof-transfers-symbolic.svg</file>
    <file>icons/scalable/apps/clprof.svg</file>
  </gresource>
</gresources>
