#include "core/formats/pprof/dropped-frames.h"

#include "core/symbols/demangle.h"

/* pprof's expressions take linear time, but GLib's can take exponential time. */
#define LIMITS "(*LIMIT_MATCH=100000)"

struct _WickDroppedFrames
{
  GRegex *drop, *keep;
};

static GRegex *
compile (const char *pattern)
{
  g_autofree char *whole = g_strconcat (LIMITS "^(?:", pattern, ")\\z", NULL);

  return g_regex_new (whole, G_REGEX_RAW, 0, NULL);
}

WickDroppedFrames *
wick_dropped_frames_new (const char *drop, const char *keep)
{
  WickDroppedFrames *self = g_new (WickDroppedFrames, 1);

  *self = (WickDroppedFrames){ compile (drop), compile (keep) };
  if (self->drop == NULL || self->keep == NULL)
    g_clear_pointer (&self, wick_dropped_frames_free);
  return self;
}

void
wick_dropped_frames_free (WickDroppedFrames *self)
{
  g_clear_pointer (&self->drop, g_regex_unref);
  g_clear_pointer (&self->keep, g_regex_unref);
  g_free (self);
}

/* pprof matches a name up to its parameters, and without the dot that PowerPC puts in front. */
static char *
simplify (const char *symbol)
{
  const char *bare = symbol + (*symbol == '.');
  char *name = wick_is_mangled (bare) ? wick_demangle (bare) : g_strdup (bare);

  for (char *at = name; (at = strchr (at, '(')) != NULL; at++)
    if (!g_str_has_prefix (at, "(anonymous namespace)")
        && !(at - name >= 8 && g_str_has_prefix (at - 8, "operator()")))
      {
        *at = '\0';
        break;
      }
  return name;
}

gboolean
wick_dropped_frames_match (const WickDroppedFrames *self, const char *name, gboolean *is_dropped)
{
  g_autofree char *simple = simplify (name);
  g_autoptr (GError) error = NULL;

  *is_dropped = g_regex_match_full (self->drop, simple, -1, 0, 0, NULL, &error)
                && !g_regex_match_full (self->keep, simple, -1, 0, 0, NULL, &error);
  return error == NULL;
}
