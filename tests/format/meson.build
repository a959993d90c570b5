test('format',
  executable('test-format', 'main.c', 'test-chunk.c', 'test-cursor.c', 'test-record-table.c',
             'test-seal.c', dependencies: support_dep),
  suite: 'format', env: test_env, protocol: 'tap', timeout: 300,
)
