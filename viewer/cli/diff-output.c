#include "cli/diff-output.h"

#include "cli/output.h"
#include "core/analysis/comparison-text.h"
#include "core/util/text.h"

#include <glib/gi18n.h>
#include <math.h>

static const WickDeltaRow *
get_row (WickComparison *comparison, guint index)
{
  return &g_array_index (comparison->rows, WickDeltaRow, index);
}

static const WickDeltaRow *
find_excess (WickComparison *comparison, double gate)
{
  for (guint i = 0; i < comparison->n_beyond_noise; i++)
    if (wick_delta_row_find_excess (get_row (comparison, i), gate) != NULL)
      return get_row (comparison, i);
  return NULL;
}

gboolean
wick_diff_trips_gate (WickComparison *comparison, double gate)
{
  return isfinite (gate)
         && (comparison->unfinished->len > 0 || find_excess (comparison, gate) != NULL);
}

void
wick_diff_print_table (WickComparison *comparison, guint limit)
{
  g_autofree char *summary = wick_comparison_describe (comparison);
  g_autofree char *doubt = wick_comparison_explain_doubt (comparison);
  g_autoptr (WickTable) table =
      wick_table_new ("lrrrrll", _ ("Verdict"), _ ("Self change"), _ ("Total change"), _ ("Before"),
                      _ ("After"), _ ("Name"), _ ("Module"));
  guint n_rows = limit > 0 ? MIN (limit, comparison->rows->len) : comparison->rows->len;

  g_print ("%s\n\n", summary);
  for (guint i = 0; i < n_rows; i++)
    {
      const WickDeltaRow *row = get_row (comparison, i);

      wick_table_take_row (
          table, g_strdup (wick_delta_describe (wick_delta_row_get_main (row))),
          row->kind != WICK_DELTA_MARKER ? wick_comparison_format_change (comparison, &row->self)
                                         : NULL,
          wick_comparison_format_change (comparison, &row->total),
          wick_comparison_format_before (comparison, &row->total),
          wick_comparison_format_after (comparison, &row->total), wick_delta_row_format_name (row),
          g_strdup (wick_delta_row_get_place (row)));
    }
  wick_table_print (table);
  if (doubt != NULL)
    g_print ("\n%s\n", doubt);
  if (n_rows < comparison->n_beyond_noise)
    wick_cli_warn (ngettext ("%u more change is beyond noise; --limit 0 prints it.",
                             "%u more changes are beyond noise; --limit 0 prints them.",
                             comparison->n_beyond_noise - n_rows),
                   comparison->n_beyond_noise - n_rows);
}

static void
add_weight (WickJsonStream *json, const char *key, const WickProfile *profile, guint64 weight)
{
  g_autofree char *samples_key = g_strconcat (key, "_samples", NULL);
  g_autofree char *ms_key = g_strconcat (key, "_ms", NULL);

  wick_json_stream_int (json, samples_key, (gint64) wick_profile_to_count (profile, weight));
  if (wick_measure_is_time (profile->measure))
    wick_json_stream_double (json, ms_key, (double) weight / 1e6);
}

static void
add_change (WickJsonStream *json, const char *key, WickComparison *comparison,
            const WickDelta *change)
{
  wick_json_stream_open (json, key, '{');
  add_weight (json, "before", comparison->profiles[WICK_BEFORE], change->before_weight);
  add_weight (json, "after", comparison->profiles[WICK_AFTER], change->after_weight);
  wick_json_stream_double (json, "growth_percent", 100 * change->growth);
  wick_json_stream_double (json, "score", change->score);
  wick_json_stream_boolean (json, "beyond_noise", change->beyond_noise);
  wick_json_stream_boolean (json, "clear", change->is_clear && !change->is_unknown);
  wick_json_stream_close (json, '}');
}

