harness_deps = [ui_dep, support_dep, dependency('xtst'), dependency('x11')]
harness_args = '-DWICK_BUILD_ROOT="@0@"'.format(meson.project_build_root())
harness_lib = static_library('wick-ui-harness', 'harness.c', 'input.c', 'screen.c',
  c_args: harness_args,
  dependencies: ui_dep.partial_dependency(compile_args: true, includes: true),
  include_directories: tests_inc,
)
harness_dep = declare_dependency(link_with: harness_lib, dependencies: harness_deps,
                                 compile_args: harness_args)

ui_test_sources = files(
  'charts.c',
  'files.c',
  'flame-graph.c',
  'keyboard.c',
  'main.c',
  'measures.c',
  'processes.c',
  'search.c',
  'source-pane.c',
  'states.c',
  'tables.c',
  'thread-states.c',
  'timeline.c',
  'transforms.c',
  'waits.c',
)

test('ui', executable('test-ui', ui_test_sources, dependencies: harness_dep),
  suite: 'ui',
  env: test_env,
  depends: [compiled_schemas, libwick, wick],
  timeout: 600,
)

ui_exchange_sources = files(
  'exchange/comparing.c',
  'exchange/explaining.c',
  'exchange/formats.c',
  'exchange/main.c',
  'exchange/memory.c',
  'exchange/recording.c',
  'exchange/saving.c',
)

test('ui-exchange',
  executable('test-ui-exchange', ui_exchange_sources,
             dependencies: [harness_dep, dependency('json-glib-1.0')]),
  suite: ['ui', 'exchange'],
  protocol: 'tap',
  env: test_env,
  depends: [compiled_schemas, libwick, wick],
  timeout: 600,
)

executable('screenshots', 'screenshots.c', dependencies: harness_dep, build_by_default: false)
