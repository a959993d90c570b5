<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/app/wick/Wick">
    <file alias="baseline-bar.ui" preprocess="xml-stripblanks">compare/baseline-bar.ui</file>
    <file alias="breadcrumbs.ui" preprocess="xml-stripblanks">panels/breadcrumbs.ui</file>
    <file alias="comparison-window.ui" preprocess="xml-stripblanks">compare/comparison-window.ui</file>
    <file alias="explanation-dialog.ui" preprocess="xml-stripblanks">panels/explanation-dialog.ui</file>
    <file alias="functions-page.ui" preprocess="xml-stripblanks">views/functions-page.ui</file>
    <file alias="listing-view.ui" preprocess="xml-stripblanks">widgets/listing-view.ui</file>
    <file alias="markers-page.ui" preprocess="xml-stripblanks">views/markers-page.ui</file>
    <file alias="processes-page.ui" preprocess="xml-stripblanks">views/processes-page.ui</file>
    <file alias="measure-button.ui" preprocess="xml-stripblanks">panels/measure-button.ui</file>
    <file alias="process-picker.ui" preprocess="xml-stripblanks">record/process-picker.ui</file>
    <file alias="record-dialog.ui" preprocess="xml-stripblanks">record/record-dialog.ui</file>
    <file alias="sidebar.ui" preprocess="xml-stripblanks">panels/sidebar.ui</file>
    <file alias="source-choice.ui" preprocess="xml-stripblanks">panels/source-choice.ui</file>
    <file alias="source-pane.ui" preprocess="xml-stripblanks">panels/source-pane.ui</file>
    <file alias="status-page.ui" preprocess="xml-stripblanks">widgets/status-page.ui</file>
    <file alias="wait-stacks.ui" preprocess="xml-stripblanks">views/wait-stacks.ui</file>
    <file alias="waits-page.ui" preprocess="xml-stripblanks">views/waits-page.ui</file>
    <file alias="welcome-page.ui" preprocess="xml-stripblanks">app/welcome-page.ui</file>
    <file alias="window.ui" preprocess="xml-stripblanks">app/window.ui</file>
    <file alias="workspace.ui" preprocess="xml-stripblanks">app/workspace.ui</file>
    <file alias="shortcuts.ui" preprocess="xml-stripblanks">app/shortcuts.ui</file>
    <file preprocess="xml-stripblanks">gtk/menus.ui</file>
    <file>style.css</file>
    <file alias="icons/scalable/status/wick-info-symbolic.svg">icons/wick-info-symbolic.svg</file>
    <file alias="icons/scalable/apps/app.wick.Wick.svg">app.wick.Wick.svg</file>
  </gresource>
</gresources>
