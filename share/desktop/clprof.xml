<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-clprof-trace">
    <comment>clprof trace</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="clprof"/>
    <!-- The application id in SQLite's header. The priority is above plain SQLite's 50. -->
    <magic priority="70">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="big32" offset="68" value="0x636c7066"/>
      </match>
    </magic>
    <glob pattern="*.clprof"/>
  </mime-type>
</mime-info>
