/* Time by what the threads were doing: in user code, in the kernel, blocked or waiting for a CPU.
 */
#pragma once

#include "core/analysis/analysis.h"

G_BEGIN_DECLS

typedef struct
{
  WickAmount amounts[WICK_N_SAMPLE_STATES];
} WickStateTimes;

/* FALSE if the profile has no states, or if its measure is not time or is `blocking`. */
gboolean wick_profile_tells_states (const WickProfile *profile);
/* Of the samples that have `function` in their stack, or of all for WICK_NONE. All are zero unless
 * the profile tells states. */
WickStateTimes wick_sum_states (WickAnalysis *analysis, guint32 function);

/* `280 ms in the kernel, 2.00 s in user code`, translated; NULL if there is no time in either. */
char *wick_state_times_describe_cpu (const WickStateTimes *times);

G_END_DECLS
