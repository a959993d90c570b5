/* Creates and finishes the file that a recording is written to.
 *
 * Recording must not destroy an earlier profile or an unrelated file. A profile at the same path is
 * renamed to FILE.old, and renamed back if the program cannot be started. Any other file is
 * refused. A FIFO or device cannot be sealed in place, so the recording goes to a scratch file and
 * is copied at the end. */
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

/* Without a name it is a scratch file, which wick_destination_free() deletes. */
WickDestination *wick_destination_new (const char *name, guint64 period_us, GError **error);
void wick_destination_free (WickDestination *destination);

/* For a recording that did not start: removes the new file and puts back the previous one. */
void wick_destination_restore_previous (WickDestination *destination);
/* Call these three in this order. After a failure the file still holds every sample. */
gboolean wick_destination_seal (WickDestination *destination, GError **error);
gboolean wick_destination_add_symbols (WickDestination *destination, GError **error);
gboolean wick_destination_copy_to_device (WickDestination *destination, GError **error);

/* Sets the error for a failed write; `result` is -errno. Returns whether it was 0. */
gboolean wick_check_write (int result, const char *name, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickDestination, wick_destination_free)
