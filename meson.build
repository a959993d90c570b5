project('wick', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
i18n = import('i18n')
app_id = 'app.wick.Wick'
build_tools = get_option('tools') and not meson.is_subproject()
build_viewer = build_tools and get_option('viewer')

# Callbacks have fixed signatures, so unused parameters say nothing.
add_project_arguments('-D_GNU_SOURCE', '-Wno-unused-parameter', '-Wshadow', '-Wformat=2',
                      '-Wno-format-nonliteral', language: 'c')
# A newer GLib would call functions deprecated whose successors 2.74 lacks.
add_project_arguments('-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74', language: 'c')

config = configuration_data()
config.set_quoted('GETTEXT_PACKAGE', meson.project_name())
config.set_quoted('WICK_VERSION', meson.project_version())
config.set_quoted('WICK_APP_ID', app_id)
foreach dir : ['bindir', 'libdir', 'datadir', 'localedir']
  config.set_quoted('WICK_' + dir.to_upper(), get_option('prefix') / get_option(dir))
endforeach
configure_file(output: 'config.h', configuration: config)
config_inc = include_directories('.')

subdir('runtime')
if build_tools
  subdir('viewer')
  subdir('data')
  subdir('po')
  if get_option('tests')
    subdir('tests')
  endif
endif
