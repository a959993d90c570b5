/* Reads a window's files off the main loop into its document, and again while they grow.
 *
 * Signals: `changed (WickLoader *)`, for the status, the progress and the trust report, and
 * `open-failed (WickLoader *, const char *message)` when a file cannot be opened and the profile
 * from before stays. */
#pragma once

#include "core/analysis/trust.h"
#include "core/formats/load.h"
#include "ui/model/document.h"

G_BEGIN_DECLS

#define WICK_TYPE_LOADER (wick_loader_get_type ())
G_DECLARE_FINAL_TYPE (WickLoader, wick_loader, WICK, LOADER, GObject)

typedef enum
{
  WICK_LOADER_EMPTY,
  WICK_LOADER_LOADING, /* until the document has the profile */
  WICK_LOADER_FAILED,  /* and there is no profile to go back to */
  WICK_LOADER_READY,
} WickLoaderStatus;

WickLoader *wick_loader_new (WickDocument *document);

/* Several paths are merged. See wick_document_set_profile() for `keep_state`. */
void wick_loader_open (WickLoader *self, const char *const *paths, gboolean keep_state);
/* Shows a profile that is in memory already, as that of `path`. */
void wick_loader_show (WickLoader *self, WickProfile *profile, const char *path);
void wick_loader_reload (WickLoader *self);
/* Goes back to the profile before, if there is one. */
void wick_loader_cancel (WickLoader *self);

/* For the loads to come. */
void wick_loader_set_sysroot (WickLoader *self, const char *sysroot);
void wick_loader_add_symbol_path (WickLoader *self, const char *folder);
/* Those two, for wick_load_options_free(). */
WickLoadOptions *wick_loader_copy_options (WickLoader *self);

WickLoaderStatus wick_loader_get_status (WickLoader *self);
/* Absolute; NULL while the status is EMPTY. */
const char *const *wick_loader_get_paths (WickLoader *self);
/* While LOADING. */
const char *wick_loader_get_progress (WickLoader *self, double *fraction);
/* While FAILED. */
const GError *wick_loader_get_error (WickLoader *self);
/* While READY. */
const WickTrust *wick_loader_get_trust (WickLoader *self);

G_END_DECLS
