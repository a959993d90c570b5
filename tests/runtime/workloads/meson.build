plain = ['debug=true', 'optimization=2', 'b_sanitize=none']
workload_deps = [dependency('threads'), wick_headers_dep]
workload_sources = files(
  'accuracy.c',
  'annotated.c',
  'attached.c',
  'checked-server.c',
  'announced-code.c',
  'generated-code.c',
  'late-loading.c',
  'libraries.c',
  'loops.c',
  'names.c',
  'own-handlers.c',
  'periodic.c',
  'processes.c',
  'sandboxes.c',
  'signals.c',
  'stacks.c',
  'traced.c',
  'tree.c',
  'workload.c',
)
workload_lib = static_library('workload', workload_sources, dependencies: workload_deps,
                              override_options: plain)
# Bound at once: the loader's lazy binding would not fit on the small fibers.
workload_link = { 'link_whole': workload_lib, 'override_options': plain, 'link_args': '-Wl,-z,now' }
gperftools_dep = dependency('libprofiler')

workload = executable('workload', kwargs: workload_link)
workloads = [
  workload,
  executable('workload-linked', kwargs: workload_link, dependencies: wick_dep),
  executable('static', 'static.c', link_args: '-static', override_options: plain),
  executable('python-host', 'python-host.c', override_options: plain),
  executable('future-python', 'future-python.c', export_dynamic: true, override_options: plain),
  executable('client', 'client.c', dependencies: gperftools_dep, override_options: plain),
  executable('waits', 'waits.cc', dependencies: [workload_deps, dependency('glib-2.0')],
             override_options: plain),
  shared_module('plugin-cxx', 'plugin-cxx.cc', name_prefix: '', dependencies: workload_deps,
                override_options: plain),
  shared_module('plugin-pidfd-spawn', 'plugin-pidfd-spawn.c', name_prefix: '', override_options: plain),
  shared_module('plugin-slow-start', 'plugin-slow-start.c', name_prefix: '', override_options: plain),
  shared_module('plugin-unwind', 'plugin-unwind.c', name_prefix: '',
                dependencies: dependency('libunwind-generic'), override_options: plain),
]
foreach name, frame_bytes : { 'a': 256, 'b': 1024 }
  workloads += shared_module('plugin-' + name, 'plugin.c', name_prefix: '', override_options: plain,
    c_args: ['-DPLUGIN_FUNCTION=work_in_' + name, '-DPLUGIN_FRAME_BYTES=@0@'.format(frame_bytes)])
endforeach
workloads += shared_module('plugin-names', 'plugin-names.c', name_prefix: '', override_options: plain,
  c_args: ['-fno-asynchronous-unwind-tables', '-fno-unwind-tables'])

plugin_early = shared_library('plugin-early', 'plugin-early.c', override_options: plain)
heap_lib = static_library('heap', 'heap.cc', dependencies: workload_deps,
                          override_options: plain + ['cpp_std=gnu++17'])
heap_workloads = []
foreach name, library : { 'heap': [], 'heap-jemalloc': ['-l:libjemalloc.so.2'],
                          'heap-tcmalloc': ['-ltcmalloc_minimal'] }
  heap_workloads += executable(name, link_whole: heap_lib, link_with: plugin_early,
                               link_args: library, override_options: plain)
endforeach
workloads += heap_workloads + [
  executable('heap-host', 'heap-host.c', override_options: plain),
  executable('heap-host-own-malloc', 'heap-host.c', c_args: '-DHAS_OWN_MALLOC',
             override_options: plain),
  executable('heap-host-asan', 'heap-host.c', c_args: '-fsanitize=address',
             link_args: '-fsanitize=address', override_options: plain),
  shared_module('plugin-new', 'plugin-new.cc', name_prefix: '', override_options: plain),
]
