/* What a cpuprofile can hold beside its recording: source files, and a saved view. */
#pragma once

#include "core/profile/builder.h"

G_BEGIN_DECLS

typedef struct
{
  char *file; /* as the frames name it */
  GBytes *text;
  guint64 mtime_ns; /* of the file that the text was read from */
} WickStoredSource;

void wick_profile_builder_mark_as_cpuprofile (WickProfileBuilder *builder);
/* The arguments are copied. Of two texts for one file, the newer one stays. */
void wick_profile_builder_add_source (WickProfileBuilder *builder, const WickStoredSource *source);
/* `view` is as wick_saved_view_encode() makes it. It replaces an earlier one. */
void wick_profile_builder_set_view (WickProfileBuilder *builder, GBytes *view);

/* Returns NULL if the profile does not hold that file. */
const WickStoredSource *wick_profile_find_source (const WickProfile *profile, const char *file);
/* Returns every WickStoredSource, sorted by name. The profile owns them. */
GPtrArray *wick_profile_list_sources (const WickProfile *profile);
/* Returns NULL if the profile has no saved view. */
GBytes *wick_profile_get_view (const WickProfile *profile);

G_END_DECLS
