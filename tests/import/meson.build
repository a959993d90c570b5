import_dep = declare_dependency(
  link_with: static_library('import-support', 'support.c', dependencies: exchange_dep),
  dependencies: exchange_dep,
)

test('import',
  executable('test-import', 'main.c', 'test-firefox.c', 'test-heap.c', 'test-json.c',
             'test-other-tools.c', 'test-speedscope.c', 'test-trace.c', 'test-v8.c',
             dependencies: import_dep),
  suite: ['exchange', 'sanitize'], env: test_env, protocol: 'tap', timeout: 300,
)

test('import-tools',
  executable('test-import-tools', 'test-tools.c', dependencies: [import_dep, command_dep]),
  depends: wick,
  suite: 'exchange', env: test_env, protocol: 'tap', timeout: 300,
)

# The test compiles this itself. The target only gives clang-tidy its flags.
executable('allocate', 'allocate.c', build_by_default: false)
