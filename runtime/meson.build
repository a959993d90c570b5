runtime_inc = include_directories('.')
wick_headers_inc = include_directories('include')

subdir('format')

# Loaded at run time, so only its header is needed here.
libunwind_headers = dependency('libunwind-generic').partial_dependency(compile_args: true, includes: true)

# The speed of the handler and the tail call in interpose/threads.c need the optimizer, and a
# library that is preloaded into plain programs cannot carry a sanitizer.
runtime_options = ['optimization=2', 'b_sanitize=none']

signal_lib = static_library('wick-signal',
  'signal/callbacks.c',
  'signal/capture.c',
  'signal/handler.c',
  'signal/pool.c',
  'signal/program-signal.c',
  'signal/rules.c',
  'signal/thread.c',
  'signal/trail.c',
  'signal/walk.c',
  include_directories: runtime_inc,
  gnu_symbol_visibility: 'hidden',
  override_options: runtime_options,
  pic: true,
)

runtime_lib = static_library('wick-runtime',
  'api/annotations.c',
  'api/environment.c',
  'api/gperftools.c',
  'api/inheritance.c',
  'collector/clocks.c',
  'collector/collector.c',
  'collector/control.c',
  'collector/engine.c',
  'collector/events.c',
  'collector/held-signals.c',
  'collector/keeper.c',
  'collector/libunwind.c',
  'collector/lock.c',
  'collector/maps.c',
  'collector/module.c',
  'collector/modules.c',
  'collector/output.c',
  'collector/proc.c',
  'collector/real.c',
  'collector/recording.c',
  'collector/report.c',
  'collector/samples.c',
  'collector/shortfall.c',
  'collector/stacks.c',
  'collector/threads.c',
  'collector/unwinder.c',
  'collector/wall.c',
  'interpose/credentials.c',
  'interpose/exec.c',
  'interpose/process.c',
  'interpose/signal-actions.c',
  'interpose/signal-masks.c',
  'interpose/threads.c',
  format_sources,
  dependencies: libunwind_headers,
  include_directories: [runtime_inc, config_inc],
  gnu_symbol_visibility: 'hidden',
  override_options: runtime_options,
  pic: true,
)

runtime_link = {
  'link_whole': [signal_lib, runtime_lib],
  'link_args': [
    '-Wl,--version-script=' + meson.current_source_dir() / 'wick.map',
    '-Wl,-Bsymbolic,-z,now,-z,nodelete',
  ],
  'link_depends': files('wick.map'),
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
