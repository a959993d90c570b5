symbols_test = executable('test-symbols',
  'main.c',
  'support.c',
  'test-agreement.c',
  'test-damage.c',
  'test-debug-info.c',
  'test-go.c',
  'test-names.c',
  'test-record.c',
  'test-source.c',
  'test-stored.c',
  'test-stripped.c',
  'test-toolchains.c',
  dependencies: support_dep,
)

# -r, since GLib's -p passes over the tests in a group's subgroups.
foreach group, suites : {
  'toolchains': [],
  'debug-info': ['sanitize'],
  'names': ['sanitize'],
  'stripped': ['sanitize'],
  'go': ['sanitize'],
  'stored': ['sanitize'],
  'damage': ['sanitize'],
  'agreement': [],
  'source': ['sanitize'],
  'record': [],
}
  test('symbols-' + group, symbols_test, args: ['-r', '/' + group],
    suite: ['symbols'] + suites, env: test_env, depends: [wick, libwick], timeout: 600)
endforeach

benchmark('symbols-agreement', symbols_test, args: ['-r', '/agreement', '-m', 'thorough'],
  env: test_env, timeout: 600)

benchmark('symbols-go', symbols_test, args: ['-r', '/go', '-m', 'thorough'],
  env: test_env, timeout: 600)

if build_viewer
  test('symbols-assembly',
    executable('test-assembly', 'test-assembly.c', 'support.c',
               dependencies: [assembly_dep, support_dep]),
    suite: 'symbols', env: test_env, timeout: 600)
endif

# The tests build these themselves. This target only gives the linter their flags.
static_library('symbols-workloads',
  'workloads/plugin-host.c',
  'workloads/plugin.c',
  'workloads/probe-main.c',
  'workloads/probe-one.c',
  'workloads/probe-two.c',
  build_by_default: false,
)
