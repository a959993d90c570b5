#include "cli/record/embed-source.h"

#include "cli/output.h"
#include "core/formats/load.h"
#include "core/formats/wick/attachment-records.h"
#include "core/source/embed.h"
#include "core/symbols/append.h"

#include <glib/gi18n.h>

static void
print_candidates (GPtrArray *candidates, guint n_embedded)
{
  guint n_missing = 0;

  for (guint i = 0; i < candidates->len; i++)
    {
      const WickSourceCandidate *candidate = candidates->pdata[i];

      if (candidate->state == WICK_SOURCE_FOUND)
        wick_cli_warn (_ ("Embedded %s"), candidate->path);
      else if (candidate->state == WICK_SOURCE_MISSING)
        n_missing++;
      else if (candidate->state != WICK_SOURCE_STORED)
        wick_cli_warn (_ ("Left out %s: %s."), candidate->path,
                       wick_source_state_get_obstacle (candidate->state));
    }
  if (n_missing > 0)
    wick_cli_warn (ngettext ("%u source file is not on this machine.",
                             "%u source files are not on this machine.", n_missing),
                   n_missing);
  if (n_embedded == 0)
    wick_cli_warn (_ ("No source was embedded. Compiled code has lines only if built with -g."));
}

gboolean
wick_embed_source (const char *path, GError **error)
{
  const WickLoadOptions options = { .offline = TRUE };
  g_autoptr (WickProfile) profile =
      wick_load ((const char *[]){ path, NULL }, &options, NULL, error);
  g_autoptr (GPtrArray) candidates = NULL, sources = g_ptr_array_new ();
  g_autoptr (GString) lines = g_string_new (NULL);

  if (profile == NULL)
    return FALSE;
  candidates = wick_find_source_candidates (profile, &options);
  for (guint i = 0; i < candidates->len; i++)
    {
      WickSourceCandidate *candidate = candidates->pdata[i];

      if (candidate->state == WICK_SOURCE_FOUND)
        g_ptr_array_add (sources, &candidate->source);
    }
  wick_write_attachments (sources, NULL, lines);
  if (!wick_append_lines_to_file (path, lines, error))
    {
      g_prefix_error (error, _ ("Cannot embed source in %s: "), path);
      return FALSE;
    }
  print_candidates (candidates, sources->len);
  return TRUE;
}
