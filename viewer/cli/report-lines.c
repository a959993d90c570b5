/* `wick report --lines`: annotated source. */
#include "cli/report-parts.h"
#include "core/source/listing.h"
#include "core/util/columns.h"
#include "core/util/text.h"

#include <glib/gi18n.h>
#include <stdio.h>

#define CONTEXT_LINES 6

/* Also finds "weight::Grid<…>::fill" by "Grid::fill" or "fill", and "Model.score" by "score". */
static gboolean
has_name_ending (const WickFunction *function, const char *name)
{
  g_autoptr (GString) plain = g_string_new (function->short_name);
  g_autofree char *ending = g_strconcat ("::", name, NULL);
  g_autofree char *dotted_ending = g_strconcat (".", name, NULL);

  g_string_replace (plain, " <…>", "", 0);
  g_string_replace (plain, "<…>", "", 0);
  return g_str_equal (plain->str, name) || g_str_has_suffix (plain->str, ending)
         || g_str_has_suffix (plain->str, dotted_ending);
}

GArray *
wick_report_find_functions (WickAnalysis *analysis, const char *name)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (GArray) all = wick_list_functions (analysis);
  GArray *found = g_array_new (FALSE, FALSE, sizeof (WickFunctionRow));

  for (int loosely = 0; loosely < 2 && found->len == 0; loosely++)
    for (guint i = 0; i < all->len; i++)
      {
        const WickFunctionRow *row = &g_array_index (all, WickFunctionRow, i);
        const WickFunction *function = &profile->functions[row->function];

        if (loosely ? has_name_ending (function, name) : wick_function_has_name (function, name))
          g_array_append_vals (found, row, 1);
      }
  return found;
}

static int
compare_places (gconstpointer a, gconstpointer b)
{
  const WickLineRow *x = a, *y = b;
  int order = g_strcmp0 (y->line > 0 ? y->file : NULL, x->line > 0 ? x->file : NULL);

  return order != 0 ? order : WICK_COMPARE (x->line, y->line);
}

