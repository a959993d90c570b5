
benchmark('symbols', find_program('symbols.py'),
  args: executable('symbolize', 'symbolize.c', dependencies: symbols_dep),
  env: test_env,
  timeout: 900,
)

# Linked whole, so that there is much code with debug info for the addresses to lie in.
generate_profile = executable('generate-profile', 'generate-profile.c',
  dependencies: core_deps,
  link_whole: core_lib,
)
benchmark('large-profile', find_program('large-profile.py'),
  args: [generate_profile, executable('analyze', 'analyze.c', dependencies: core_dep), wick],
  env: test_env,
  timeout: 900,
)

benchmark('large-trace', find_program('large-trace.py'), args: wick, env: test_env, timeout: 900)

benchmark('perf-data', find_program('perf-data.py'), args: [wick, wick_example, '300'],
          env: test_env, timeout: 900)

benchmark('gate', find_program('gate.py'), args: wick, depends: libwick, env: test_env, timeout: 1800)

if build_viewer
  benchmark('viewer', find_program('viewer.py'),
    args: [
      wick_viewer,
      shared_module('first-paint', 'first-paint.c', dependencies: gtk_dep),
      executable('empty-window', 'empty-window.c', dependencies: gtk_dep),
      executable('interact', 'interact.c', dependencies: harness_dep),
      generate_profile,
      wick,
      wick_example,
    ],
    depends: compiled_schemas,
    env: test_env,
    timeout: 900,
  )
endif
subdir('recording')
