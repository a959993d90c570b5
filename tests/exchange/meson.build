exchange_dep = declare_dependency(
  link_with: static_library('exchange-support', 'support.c', 'fuzz/import-seeds.c', 'fuzz/targets.c',
                            dependencies: support_dep),
  dependencies: support_dep,
)

test('exchange',
  executable('test-exchange', 'main.c', 'test-comparison.c', 'test-explanation.c', 'test-folded.c',
             'test-fuzz.c', 'test-namesakes.c', 'test-perf-script.c', 'test-pprof.c',
             'test-converted.c', 'test-runs.c', dependencies: exchange_dep),
  suite: ['exchange', 'sanitize'], env: test_env, protocol: 'tap', timeout: 300,
)

test('exchange-commands',
  executable('test-exchange-commands', 'process.c', 'test-clients.c', 'test-diff.c',
             'test-explain.c', 'test-gate.c',
             dependencies: [exchange_dep, command_dep]),
  depends: [wick, wick_example, libwick],
  suite: 'exchange', env: test_env, protocol: 'tap', timeout: 300,
)

test('exchange-references',
  executable('test-references', 'test-references.c', dependencies: [exchange_dep, command_dep]),
  suite: ['exchange', 'sanitize'], env: test_env, protocol: 'tap', timeout: 300,
)

# The test compiles it without optimization or sanitizers. This gives lint a command for it.
executable('legacy-writer', 'legacy-writer.c', build_by_default: false)

# fuzz/run builds and runs it. Any compiler has a command for the library, which lint needs.
libfuzzer_entry = static_library('libfuzzer-entry', 'fuzz/libfuzzer.c', dependencies: exchange_dep,
                                 build_by_default: false)
if cc.get_id() == 'clang'
  executable('fuzzer', link_whole: libfuzzer_entry, dependencies: exchange_dep,
             link_args: '-fsanitize=fuzzer', build_by_default: false)
endif
