#include "config.h"

#include "core/analysis/endings.h"

#include "core/analysis/process-text.h"
#include "core/analysis/process-tree.h"
#include "core/util/columns.h"
#include "core/util/text.h"

#include <glib/gi18n.h>

/* The children of one name count from this share of a run on. */
#define NOTABLE_CHILD_SHARE 0.01
#define NOTABLE_LOST_SHARE 0.10

/* The processes of one name in one run. */
typedef struct
{
  guint n_unended;
  double share;
} Program;

/* The program that was started is the earliest process without a recorded parent; merged files
 * have several. After `exec` it goes on in another row with the same pid. */
static guint32
find_unended_program (const WickProfile *profile, gboolean includes_running)
{
  g_autoptr (GHashTable) pids = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) started = g_hash_table_new (NULL, NULL);
  const WickProcess *processes = profile->processes;
  gint64 first_ns = G_MAXINT64;

  for (guint32 i = 0; i < profile->n_processes; i++)
    g_hash_table_add (pids, GUINT_TO_POINTER (processes[i].pid));
  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      if (processes[i].start_ns > first_ns
          || g_hash_table_contains (pids, GUINT_TO_POINTER (processes[i].parent_pid)))
        continue;
      if (processes[i].start_ns < first_ns)
        g_hash_table_remove_all (started);
      first_ns = processes[i].start_ns;
      g_hash_table_add (started, GUINT_TO_POINTER (processes[i].pid));
    }
  for (guint32 i = 0; i < profile->n_processes; i++)
    if (!processes[i].ended && (includes_running || !processes[i].was_running)
        && g_hash_table_contains (started, GUINT_TO_POINTER (processes[i].pid)))
      return i;
  return WICK_NONE;
}

static double *
sum_process_shares (const WickProfile *profile)
{
  double *shares = wick_column_new0 (double, profile->n_processes);

  for (guint32 i = 0; i < profile->n_threads; i++)
    shares[profile->threads[i].process] +=
        wick_amount_share (profile->threads[i].total, profile->total);
  return shares;
}

guint32
wick_find_unended_process (const WickProfile *profile)
{
  g_autofree double *shares = sum_process_shares (profile);
  guint32 found = find_unended_program (profile, FALSE);

  for (guint32 i = 0; i < profile->n_processes && found == WICK_NONE; i++)
    if (!profile->processes[i].ended && !profile->processes[i].was_running && shares[i] > 0.5)
      found = i;
  return found;
}

/* Whether a run finished does not depend on the measure that is compared. */
static WickProfile *
get_whole_recording (WickAnalysis *run)
{
  WickProfile *profile = wick_analysis_get_profile (run);

  return wick_profile_with_measure (profile, profile->default_measure);
}

/* A Program for each name. */
static GHashTable *
list_programs (const WickProfile *profile)
{
  GHashTable *programs = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  g_autofree double *shares = sum_process_shares (profile);

  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      Program *program = g_hash_table_lookup (programs, profile->processes[i].name);

      if (program == NULL)
        {
          program = g_new0 (Program, 1);
          g_hash_table_insert (programs, (gpointer) profile->processes[i].name, program);
        }
      program->n_unended += !profile->processes[i].ended;
      program->share += shares[i];
    }
  return programs;
}

/* The name of a child that ends less often in `profile` than in each of the others, or NULL. A
 * child that crashed at once has a notable share only in the others. */
static const char *
find_unusual_child (const WickProfile *profile, GPtrArray *others)
{
  g_autoptr (GHashTable) programs = list_programs (profile);
  g_autoptr (GPtrArray) usual =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_hash_table_unref);

  for (guint i = 0; i < others->len; i++)
    {
      g_autoptr (WickProfile) other = get_whole_recording (others->pdata[i]);

      g_ptr_array_add (usual, list_programs (other));
    }
  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      const char *name = profile->processes[i].name;
      const Program *program = g_hash_table_lookup (programs, name);
      double share = program->share;
      guint n_usual = 0;

      for (guint j = 0; j < usual->len; j++)
        {
          const Program *other = g_hash_table_lookup (usual->pdata[j], name);

          if (other == NULL)
            continue;
          n_usual = MAX (n_usual, other->n_unended);
          share = MAX (share, other->share);
        }
      if (program->n_unended > n_usual && share >= NOTABLE_CHILD_SHARE)
        return name;
    }
  return NULL;
}

/* The last program of the process that started first, or NULL. */
static const WickProcess *
find_last_program (const WickProfile *profile)
{
  g_autofree guint32 *order = wick_order_processes_by_start (profile);
  const WickProcess *last = NULL;

  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      const WickProcess *process = &profile->processes[order[i]];

      if (process->pid != 0 && (last == NULL || process->lineage == last->lineage))
        last = process;
    }
  return last;
}

/* A program that always fails, as a linter may, has done all its work. So a failure counts only if
 * another run is known to have ended differently. */
static char *
explain_unusual_status (WickAnalysis *run, GPtrArray *others)
{
  const WickProcess *program = find_last_program (wick_analysis_get_profile (run));

  if (program == NULL || !wick_process_has_failed (program)
      || wick_analysis_get_filter (run)->to_ns <= program->end_ns)
    return NULL;
  for (guint i = 0; i < others->len; i++)
    {
      const WickProcess *other = find_last_program (wick_analysis_get_profile (others->pdata[i]));
      g_autofree char *status = wick_process_describe_status (program);
      g_autofree char *usual = other != NULL ? wick_process_describe_status (other) : NULL;

      if (other != NULL && other->exit_status.kind != WICK_EXIT_STATUS_UNKNOWN
          && !g_str_equal (status, usual))
        /* Translators: the second and third values are like “exit 1” or “SIGSEGV”. */
        return g_strdup_printf (_ ("“%s” ended with %s, and in another run with %s."),
                                program->name, status, usual);
    }
  return NULL;
}

char *
wick_explain_unfinished_run (WickAnalysis *run, GPtrArray *others)
{
  g_autoptr (WickProfile) profile = get_whole_recording (run);
  double lost_ns = (double) profile->status.lost_ns;
  double lost_share = lost_ns / MAX (lost_ns + (double) profile->total.weight, 1);
  guint32 program = find_unended_program (profile, TRUE);
  const char *name;

  if (!profile->complete)
    return g_strdup (_ ("The file is cut off, damaged or unfinished."));
  if (profile->total.n_taken == 0 && wick_analysis_get_profile (run)->total.n_taken == 0
      && !wick_profile_measures_live_blocks (wick_analysis_get_profile (run)))
    return g_strdup (_ ("The profile holds no samples."));
  if (profile->status.flags & WICK_STATUS_WRITE_FAILED)
    return g_strdup (_ ("A write to the file failed, so part of the run is missing."));
  if (lost_share >= NOTABLE_LOST_SHARE)
    {
      g_autofree char *share = wick_format_share (lost_share);

      return g_strdup_printf (_ ("%s of the samples were lost."), share);
    }

  /* A range that ends while the program still runs is whole, however the program ends later. */
  if (program != WICK_NONE)
    name = wick_analysis_get_filter (run)->to_ns > profile->processes[program].end_ns
               ? profile->processes[program].name
               : NULL;
  else
    name = find_unusual_child (profile, others);
  if (name != NULL && program != WICK_NONE && profile->processes[program].was_running)
    return g_strdup_printf (_ ("The flight recorder saved it while “%s” was running."), name);
  return name != NULL ? g_strdup_printf (_ ("“%s” crashed, was killed or was still running."), name)
                      : explain_unusual_status (run, others);
}
