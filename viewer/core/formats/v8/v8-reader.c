#include "core/formats/v8/v8-reader.h"

#include "core/formats/v8/v8-profile.h"

#include <glib/gi18n.h>

/* The inspector's reply to Profiler.stop has the profile as a member, and is often saved whole. */
static const WickJson *
unwrap (const WickJson *root)
{
  const WickJson *inner = wick_json_get (root, "profile");

  return inner != NULL ? inner : root;
}

static gboolean
recognize (const WickJson *root)
{
  const WickJson *profile = unwrap (root);

  return wick_json_get (wick_json_first (wick_json_get (profile, "nodes")), "callFrame") != NULL
         || wick_json_get (wick_json_get (profile, "head"), "functionName") != NULL
         || wick_json_get (profile, "timeDeltas") != NULL;
}

static void
read_v8 (WickJsonReader *reader, const WickJson *root)
{
  WickTimedSamples timed = wick_timed_samples_begin (reader);

  wick_v8_read_profile (&timed, wick_profile_builder_get_default_thread (reader->builder),
                        unwrap (root));
  wick_timed_samples_end (&timed);
}

const WickJsonFormat wick_v8_format = { N_ ("V8 CPU profile"), FALSE, recognize, read_v8 };
