/* The reports that are flat lists: functions, calls into libraries, and markers. */
#include "cli/report-parts.h"
#include "core/analysis/functions.h"
#include "core/analysis/marker-stats.h"
#include "core/util/text.h"

#include <glib/gi18n.h>
#include <stdio.h>

typedef struct
{
  const char *json_key;
  void (*add_members) (const WickReport *report, gconstpointer row);
  void (*add_cells) (const WickReport *report, gconstpointer row, WickTable *table);
} RowFormat;

static void
write_rows (const WickReport *report, GArray *rows, const RowFormat *format, WickTable *table)
{
  if (report->json != NULL)
    wick_json_stream_open (report->json, format->json_key, '[');
  for (guint i = 0; i < MIN (rows->len, report->max_rows); i++)
    {
      gconstpointer row = rows->data + (gsize) i * g_array_get_element_size (rows);

      if (report->json == NULL)
        {
          format->add_cells (report, row, table);
          continue;
        }
      wick_json_stream_open (report->json, NULL, '{');
      format->add_members (report, row);
      wick_json_stream_close (report->json, '}');
    }

  if (report->json != NULL)
    wick_json_stream_close (report->json, ']');
  else if (rows->len > 0)
    {
      putchar ('\n');
      wick_table_print (table);
      wick_report_print_rest (report, rows->len);
    }
}

static void
add_function_members (const WickReport *report, gconstpointer data)
{
  const WickFunctionRow *row = data;

  wick_report_add_function (report, row->function);
  wick_report_add_amount (report, "self", row->self);
  wick_report_add_amount (report, "total", row->total);
}

static void
add_function_cells (const WickReport *report, gconstpointer data, WickTable *table)
{
  const WickFunctionRow *row = data;

  wick_table_take_row (table, wick_report_format_share (report, row->self),
                       wick_report_format_margin (report, row->self),
                       wick_format_weight (report->profile, row->self.weight),
                       wick_report_format_share (report, row->total),
                       wick_format_weight (report->profile, row->total.weight),
                       wick_report_format_name (report, row->function),
                       wick_report_format_module (report, row->function));
}

void
wick_report_functions (const WickReport *report)
{
  g_autoptr (GArray) rows = wick_list_functions (report->analysis);
  g_autoptr (WickTable) table =
      wick_table_new ("rrrrrll", _ ("Self %"), wick_report_get_margin_heading (report), _ ("Self"),
                      _ ("Total %"), _ ("Total"), _ ("Function"), _ ("Module"));

  write_rows (report, rows, &(RowFormat){ "functions", add_function_members, add_function_cells },
              table);
}

static void
add_call_members (const WickReport *report, gconstpointer data)
{
  const WickLibraryCallRow *row = data;

  wick_json_stream_string (report->json, "caller", report->profile->functions[row->caller].name);
  wick_json_stream_string (report->json, "file", row->file);
  wick_json_stream_int (report->json, "line", row->line);
  wick_json_stream_string (report->json, "callee", report->profile->functions[row->callee].name);
  wick_report_add_amount (report, "total", row->total);
}

static void
add_call_cells (const WickReport *report, gconstpointer data, WickTable *table)
{
  const WickLibraryCallRow *row = data;

  wick_table_take_row (table, wick_report_format_share (report, row->total),
                       wick_report_format_margin (report, row->total),
                       wick_format_weight (report->profile, row->total.weight),
                       wick_library_call_describe (row, report->profile),
                       wick_report_format_name (report, row->caller));
}

void
wick_report_library_calls (const WickReport *report)
{
  g_autoptr (GArray) rows = wick_list_library_calls (report->analysis);
  g_autoptr (WickTable) table =
      wick_table_new ("rrrll", _ ("Total %"), wick_report_get_margin_heading (report), _ ("Total"),
                      _ ("Call into a library"), _ ("From"));

  write_rows (report, rows, &(RowFormat){ "library_calls", add_call_members, add_call_cells },
              table);
}

static void
add_marker_members (const WickReport *report, gconstpointer data)
{
  const WickMarkerStats *row = data;

  wick_json_stream_string (report->json, "name", report->profile->marker_names[row->name]);
  wick_json_stream_int (report->json, "count", row->count);
  wick_json_stream_int (report->json, "spans", row->n_spans);
  wick_json_stream_int (report->json, "summed_spans", row->n_summed);
  wick_json_stream_int (report->json, "total_ns", row->total_ns);
  wick_json_stream_int (report->json, "min_ns", row->min_ns);
  wick_json_stream_int (report->json, "median_ns", row->median_ns);
  wick_json_stream_int (report->json, "p95_ns", row->p95_ns);
  wick_json_stream_int (report->json, "max_ns", row->max_ns);
}

static void
add_marker_cells (const WickReport *report, gconstpointer data, WickTable *table)
{
  const WickMarkerStats *row = data;
  char *count = wick_format_count (row->count);
  char *name = g_strdup (report->profile->marker_names[row->name]);

  if (row->n_spans == 0)
    wick_table_take_row (table, name, count, NULL, NULL, NULL, NULL, NULL);
  else
    wick_table_take_row (
        table, name, count, wick_format_duration (row->total_ns),
        wick_format_duration (row->median_ns), wick_format_duration (row->p95_ns),
        wick_format_duration (row->max_ns),
        row->slowest != WICK_NONE ? g_strdup_printf (
            _ ("%.3f s"), (double) report->profile->markers[row->slowest].start_ns / 1e9)
                                  : NULL);
}

void
wick_report_markers (const WickReport *report)
{
  g_autoptr (GArray) rows =
      wick_list_marker_stats (report->profile, wick_analysis_get_filter (report->analysis));
  g_autoptr (WickTable) table = wick_table_new ("lrrrrrr", _ ("Marker"), _ ("Count"), _ ("Total"),
                                                _ ("Median"), _ ("p95"), _ ("Max"), _ ("Max at"));

  write_rows (report, rows, &(RowFormat){ "markers", add_marker_members, add_marker_cells }, table);
  if (report->profile->n_markers == 0)
    wick_cli_warn (_ ("The profile has no markers. A program makes them with WICK_SPAN (\"name\") "
                      "from <wick.h>."));
  else if (rows->len == 0)
    wick_cli_warn (_ ("No marker passes the filters."));
}
