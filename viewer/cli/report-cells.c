/* How the reports write functions and amounts. */
#include "cli/report-parts.h"
#include "core/analysis/namesakes.h"
#include "core/util/text.h"

#include <glib/gi18n.h>
#include <stdio.h>

char *
wick_report_format_share (const WickReport *report, WickAmount amount)
{
  return wick_format_share (wick_amount_share (amount, report->total));
}

const char *
wick_report_get_margin_heading (const WickReport *report)
{
  return wick_measure_has_margins (report->profile->measure) ? "±" : "";
}

char *
wick_report_format_margin (const WickReport *report, WickAmount amount)
{
  if (!wick_measure_has_margins (report->profile->measure))
    return NULL;
  return g_strdup_printf (
      "%.1f", 100 * wick_measure_get_margin (report->profile->measure, amount, report->total));
}

char *
wick_report_format_name (const WickReport *report, guint32 index)
{
  const WickFunction *function = &report->profile->functions[index];

  return wick_format_placed_name (report->full_names ? function->name : function->short_name,
                                  report->namesake_places->pdata[index]);
}

char *
wick_report_format_module (const WickReport *report, guint32 index)
{
  const WickFunction *function = &report->profile->functions[index];

  if (function->kind == WICK_FUNCTION_LABEL)
    return g_strdup (_ ("(label)"));
  return g_strdup (wick_function_get_module_name (report->profile, function));
}

void
wick_report_print_rest (const WickReport *report, guint n_rows)
{
  guint n_left = n_rows - report->max_rows;

  if (n_rows > report->max_rows)
    printf (ngettext ("%u more row; --limit 0 shows all.\n", "%u more rows; --limit 0 shows all.\n",
                      n_left),
            n_left);
}

void
wick_report_add_function (const WickReport *report, guint32 index)
{
  static const char *const categories[WICK_N_CATEGORIES] = { "own", "library", "system", "label" };
  const WickFunction *function = &report->profile->functions[index];

  wick_json_stream_string (report->json, "name", function->name);
  wick_json_stream_string (report->json, "short_name", function->short_name);
  wick_json_stream_string (report->json, "module",
                           wick_function_get_module_name (report->profile, function));
  wick_json_stream_string (report->json, "file", function->file);
  wick_json_stream_int (report->json, "line", function->line);
  wick_json_stream_string (report->json, "category", categories[function->category]);
}

void
wick_report_add_amount (const WickReport *report, const char *key, WickAmount amount)
{
  g_autofree char *margin_key = g_strconcat (key, "_margin", NULL);

  wick_json_stream_int (report->json, key, wick_profile_to_count (report->profile, amount.weight));
  wick_json_stream_double (
      report->json, margin_key,
      wick_measure_get_margin (report->profile->measure, amount, report->total));
}
