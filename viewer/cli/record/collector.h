/* Starts the collector process for `wick record`, and sends it orders over a control socket. */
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

/* The file at `output_path` must already have the header that wick_file_begin() writes. */
WickCollector *wick_collector_start (const WickCollectorOptions *options, const char *output_path,
                                     GError **error);
/* Waits until the order is carried out. Returns the number of recorded processes that still run. */
guint wick_collector_order (WickCollector *collector, WickOrder order);
gboolean wick_collector_has_ended (const WickCollector *collector);
/* `kind` is WICK_ORDER_ATTACH or WICK_ORDER_FOLLOW. */
WickAttachResult wick_collector_attach (WickCollector *collector, WickOrderKind kind, pid_t pid);
/* With `keeps_running` the collector goes on recording the remaining processes, and seals the file
 * after they end. Otherwise it quits. Frees `collector`. */
void wick_collector_disconnect (WickCollector *collector, gboolean keeps_running);
