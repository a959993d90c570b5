add_languages('cpp', native: false)

test_env = environment({
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'G_DEBUG': 'fatal-criticals',
  'LC_ALL': 'C.UTF-8',
  'DEBUGINFOD_URLS': '',
  'PYTHONDONTWRITEBYTECODE': '1',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'leaks.supp',
  'WICK_TEST_BUILD_ROOT': meson.project_build_root(),
  'WICK_TEST_SOURCE_ROOT': meson.project_source_root(),
})
tests_inc = include_directories('.')

subdir('support')
subdir('format')
subdir('core')
subdir('symbols')
subdir('exchange')
subdir('import')
subdir('perf')
subdir('render')
subdir('cli')
subdir('runtime')
if build_viewer
  subdir('ui')
endif
subdir('ship')
subdir('bench')
