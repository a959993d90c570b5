if build_viewer
  foreach script : ['completion', 'desktop', 'installed', 'locales', 'manual', 'releases', 'translations']
    test(script, find_program('/usr/bin/python3'), args: ['-B', files('test-' + script + '.py')],
         env: test_env, depends: [wick, wick_viewer, libwick, libprofiler, wick_example, catalogs, desktop_data],
         protocol: 'tap', suite: 'ship', timeout: 300)
  endforeach
endif

test('includes', find_program('/usr/bin/python3'), args: ['-B', files('test-includes.py')],
     env: test_env, protocol: 'tap', suite: 'ship')

# The tests build these as a project of their own. Here they only get a compile command, for lint.
static_library('consumer', 'consumer/calls.c', 'consumer/only-links.c', dependencies: wick_headers_dep,
               build_by_default: false)
# Likewise for this one, which build-aux/check-aarch64 builds.
static_library('wide-vectors', 'wide-vectors.c', build_by_default: false)
