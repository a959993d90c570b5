/* Groups the lines of `perf script` text into samples. */
#pragma once

#include "core/formats/common/lines.h"
#include "core/formats/perf/perf-script-syntax.h"

typedef struct
{
  WickPerfHeading heading;
  GArray *stack; /* of WickPerfFrame, innermost first */
  WickLines lines;

  /* Private. */
  gboolean wants_frames;
  gboolean has_line;     /* the current line is not used yet */
  gboolean has_headings; /* FALSE if only the fields of frames are printed */
  gboolean lacks_events; /* the field `event` is known not to be printed */
  gboolean has_modules;  /* some frame so far has had one */
  WickPerfFields fields; /* of the first heading */
} WickPerfSamples;

gboolean wick_perf_samples_recognize (WickBytes file);

/* Without `wants_frames` the stacks are not filled, which is faster. */
WickPerfSamples wick_perf_samples_of (WickBytes file, gboolean wants_frames);
void wick_perf_samples_clear (WickPerfSamples *samples);
/* Moves to the next sample. Lines that cannot be read are counted in `lines`. */
gboolean wick_perf_samples_next (WickPerfSamples *samples);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickPerfSamples, wick_perf_samples_clear)
