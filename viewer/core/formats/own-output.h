/* Tells whether an existing file is of the format that an export is about to write over it. The
 * readers accept much that merely resembles a profile; these tests accept far less. */
#pragma once

#include "core/formats/export.h"

gboolean wick_is_cpuprofile_output (GBytes *content, const WickExportSource *source);
gboolean wick_is_folded_output (GBytes *content, const WickExportSource *source);
gboolean wick_is_pprof_output (GBytes *content, const WickExportSource *source);
gboolean wick_is_firefox_output (GBytes *content, const WickExportSource *source);

/* Whether the text lies within the first few kilobytes. */
gboolean wick_has_near_start (GBytes *content, const char *text);
