#include "config.h"

#include "ui/panels/source-job.h"

#include <glib/gi18n.h>

#include "core/util/text.h"
#include "ui/widgets/listing-view.h"

WickSourceJob *
wick_source_job_new (WickAnalysis *analysis, guint32 function, gboolean assembly,
                     WickLoadOptions *options, GCancellable *cancellable)
{
  WickSourceJob *job = g_new0 (WickSourceJob, 1);

  job->analysis = g_object_ref (analysis);
  job->function = function;
  job->assembly = assembly;
  job->options = options;
  job->cancellable = g_object_ref (cancellable);
  return job;
}

void
wick_source_job_free (WickSourceJob *job)
{
  g_clear_pointer (&job->listing, wick_listing_unref);
  g_clear_pointer (&job->amounts, g_array_unref);
  g_clear_error (&job->error);
  g_object_unref (job->analysis);
  g_object_unref (job->cancellable);
  wick_load_options_free (job->options);
  g_free (job->note);
  g_free (job);
}

/* Returns the file of the function's heaviest line. If no sample of the function passes the filter,
 * returns the file of any of its lines. */
static const char *
choose_file (const WickProfile *profile, guint32 function, GArray *lines)
{
  for (guint i = 0; i < lines->len; i++)
    if (g_array_index (lines, WickLineRow, i).line > 0)
      return g_array_index (lines, WickLineRow, i).file;
  for (guint32 i = 0; i < profile->n_frames; i++)
    if (profile->frames[i].function == function && profile->frames[i].line > 0)
      return profile->frames[i].file;
  /* A JIT compiler gives the position of a function, but no lines for its instructions. */
  return profile->functions[function].line > 0 ? profile->functions[function].file : NULL;
}

static char *
compose_note (const WickSourceJob *job, GArray *lines, gboolean lacks_lines)
{
  const WickListing *listing = job->listing;
  g_autoptr (GStrvBuilder) notes = g_strv_builder_new ();
  g_auto (GStrv) sentences = NULL;
  guint64 weight_elsewhere = 0;

  if (listing->warning != NULL)
    g_strv_builder_add (notes, listing->warning);
  if (lacks_lines)
    g_strv_builder_add (notes,
                        _ ("To see the source, build with -g or install the debug package."));
  if (listing->rows->len > WICK_LISTING_VIEW_MAX_ROWS)
    g_strv_builder_add (notes, _ ("Only a part of this long listing is shown."));

  for (guint i = 0; listing->file != NULL && i < lines->len; i++)
    {
      const WickLineRow *line = &g_array_index (lines, WickLineRow, i);

      if (line->file != listing->file || line->line - 1 >= listing->rows->len)
        weight_elsewhere += line->total.weight;
    }
  if (weight_elsewhere > 0)
    {
      g_autofree char *weight = wick_format_weight (listing->profile, weight_elsewhere);
      g_autofree char *text =
          g_strdup_printf (wick_measure_is_time (listing->profile->measure)
                               ? _ ("%s of its time is on no line of this file.")
                               : _ ("%s of its total is on no line of this file."),
                           weight);

      g_strv_builder_add (notes, text);
    }
  sentences = g_strv_builder_end (notes);
  return sentences[0] != NULL ? g_strjoinv (" ", sentences) : NULL;
}

void
wick_source_job_run (WickSourceJob *job)
{
  WickProfile *profile = wick_analysis_get_profile (job->analysis);
  g_autoptr (GArray) lines = wick_list_function_lines (job->analysis, job->function);
  const char *file = job->file != NULL ? job->file : choose_file (profile, job->function, lines);
  gboolean lacks_lines = file == NULL;

  job->assembly |= lacks_lines;
  if (job->assembly)
    file = NULL;
  if (job->listing != NULL
      && (job->listing->profile != profile || job->listing->function != job->function
          || job->listing->file != file))
    g_clear_pointer (&job->listing, wick_listing_unref);

  if (job->listing == NULL && job->assembly)
    job->listing = wick_listing_new_assembly (profile, job->function, job->options,
                                              job->cancellable, &job->error);
  else if (job->listing == NULL)
    job->listing = wick_listing_new_source (profile, job->function, file, job->options,
                                            job->cancellable, &job->error);
  if (job->listing == NULL)
    return;
  job->amounts = wick_listing_count (job->listing, job->analysis);
  job->note = compose_note (job, lines, lacks_lines);
}
