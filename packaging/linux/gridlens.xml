<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-gridlens">
    <comment>Gridlens project</comment>
    <icon name="gridlens"/>
    <glob pattern="*.gridlens"/>
  </mime-type>
  <mime-type type="application/x-gridpack">
    <comment>Gridlens class pack</comment>
    <icon name="gridlens"/>
    <glob pattern="*.gridpack"/>
  </mime-type>
  <mime-type type="application/x-gridmodel">
    <comment>Gridlens model pack</comment>
    <icon name="gridlens"/>
    <glob pattern="*.gridmodel"/>
  </mime-type>
</mime-info>
