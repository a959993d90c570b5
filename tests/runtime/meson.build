subdir('workloads')

runtime_test = executable('test-runtime',
  'attach.c',
  'main.c',
  'run.c',
  'test-accuracy.c',
  'test-annotations.c',
  'test-collector.c',
  'test-drop-in.c',
  'test-flight.c',
  'test-go.c',
  'test-harm.c',
  'test-jit.c',
  'test-library.c',
  'test-loops.c',
  'test-memory.c',
  'test-names.c',
  'test-outside-harm.c',
  'test-outside.c',
  'test-programs.c',
  'test-record.c',
  'test-last-stack.c',
  'test-tree.c',
  'test-waits.c',
  dependencies: [command_dep, support_dep, unwind_dep],
  link_with: signal_lib,
)

# These run alone, and first. The kernel's tick is coarser for a thread that shares its core, and the
# flight recorder's budgets are in elapsed time.
alone = ['accuracy', 'flight']
# The longest of the others start next.
priorities = { 'accuracy': 20, 'flight': 20, 'harm': 15, 'programs': 15 }
foreach group : ['accuracy', 'annotations', 'collector', 'drop-in', 'flight', 'go', 'harm', 'jit',
                 'library', 'loops', 'memory', 'names', 'outside', 'outside-harm', 'programs',
                 'record', 'tree', 'waits']
  test('runtime-' + group, runtime_test, args: ['-r', '/' + group],
    depends: [wick, libwick, libprofiler, workloads],
    suite: 'runtime', env: test_env, protocol: 'tap', timeout: 900,
    is_parallel: group not in alone, priority: priorities.get(group, 10))
endforeach

python_test = executable('test-python', 'test-python.c', 'attach.c', 'pythons.c', 'run.c',
  dependencies: [support_dep, unwind_dep],
  link_with: collector_lib,
)
test('runtime-python', python_test, depends: [wick, libwick, workloads],
  suite: 'runtime', env: test_env, protocol: 'tap', timeout: 900, priority: 10)
test('runtime-python-walk',
  executable('test-python-walk', 'test-python-walk.c', dependencies: unwind_dep,
             link_with: collector_lib),
  suite: ['runtime', 'sanitize'], env: test_env, protocol: 'tap')

rules_test = executable('test-rules', 'test-rules.c',
  dependencies: [unwind_dep, dependency('libdw'), dependency('libelf')],
)
test('runtime-rules', rules_test, suite: 'runtime', env: test_env, protocol: 'tap')

# The test builds its program itself. This target only gives the linter its flags.
static_library('stepped', 'workloads/stepped.c', build_by_default: false)
stepping_test = executable('test-stepping', 'test-stepping.c', dependencies: support_dep)
test('runtime-stepping', stepping_test, suite: 'runtime', env: test_env, protocol: 'tap', timeout: 300)
benchmark('runtime-stepping', stepping_test, args: ['-m', 'thorough'], env: test_env, timeout: 600)

parts_test = executable('test-parts', 'test-parts.c',
  '../../runtime/signal/sandbox.c',
  dependencies: unwind_dep,
  link_with: collector_lib,
)
test('runtime-parts', parts_test, suite: ['runtime', 'sanitize'], env: test_env, protocol: 'tap')

test('runtime-loop-finder',
  executable('test-loop-finder', 'test-loop-finder.c', dependencies: unwind_dep,
             link_with: collector_lib),
  suite: ['runtime', 'sanitize'], env: test_env, protocol: 'tap')

hostile_test = executable('test-hostile', 'test-hostile.c', 'hostile-client.c', 'hostile-fixture.c',
  dependencies: support_dep,
)
test('runtime-hostile', hostile_test, depends: [collector, libwick, workloads],
  suite: ['runtime', 'sanitize'], env: test_env, protocol: 'tap', timeout: 300, priority: 5)

test('runtime-jit-records',
  executable('test-jit-records', 'test-jit-records.c', dependencies: support_dep,
             link_with: collector_lib),
  suite: ['runtime', 'sanitize'], env: test_env, protocol: 'tap',
)
