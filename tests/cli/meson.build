cli_workload = executable('cli-workload', 'workload.c',
  dependencies: [wick_headers_dep, dependency('threads')],
  override_options: ['b_sanitize=none'],
)
cli_static_workload = executable('cli-static-workload', 'workload.c',
  link_args: '-static',
  dependencies: [wick_headers_dep, dependency('threads')],
  override_options: ['b_sanitize=none'],
)
family = executable('family', 'family.c',
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none'],
)
static_family = executable('static-family', 'family.c',
  link_args: '-static',
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none'],
)

cli_test = executable('test-cli',
  'main.c',
  'test-export.c',
  'test-files.c',
  'test-filters.c',
  'test-findings.c',
  'test-info.c',
  'test-limits.c',
  'test-measures.c',
  'test-memory.c',
  'test-names.c',
  'test-processes.c',
  'test-programs.c',
  'test-report.c',
  'test-states.c',
  'test-trust.c',
  'test-usage.c',
  'test-waits.c',
  c_args: ['-DWORKLOAD="@0@"'.format(cli_workload.full_path()),
           '-DFAMILY="@0@"'.format(family.full_path()),
           '-DSTATIC_FAMILY="@0@"'.format(static_family.full_path()),
           '-DSTATIC_WORKLOAD="@0@"'.format(cli_static_workload.full_path())],
  dependencies: [command_dep, dependency('cairo')],
)
cli_options = {
  'depends': [cli_static_workload, cli_workload, family, static_family, wick, wick_example, libwick],
  'env': test_env,
  'protocol': 'tap',
  'timeout': 600,
}

foreach group : ['export', 'files', 'filters', 'findings', 'info', 'limits', 'measures', 'memory',
                 'names', 'processes', 'programs', 'report', 'states', 'trust', 'usage', 'waits']
  # A sanitizer cannot run under a limit on memory, so those tests run in both builds.
  test('cli-' + group, cli_test, args: ['-r', '/' + group], kwargs: cli_options,
    suite: ['cli', group == 'limits' ? 'core' : 'sanitize'])
endforeach
