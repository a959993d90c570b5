/* The readers and writers of other tools' formats. */
#pragma once

#include "core/formats/common/reader.h"
#include "core/formats/export.h"

extern const WickReader wick_pprof_reader;
extern const WickReader wick_perf_script_reader;
/* It takes any text whose lines end in numbers, so it is asked last. */
extern const WickReader wick_folded_reader;

gboolean wick_write_folded (const WickExportSource *source, GOutputStream *stream,
                            GCancellable *cancellable, GError **error);
gboolean wick_write_pprof (const WickExportSource *source, GOutputStream *stream,
                           GCancellable *cancellable, GError **error);
gboolean wick_write_firefox (const WickExportSource *source, GOutputStream *stream,
                             GCancellable *cancellable, GError **error);

/* Adds a function of which another tool gave the name: demangles and shortens it, and knows the
 * names that Wick's own exports give to frames that are not code. */
guint32 wick_add_foreign_function (WickProfileBuilder *builder, const WickFunction *function);
