#include "core/util/parallel.h"

typedef struct
{
  WickJob job;
  gpointer data;
} Call;

static gpointer
run_call (gpointer data)
{
  const Call *call = data;

  call->job (call->data);
  return NULL;
}

void
wick_run_both (gsize n_rows, WickJob first, gpointer first_data, WickJob second,
               gpointer second_data)
{
  Call call = { second, second_data };
  GThread *thread = n_rows >= WICK_ROWS_WORTH_A_THREAD
                        ? g_thread_try_new ("wick-job", run_call, &call, NULL)
                        : NULL;

  first (first_data);
  if (thread != NULL)
    g_thread_join (thread);
  else
    second (second_data);
}
