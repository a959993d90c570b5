runtime_inc = include_directories('.')
wick_headers_inc = include_directories('include')

subdir('format')

# The speed of the handler and the tail calls in interpose/ need the optimizer, and a library that is
# preloaded into plain programs cannot carry a sanitizer.
runtime_options = ['optimization=2', 'b_sanitize=none']
# A handler of the program is entered by a jump, which a shadow stack would take for an attack.
runtime_args = cc.get_supported_arguments('-fcf-protection=none')

# The handler walks its own thread's Python frames with these, and the collector those of others.
python_walk_sources = files(
  'signal/memory-cache.c',
  'signal/python-lines.c',
  'signal/python-objects.c',
  'signal/python-threads.c',
  'signal/python-walk.c',
)

signal_lib = static_library('wick-signal',
  python_walk_sources,
  'signal/account.c',
  'signal/callbacks.c',
  'signal/capture.c',
  'signal/handler.c',
  'signal/held-locks.c',
  'signal/last-stack.c',
  'signal/lock.c',
  'signal/pool.c',
  'signal/program-signal.c',
  'signal/program-stack.c',
  'signal/python-capture.c',
  'signal/sandbox.c',
  'signal/state.c',
  'signal/system.c',
  'signal/threads.c',
  'signal/walk.c',
  c_args: runtime_args,
  include_directories: runtime_inc,
  gnu_symbol_visibility: 'hidden',
  override_options: runtime_options,
  pic: true,
)

strings_lib = static_library('wick-strings', 'signal/strings.c',
  c_args: '-fno-builtin',
  gnu_symbol_visibility: 'hidden',
  override_options: runtime_options + ['b_lto=false'],
  pic: true,
)

runtime_lib = static_library('wick-runtime',
  'api/actions.c',
  'api/allocations.c',
  'api/annotations.c',
  'api/child-environment.c',
  'api/collector-launch.c',
  'api/connection.c',
  'api/definitions.c',
  'api/environment.c',
  'api/event-block.c',
  'api/event-waits.c',
  'api/frame-tables.c',
  'api/gperftools.c',
  'api/lock-holds.c',
  'api/own-thread.c',
  'api/real.c',
  'api/recording.c',
  'api/report.c',
  'api/ticks.c',
  'interpose/exec.c',
  'interpose/frame-tables.c',
  'interpose/gmon.c',
  'interpose/process.c',
  'interpose/signal-actions.c',
  'interpose/signal-masks.c',
  'interpose/spawn.c',
  'interpose/system-calls.c',
  'interpose/threads.c',
  c_args: runtime_args,
  include_directories: [runtime_inc, config_inc],
  gnu_symbol_visibility: 'hidden',
  override_options: runtime_options,
  pic: true,
)

unwind_deps = [
  dependency('glib-2.0', version: '>= 2.74'),
  dependency('libdeflate'),
  dependency('libdw').partial_dependency(compile_args: true, includes: true),
  dependency('libunwind-generic'),
  dependency('libzstd'),
  format_dep,
]
unwind_dep = declare_dependency(
  dependencies: unwind_deps,
  link_with: static_library('wick-unwind',
    'signal/walk.c',
    'unwind/cfi.c',
    'unwind/fault-guard.c',
    'unwind/file-frames.c',
    'unwind/go-frames.c',
    'unwind/go-module.c',
    'unwind/go-switch-calls.c',
    'unwind/go-table.c',
    'unwind/image.c',
    'unwind/kernel-symbols.c',
    'unwind/libunwind.c',
    'unwind/maps.c',
    'unwind/perf-sample.c',
    'unwind/perf-unwind.c',
    'unwind/registered-frames.c',
    'unwind/rule-writer.c',
    'unwind/sections.c',
    'unwind/stack-source.c',
    'unwind/symbols.c',
    'unwind/target.c',
    'unwind/trampolines.c',
    'unwind/unwinder.c',
    dependencies: unwind_deps,
  ),
)

collector_lib = static_library('wick-collecting',
  python_walk_sources,
  'collector/access.c',
  'collector/blocked-calls.c',
  'collector/blocked-stack.c',
  'collector/client-lifecycle.c',
  'collector/client-threads.c',
  'collector/credentials.c',
  'collector/deleted-names.c',
  'collector/events.c',
  'collector/exit-status.c',
  'collector/futex-waits.c',
  'collector/heap.c',
  'collector/jit-dump.c',
  'collector/jit-map.c',
  'collector/jit-names.c',
  'collector/jit-search.c',
  'collector/listener.c',
  'collector/lock-holders.c',
  'collector/loop-finder.c',
  'collector/loop-turns.c',
  'collector/output.c',
  'collector/outside-threads.c',
  'collector/pair-map.c',
  'collector/passes.c',
  'collector/perf-clock.c',
  'collector/proc.c',
  'collector/processes.c',
  'collector/python.c',
  'collector/python-interpreter.c',
  'collector/python-layouts.c',
  'collector/python-places.c',
  'collector/queue.c',
  'collector/resident-memory.c',
  'collector/samples.c',
  'collector/secrets.c',
  'collector/socket-names.c',
  'collector/stacks.c',
  'collector/stream.c',
  'collector/task-status.c',
  'collector/title.c',
  'collector/totals.c',
  'collector/unrecorded.c',
  'collector/waits.c',
  'collector/wake-page.c',
  'signal/account.c',
  dependencies: [unwind_dep, cc.find_library('m')],
)
outside_sources = files(
  'outside/outside.c',
  'outside/perf-rings.c',
  'outside/perf-samples.c',
  'outside/perf-source.c',
  'outside/ring-reader.c',
)
if host_machine.cpu_family() == 'x86_64'
  outside_sources += files(
    'outside/descriptors.c',
    'outside/interrupted-calls.c',
    'outside/ptrace-users.c',
    'outside/remote-call.c',
    'outside/stops.c',
    'outside/tick-timers.c',
    'outside/tracees.c',
    'outside/tracer-samples.c',
    'outside/tracer.c',
  )
  # This target only gives the linter the flags for the other processors' file.
  static_library('wick-no-tracer', 'outside/no-tracer.c', dependencies: unwind_dep,
                 build_by_default: false)
