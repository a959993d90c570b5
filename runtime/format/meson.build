# The collector and the viewer link this. The library in the program only includes records.h.
format_deps = [dependency('glib-2.0', version: '>= 2.74'), dependency('libdeflate')]

format_lib = static_library('wick-format',
  'address-space.c',
  'chunk.c',
  'cursor.c',
  'file.c',
  'heap-records.c',
  'id-table.c',
  'older-blocks.c',
  'python-records.c',
  'program-file.c',
  'jit-records.c',
  'record-table.c',
  'records.c',
  'seal.c',
  'stream-writer.c',
  'summation.c',
  'wait-records.c',
  dependencies: format_deps,
  include_directories: runtime_inc,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
format_dep = declare_dependency(link_with: format_lib, dependencies: format_deps,
                                include_directories: runtime_inc)
