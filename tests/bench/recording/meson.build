recording_programs = [
  wick,
  executable('pause', 'pause.c', include_directories: tests_inc, override_options: plain),
  executable('costs', 'costs.c', kwargs: workload_link, dependencies: workload_deps,
             include_directories: tests_inc),
  executable('loops', 'loops.cc', override_options: plain),
]
foreach part : ['pause', 'collector', 'total', 'annotations', 'process', 'memory', 'file',
                'single-threaded', 'tree', 'outside-pause', 'outside-total', 'outside-programs',
                'outside-tracer']
  benchmark('recording-' + part, find_program('recording.py'), args: [part, recording_programs],
            depends: libwick, suite: 'recording', env: test_env, timeout: 900)
endforeach
benchmark('soak', find_program('soak.py'), args: [wick, workload], depends: [libwick, workloads],
          suite: 'soak', env: test_env, timeout: 900)
benchmark('coverage', find_program('coverage.py'), args: [wick, workload], depends: libwick,
          suite: 'recording', env: test_env, timeout: 900)
benchmark('loop-turns', find_program('loop-turns.py'), args: wick, depends: libwick,
          suite: 'recording', env: test_env, timeout: 900)
foreach program : ['json', 'ast']
  benchmark('python-' + program, find_program('python.py'), args: [program, wick], depends: libwick,
            suite: 'recording', env: test_env, timeout: 900)
endforeach
benchmark('locks', find_program('locks.py'),
          args: [wick, executable('locks', 'locks.c', override_options: plain,
                                  dependencies: [dependency('glib-2.0'), dependency('threads')])],
          depends: libwick, suite: 'recording', env: test_env, timeout: 900)
foreach part : ['cost', 'accuracy', 'heaptrack', 'growth']
  benchmark('memory-' + part, find_program('memory.py'), args: [part, wick, heap_workloads[0]],
            depends: libwick, suite: 'recording', env: test_env, timeout: 900)
endforeach
benchmark('jit', find_program('jit.py'), args: wick, depends: libwick, suite: 'recording',
          env: test_env, timeout: 900)
