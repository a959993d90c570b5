/* Opens profiles of any format that Wick reads, gzipped or not. */
#pragma once

#include "core/formats/common/load-options.h"
#include "core/profile/profile.h"
#include "core/util/error.h"

G_BEGIN_DECLS

/* Several paths are merged, each starting at time 0. The path `-` is standard input. If a damaged
 * file still has something to show, the damage becomes a notice in the profile. Errors name the
 * file. The call blocks. */
WickProfile *wick_load (const char *const *paths, const WickLoadOptions *options,
                        GCancellable *cancellable, GError **error);
/* `name` is used as the file's name in messages. */
WickProfile *wick_load_bytes (GBytes *bytes, const char *name, const WickLoadOptions *options,
                              GCancellable *cancellable, GError **error);

G_END_DECLS
