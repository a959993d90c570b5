render_sources = files(
  'delta-graph.c',
  'describe.c',
  'fit-name.c',
  'flame-graph.c',
  'frame-style.c',
  'graphs.c',
  'marker-chart.c',
  'painter.c',
  'palette.c',
  'picture.c',
  'stack-chart.c',
  'time-axis.c',
  'tracks.c',
)
render_deps = [core_dep, dependency('pangocairo'), dependency('libdeflate')]

render_lib = static_library('wick-render', render_sources, dependencies: render_deps)
render_dep = declare_dependency(link_with: render_lib, dependencies: render_deps)
