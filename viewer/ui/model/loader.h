/* A loader reads a window's files in a thread and gives the profile to the window's document. It
 * reads them again whenever an unfinished recording grows.
 *
 * It emits `changed (WickLoader *)` when the status or the progress changes, and `open-failed
 * (WickLoader *, const char *message)` when a file cannot be opened and the previous profile is
 * still shown. */
#pragma once

#include "core/formats/load.h"
#include "ui/model/document.h"

G_BEGIN_DECLS

#define WICK_TYPE_LOADER (wick_loader_get_type ())
G_DECLARE_FINAL_TYPE (WickLoader, wick_loader, WICK, LOADER, GObject)

typedef enum
{
  WICK_LOADER_EMPTY,
  WICK_LOADER_LOADING, /* The document does not have the new profile yet. */
  WICK_LOADER_FAILED,  /* Loading failed, and there is no previous profile to show. */
  WICK_LOADER_READY,
} WickLoaderStatus;

WickLoader *wick_loader_new (WickDocument *document);

/* Several paths are merged into one profile. See wick_document_set_profile() for `keep_state`. */
void wick_loader_open (WickLoader *self, const char *const *paths, gboolean keep_state);
/* Shows a profile that is already in memory as if it had been read from `path`. */
void wick_loader_show (WickLoader *self, WickProfile *profile, const char *path);
void wick_loader_reload (WickLoader *self);
/* Stops loading, and shows the previous profile if there is one. */
void wick_loader_cancel (WickLoader *self);

/* These say where later loads look for binaries and debug files. */
void wick_loader_set_sysroot (WickLoader *self, const char *sysroot);
void wick_loader_add_symbol_path (WickLoader *self, const char *folder);
/* Returns the sysroot and the symbol paths. Free the result with wick_load_options_free(). */
WickLoadOptions *wick_loader_copy_options (WickLoader *self);

WickLoaderStatus wick_loader_get_status (WickLoader *self);
/* Returns absolute paths, or NULL while the status is WICK_LOADER_EMPTY. */
const char *const *wick_loader_get_paths (WickLoader *self);
/* Call this only while the status is WICK_LOADER_LOADING. */
const char *wick_loader_get_progress (WickLoader *self, double *fraction);
/* Call this only while the status is WICK_LOADER_FAILED. */
const GError *wick_loader_get_error (WickLoader *self);

G_END_DECLS
