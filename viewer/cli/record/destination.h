/* The file that a recording goes to, from its empty beginning to its sealed end. */
#pragma once

#include <glib.h>

typedef struct
{
  char *name;     /* as the user gave it, or NULL for a scratch file */
  char *path;     /* absolute; what the collector appends to */
  char *old_path; /* where the file that was there went, or NULL */
  int fd;
  int device_fd; /* a FIFO or device gets a copy at the end, and `path` is a scratch file */
  guint64 run_id;
} WickDestination;

/* Without a name it is a scratch file, which goes when this is freed. */
WickDestination *wick_destination_new (const char *name, guint64 period_us, GError **error);
void wick_destination_free (WickDestination *destination);

/* Nothing was recorded after all: puts back the file that was there. */
void wick_destination_withdraw (WickDestination *destination);
/* These come in this order. After a failure the file still holds every sample. */
gboolean wick_destination_seal (WickDestination *destination, GError **error);
gboolean wick_destination_add_symbols (WickDestination *destination, GError **error);
gboolean wick_destination_deliver (WickDestination *destination, GError **error);

/* Sets the error for a failed write; `result` is -errno. Returns whether it was 0. */
gboolean wick_check_write (int result, const char *name, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickDestination, wick_destination_free)