else
  outside_sources += files('outside/no-tracer.c')
endif
collector = executable('wick-collector', 'wick-collector.c', outside_sources,
  link_with: collector_lib,
  dependencies: [unwind_dep, dependency('threads')],
  include_directories: config_inc,
  install: true,
  install_dir: get_option('libdir') / 'wick',
)

# `wick record` preloads these after the runtime. The drop-in never has them.
wrapper_libraries = []
foreach name : ['locks', 'loops']
  wrapper_libraries += shared_module('wick-' + name, 'preload' / name + '.c',
    c_args: ['-fasynchronous-unwind-tables', '-fno-plt'],
    link_args: '-Wl,-z,now,-z,nodelete,-z,noseparate-code',
    gnu_symbol_visibility: 'hidden',
    override_options: runtime_options,
    install: true,
    install_dir: get_option('libdir') / 'wick',
  )
endforeach
# preload/memory/new.c changes the library's own symbol table, so that must share no page with code.
# With plain -Bsymbolic, dlsym would hide from it that the program has a malloc of its own.
wrapper_libraries += shared_module('wick-memory',
  'preload/memory/allocator.c',
  'preload/memory/malloc.c',
  'preload/memory/new.c',
  'preload/memory/python.c',
  'preload/memory/sampled-blocks.c',
  'preload/memory/sampler.c',
  c_args: ['-fasynchronous-unwind-tables', '-fno-plt'],
  link_args: '-Wl,-Bsymbolic-functions,-z,now,-z,nodelete,-z,separate-code',
  gnu_symbol_visibility: 'hidden',
  override_options: runtime_options,
  install: true,
  install_dir: get_option('libdir') / 'wick',
)
wrapper_libraries += shared_module('wick-jit',
  'preload/jit-java-agent.c',
  'preload/jit-java-methods.c',
  'preload/jit-memory-dump.c',
  'preload/jit-node-files.c',
  'preload/jit-options.c',
  link_args: '-Wl,-z,now,-z,nodelete,-z,noseparate-code',
  gnu_symbol_visibility: 'hidden',
  override_options: runtime_options,
  install: true,
  install_dir: get_option('libdir') / 'wick',
)

runtime_link = {
  'link_whole': [signal_lib, strings_lib, runtime_lib],
  'link_args': [
    '-Wl,--version-script=' + meson.current_source_dir() / 'wick.map',
    '-Wl,-Bsymbolic,-z,now,-z,nodelete,-z,noseparate-code',
  ],
  # Whatever builds the library also builds what a recording needs beside it.
  'link_depends': [files('wick.map'), collector, wrapper_libraries],
  'override_options': runtime_options,
  'soversion': 0,
  'install': true,
}
libwick = shared_library('wick', kwargs: runtime_link)
# The same code under gperftools' name. It cannot merely depend on libwick, which would then come
# after libc and interpose nothing.
libprofiler = shared_library('profiler', kwargs: runtime_link, install_dir: get_option('libdir') / 'wick')

install_headers('include/wick.h')
install_headers('include/wick/sampler.h', 'include/wick/profile-handler.h', subdir: 'wick')
install_headers('include/wick/gperftools/profiler.h', subdir: 'wick/gperftools')

# A program that only sets CPUPROFILE uses no symbol of the library, and --as-needed would drop it.
keep_library = '-Wl,--push-state,--no-as-needed,@0@,--pop-state'
pkgconfig_libs = [keep_library.format('-lwick')]
if get_option('prefix') != '/usr'
  # By its path, since Meson drops a -L that no plain -l follows.
  pkgconfig_libs = [keep_library.format('${libdir}/libwick.so'), '-Wl,-rpath,${libdir}']
endif
import('pkgconfig').generate(
  name: 'wick',
  description: 'Runtime of the Wick sampling profiler',
  subdirs: ['.', 'wick'],
  libraries: pkgconfig_libs,
  variables: ['runtime=${libdir}/libwick.so.0'],
)

wick_headers_dep = declare_dependency(include_directories: [wick_headers_inc, include_directories('include/wick')])
wick_dep = declare_dependency(
  dependencies: wick_headers_dep,
  link_with: libwick,
  link_args: keep_library.format(libwick.full_path()),
)
meson.override_dependency('wick', wick_dep)