static void
add_runs (WickJsonStream *json, WickComparison *comparison, const WickDiffPaths *paths)
{
  wick_json_stream_int (json, "before_runs", comparison->n_runs[WICK_BEFORE]);
  wick_json_stream_int (json, "after_runs", comparison->n_runs[WICK_AFTER]);
  wick_json_stream_open (json, "unfinished", '[');
  for (guint i = 0; i < comparison->unfinished->len; i++)
    {
      const WickUnfinishedRun *run = &g_array_index (comparison->unfinished, WickUnfinishedRun, i);
      g_autofree char *name = g_utf8_make_valid (paths->sides[run->side][run->run], -1);

      wick_json_stream_string (json, NULL, name);
    }
  wick_json_stream_close (json, ']');
}

void
wick_diff_print_json (WickComparison *comparison, const WickDiffPaths *paths, double gate)
{
  static const char *const kinds[] = {
    [WICK_DELTA_FUNCTION] = "function", [WICK_DELTA_LABEL] = "label", [WICK_DELTA_MARKER] = "marker"
  };
  WickJsonStream *json = wick_cli_begin_json ();

  wick_json_stream_string (json, "mode",
                           comparison->as_shares          ? "shares"
                           : comparison->overall.is_speed ? "time"
                                                          : "amounts");
  wick_cli_add_measure (json, comparison->profiles[WICK_AFTER]->measure);
  wick_json_stream_boolean (json, "failed", wick_diff_trips_gate (comparison, gate));
  add_runs (json, comparison, paths);
  add_change (json, "total", comparison, &comparison->overall);
  wick_json_stream_open (json, "changes", '[');
  for (guint i = 0; i < comparison->rows->len; i++)
    {
      const WickDeltaRow *row = get_row (comparison, i);

      wick_json_stream_open (json, NULL, '{');
      wick_json_stream_string (json, "name", row->name);
      wick_json_stream_string (json, "kind", kinds[row->kind]);
      wick_json_stream_string (json, "module", row->module);
      wick_json_stream_boolean (json, "fails", wick_delta_row_find_excess (row, gate) != NULL);
      if (row->kind == WICK_DELTA_MARKER)
        {
          wick_json_stream_int (json, "before_spans", row->n_before);
          wick_json_stream_int (json, "after_spans", row->n_after);
          add_change (json, "mean", comparison, &row->total);
        }
      else
        {
          const WickFunction *function =
              &wick_call_tree_get_profile (comparison->tree)->functions[row->function];

          wick_json_stream_string (json, "file", function->file);
          wick_json_stream_int (json, "line", function->line);
          add_change (json, "self", comparison, &row->self);
          add_change (json, "total", comparison, &row->total);
        }
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, ']');
  wick_cli_end_json (json);
}

void
wick_diff_print_warnings (WickComparison *comparison, const WickDiffPaths *paths, double gate)
{
  const WickDeltaRow *row = find_excess (comparison, gate);

  for (guint i = 0; i < comparison->unfinished->len; i++)
    {
      const WickUnfinishedRun *run = &g_array_index (comparison->unfinished, WickUnfinishedRun, i);
      g_autofree char *name = g_utf8_make_valid (paths->sides[run->side][run->run], -1);

      wick_cli_warn (_ ("%s is not a whole run: %s"), name, run->reason);
    }
  if (comparison->unfinished->len > 0 && isfinite (gate))
    wick_cli_warn (_ ("The gate passes only whole runs. If the program is stopped on purpose, add "
                      "--allow-unfinished."));
  if (row == NULL || wick_delta_row_find_excess (row, gate)->is_unknown)
    return;

  g_autofree char *growth = wick_format_share (wick_delta_row_find_excess (row, gate)->growth);
  g_autofree char *allowed = wick_format_share (gate);
  g_autofree char *name = wick_delta_row_format_name (row);
  if (comparison->overall.before_weight == 0)
    {
      wick_cli_warn (_ ("“%s” leaks, and nothing leaked before."), name);
      return;
    }
  wick_cli_warn (row->total.is_speed
                     ? _ ("“%s” got slower by %s of the total, more than the %s allowed.")
                     : _ ("“%s” grew by %s of the total, more than the %s allowed."),
                 name, growth, allowed);
}
