<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="wick">
  <schema id="app.wick.Wick" path="/app/wick/Wick/">
    <key name="window-size" type="(ii)">
      <default>(1280, 800)</default>
      <summary>Width and height of a new window</summary>
    </key>
    <key name="window-maximized" type="b">
      <default>false</default>
      <summary>Whether a new window is maximized</summary>
    </key>
    <key name="timeline-height" type="i">
      <range min="0" max="100000"/>
      <default>0</default>
      <summary>Height of the timeline in pixels, or 0 to fit its tracks</summary>
    </key>
    <key name="show-sidebar" type="b">
      <default>true</default>
      <summary>Whether the sidebar is shown</summary>
    </key>
    <key name="root-at-bottom" type="b">
      <default>false</default>
      <summary>Whether the flame graph grows upwards</summary>
    </key>
    <key name="heaviest-first" type="b">
      <default>false</default>
      <summary>Whether the flame graph is ordered by weight instead of by name</summary>
    </key>
    <key name="export-format" type="s">
      <default>'svg'</default>
      <summary>The format of the last export</summary>
    </key>
    <key name="last-recording" type="(aayayaayub)">
      <default>([], b'', [], 1000, false)</default>
      <summary>Command, folder, environment, rate and wall clock of the last recording</summary>
    </key>
    <key name="record-memory" type="b">
      <default>false</default>
      <summary>Whether the last recording sampled allocations</summary>
    </key>
    <key name="record-jit" type="b">
      <default>false</default>
      <summary>Whether the last recording asked for the names of JIT code</summary>
    </key>
  </schema>
</schemalist>
