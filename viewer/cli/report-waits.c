/* `wick report --waits`: what the threads waited for. */
#include "cli/report-parts.h"
#include "core/analysis/waits.h"

#include <glib/gi18n.h>
#include <stdio.h>

static void
add_json (const WickReport *report, const GArray *rows)
{
  wick_json_stream_open (report->json, "waits", '[');
  for (guint i = 0; i < MIN (rows->len, report->max_rows); i++)
    {
      const WickWaitRow *row = &g_array_index (rows, WickWaitRow, i);

      wick_json_stream_open (report->json, NULL, '{');
      wick_json_stream_string (report->json, "kind", wick_wait_kind_get_name (row->target.kind));
      wick_json_stream_string (report->json, "object", row->target.object);
      wick_report_add_amount (report, "total", row->total);
      wick_json_stream_close (report->json, '}');
    }
  wick_json_stream_close (report->json, ']');
}

static void
print_table (const WickReport *report, const GArray *rows)
{
  g_autoptr (WickTable) table =
      wick_table_new ("rrll", _ ("Total %"), _ ("Total"), _ ("Kind"), _ ("Object"));

  for (guint i = 0; i < MIN (rows->len, report->max_rows); i++)
    {
      const WickWaitRow *row = &g_array_index (rows, WickWaitRow, i);

      wick_table_take_row (table, wick_report_format_share (report, row->total),
                           wick_format_weight (report->profile, row->total.weight),
                           g_strdup (wick_wait_kind_get_title (row->target.kind)),
                           g_strdup (row->target.object));
    }
  putchar ('\n');
  wick_table_print (table);
  wick_report_print_rest (report, rows->len);
}

void
wick_report_waits (const WickReport *report)
{
  g_autoptr (GArray) rows = wick_list_waits (report->analysis);

  if (report->json != NULL)
    add_json (report, rows);
  else if (rows->len > 0)
    print_table (report, rows);
}

gboolean
wick_report_choose_waits (WickAnalysis **analysis, GError **error)
{
  g_autoptr (WickAnalysis) waits = wick_analysis_of_waits (*analysis);

  if (waits == NULL)
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FAILED,
                           _ ("The profile has no waits. Record with --wall to get them."));
      return FALSE;
    }
  g_set_object (analysis, waits);
  return TRUE;
}
