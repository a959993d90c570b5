perf_workloads = []
foreach name : ['hot', 'other']
  perf_workloads += executable('perf-workload-' + name, 'workload.c',
    c_args: ['-DLEAF=' + name, '-fno-omit-frame-pointer', '-fno-optimize-sibling-calls'],
    link_args: '-Wl,--build-id',
    dependencies: dependency('threads'),
    override_options: ['b_sanitize=none', 'optimization=0', 'debug=true'],
  )
endforeach

test('perf-data',
  executable('test-perf-data', 'main.c', 'support.c', 'test-model.c', 'test-names.c',
             'test-records.c', dependencies: support_dep),
  depends: perf_workloads,
  suite: ['exchange', 'sanitize'], env: test_env, protocol: 'tap', timeout: 300,
)

test('perf-recordings',
  executable('test-perf-recordings', 'support.c', 'test-recordings.c', dependencies: command_dep),
  depends: [wick, perf_workloads],
  suite: 'exchange', env: test_env, protocol: 'tap', timeout: 300,
)
