/* The collector process that `wick record` starts, and the orders that it gives it. */
#pragma once

#include "channel/protocol.h"

#include <glib.h>

typedef struct
{
  GPid pid;
  char *address; /* the value of WICK_COLLECTOR */
  gboolean has_died;
  int control_fd;
} WickCollector;

/* `output_path` is a file that wick_file_begin has begun. */
WickCollector *wick_collector_start (const WickCollectorOptions *options, const char *output_path,
                                     GError **error);
/* Returns once it is done, with the number of processes that still run. */
guint wick_collector_order (WickCollector *collector, WickOrder order);
/* With `lets_it_run` it goes on for the processes that are left, and seals the file after them. */
void wick_collector_leave (WickCollector *collector, gboolean lets_it_run);
