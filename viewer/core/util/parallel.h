#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define WICK_ROWS_WORTH_A_THREAD 100000

typedef void (*WickJob) (gpointer data);

/* Runs both jobs and returns when both are done. They run side by side if the work, of `n_rows`
 * rows, is worth a thread. */
void wick_run_both (gsize n_rows, WickJob first, gpointer first_data, WickJob second,
                    gpointer second_data);

G_END_DECLS