/* NULL, after a warning, if the file cannot be read. */
static WickListing *
read_source (const WickReport *report, guint32 function, const char *file)
{
  g_autoptr (GError) error = NULL;
  WickListing *listing =
      wick_listing_new_source (report->profile, function, file, report->load_options, NULL, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    wick_cli_warn (_ ("The source file %s is not on this machine. Name its folder with "
                      "--symbol-path."),
                   file);
  else if (listing == NULL)
    wick_cli_warn ("%s", error->message);
  else if (listing->warning != NULL)
    wick_cli_warn ("%s", listing->warning);
  return listing;
}

static const char *
get_text (const WickListing *listing, guint32 line)
{
  if (listing == NULL || line - 1 >= listing->rows->len)
    return NULL;
  return g_array_index (listing->rows, WickListingRow, line - 1).text;
}

static void
add_row (const WickReport *report, WickTable *table, const WickLineRow *place, const char *text)
{
  gboolean ran = place->total.weight > 0;

  wick_table_take_row (
      table, ran ? wick_report_format_share (report, place->total) : NULL,
      ran ? wick_format_weight (report->profile, place->total.weight) : NULL,
      place->self.weight > 0 ? wick_format_weight (report->profile, place->self.weight) : NULL,
      place->line > 0 ? g_strdup_printf ("%u", place->line) : NULL, g_strdup (text));
}

/* Lines in which nothing was sampled, from `first` up to but not including `end`. */
static void
add_quiet_rows (const WickReport *report, WickTable *table, const WickListing *listing,
                guint64 first, guint64 end)
{
  for (guint64 line = first; line < end && get_text (listing, line) != NULL; line++)
    {
      if (line == first + CONTEXT_LINES && end - line > 2 * CONTEXT_LINES)
        {
          add_row (report, table, &(WickLineRow){ 0 }, "…");
          line = end - CONTEXT_LINES;
        }
      add_row (report, table, &(WickLineRow){ .line = line }, get_text (listing, line));
    }
}

static void
print_file (const WickReport *report, const WickFunction *function, const WickListing *listing,
            const WickLineRow *places, guint n_places)
{
  const char *path = listing != NULL ? listing->path : places->file;
  g_autoptr (WickTable) table =
      wick_table_new ("rrrrl", _ ("Total %"), _ ("Total"), _ ("Self"), _ ("Line"), path);
  guint64 next = places->line - MIN (places->line - 1, CONTEXT_LINES);

  if (function->file == places->file && function->line > 0 && function->line <= places->line)
    next = function->line;
  for (guint i = 0; i < n_places; i++)
    {
      add_quiet_rows (report, table, listing, next, places[i].line);
      add_row (report, table, &places[i], get_text (listing, places[i].line));
      next = (guint64) places[i].line + 1;
    }
  add_quiet_rows (report, table, listing, next, next + CONTEXT_LINES / 2);
  putchar ('\n');
  wick_table_print (table);
}

static void
add_json_lines (const WickReport *report, const WickListing *listing, const WickLineRow *places,
                guint n_places)
{
  for (guint i = 0; i < n_places; i++)
    {
      wick_json_stream_open (report->json, NULL, '{');
      wick_json_stream_string (report->json, "file", places[i].file);
      wick_json_stream_int (report->json, "line", places[i].line);
      wick_report_add_amount (report, "self", places[i].self);
      wick_report_add_amount (report, "total", places[i].total);
      wick_json_stream_string (report->json, "text", get_text (listing, places[i].line));
      wick_json_stream_close (report->json, '}');
    }
}

static void
print_heading (const WickReport *report, const WickFunctionRow *row)
{
  g_autofree char *raw_name = wick_report_format_name (report, row->function);
  g_autofree char *name = wick_escape_controls (raw_name);
  g_autofree char *total = wick_format_weight (report->profile, row->total.weight);
  g_autofree char *share = wick_report_format_share (report, row->total);
  g_autofree char *self = wick_format_weight (report->profile, row->self.weight);

  putchar ('\n');
  printf (_ ("%s: total %s (%s), self %s\n"), name, total, share, self);
}

static void
print_without_lines (const WickReport *report, const WickFunction *function,
                     const WickLineRow *places, guint n_places, gboolean is_all)
{
  g_autofree char *amount = NULL;
  guint64 weight = 0;

  for (guint i = 0; i < n_places; i++)
    weight += places[i].total.weight;
  amount = wick_format_weight (report->profile, weight);
  /* A JIT compiler gives the position of a function, but no lines for its instructions. */
  if (is_all && function->file != NULL && function->line > 0)
    {
      g_autofree char *file = wick_escape_controls (function->file);

      printf (_ ("It begins at %s:%u. The profile has no figures for single lines.\n"), file,
              function->line);
    }
  else if (is_all)
    printf ("%s\n",
            _ ("It has no line information. Build it with -g, or install its debug package."));
  else
    printf (_ ("\nAnother %s has no line.\n"), amount);
}

static void
report_lines (const WickReport *report, guint32 function)
{
  g_autoptr (GArray) rows = wick_list_function_lines (report->analysis, function);
  const WickLineRow *places = (const WickLineRow *) rows->data;

  /* By file and line, and those without a line last. */
  g_array_sort (rows, compare_places);
  for (guint start = 0, end = 0; start < rows->len; start = end)
    {
      const char *file = places[start].line > 0 ? places[start].file : NULL;
      g_autoptr (WickListing) listing = file != NULL ? read_source (report, function, file) : NULL;

      while (end < rows->len && (places[end].line > 0 ? places[end].file : NULL) == file)
        end++;
      if (report->json != NULL)
        add_json_lines (report, listing, places + start, end - start);
      else if (file != NULL)
        print_file (report, &report->profile->functions[function], listing, places + start,
                    end - start);
      else
        print_without_lines (report, &report->profile->functions[function], places + start,
                             end - start, start == 0);
    }
}

static void
add_json_functions (const WickReport *report, GArray *functions)
{
  wick_json_stream_open (report->json, "functions", '[');
  for (guint i = 0; i < functions->len; i++)
    {
      const WickFunctionRow *row = &g_array_index (functions, WickFunctionRow, i);

      wick_json_stream_open (report->json, NULL, '{');
      wick_report_add_function (report, row->function);
      wick_report_add_amount (report, "self", row->self);
      wick_report_add_amount (report, "total", row->total);
      wick_json_stream_open (report->json, "lines", '[');
      report_lines (report, row->function);
      wick_json_stream_close (report->json, ']');
      wick_json_stream_close (report->json, '}');
    }
  wick_json_stream_close (report->json, ']');
}

void
wick_report_lines (const WickReport *report, GArray *functions)
{
  if (report->json != NULL)
    {
      add_json_functions (report, functions);
      return;
    }
  for (guint i = 0; i < functions->len; i++)
    {
      const WickFunctionRow *row = &g_array_index (functions, WickFunctionRow, i);

      print_heading (report, row);
      report_lines (report, row->function);
    }
}
