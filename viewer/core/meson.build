subdir('symbols')

core_sources = files(
  'util/columns.c',
  'util/error.c',
  'util/interner.c',
  'util/locations.c',
  'util/parallel.c',
  'util/paths.c',
  'util/text.c',

  'profile/builder.c',
  'profile/category.c',
  'profile/copy.c',
  'profile/finish.c',
  'profile/number-stacks.c',
  'profile/order-times.c',
  'profile/profile.c',

  'analysis/activity.c',
  'analysis/analysis.c',
  'analysis/blame.c',
  'analysis/call-tree.c',
  'analysis/comparison-text.c',
  'analysis/comparison.c',
  'analysis/endings.c',
  'analysis/explanation.c',
  'analysis/filter.c',
  'analysis/forest.c',
  'analysis/function-ids.c',
  'analysis/functions.c',
  'analysis/inverted.c',
  'analysis/library-calls.c',
  'analysis/lookup.c',
  'analysis/marker-lanes.c',
  'analysis/marker-query.c',
  'analysis/marker-stats.c',
  'analysis/matcher.c',
  'analysis/module-ids.c',
  'analysis/namesakes.c',
  'analysis/neighbours.c',
  'analysis/noise.c',
  'analysis/run-markers.c',
  'analysis/run-noise.c',
  'analysis/runs.c',
  'analysis/search.c',
  'analysis/selection.c',
  'analysis/shape.c',
  'analysis/sides.c',
  'analysis/states.c',
  'analysis/translate.c',
  'analysis/trust.c',
  'analysis/wait-parts.c',

  'formats/common/addresses.c',
  'formats/common/chains.c',
  'formats/common/file-bytes.c',
  'formats/common/foreign.c',
  'formats/common/json-stream.c',
  'formats/common/lines.c',
  'formats/common/span.c',
  'formats/common/symbol-terms.c',
  'formats/exchange.c',
  'formats/export.c',
  'formats/firefox/firefox-writer.c',
  'formats/folded/folded-reader.c',
  'formats/folded/folded-writer.c',
  'formats/load.c',
  'formats/own-output.c',
  'formats/perf/perf-script-reader.c',
  'formats/perf/perf-script-syntax.c',
  'formats/pprof/pprof-reader.c',
  'formats/pprof/pprof-writer.c',
  'formats/wick/cpuprofile-writer.c',
  'formats/wick/cpuprofile.c',
  'formats/wick/id-table.c',
  'formats/wick/memory-map.c',
  'formats/wick/nodes.c',
  'formats/wick/recording-events.c',
  'formats/wick/recording.c',

  'source/listing.c',
  'source/source-file.c',
)
core_sources += custom_target('pprof-messages',
  input: 'formats/pprof/pprof.proto',
  output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
  command: [find_program('protoc-c'), '--c_out=@OUTDIR@', '-I@CURRENT_SOURCE_DIR@/formats/pprof', '@PLAINNAME@'],
)
core_deps = [glib_dep, format_dep, symbols_dep, dependency('libprotobuf-c')]

core_lib = static_library('wick-core', core_sources, dependencies: core_deps)
core_dep = declare_dependency(link_with: core_lib, dependencies: core_deps)

# Apart from the rest, so that `wick` does not load Capstone each time it starts.
if build_viewer
  assembly_deps = [core_dep, dependency('capstone')]
  assembly_dep = declare_dependency(
    link_with: static_library('wick-assembly', 'source/assembly.c', 'source/vector-x86-64.c',
                              dependencies: assembly_deps),
    dependencies: assembly_deps,
  )
endif
