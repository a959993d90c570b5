support_lib = static_library('wick-test-support',
  'build.c', 'files.c', 'fixture.c', 'loopback.c', 'measured.c', 'perf-data.c',
  'recording.c', 'scratch.c',
  dependencies: core_dep,
  include_directories: tests_inc,
)
support_dep = declare_dependency(link_with: support_lib, dependencies: core_dep,
                                 include_directories: tests_inc)

json_glib = dependency('json-glib-1.0')
command_dep = declare_dependency(
  link_with: static_library('wick-test-command', 'command.c',
                            dependencies: [support_dep, json_glib]),
  dependencies: [support_dep, json_glib],
)
