#include "cli/output.h"

#include "cli/commands.h"
#include "core/analysis/states.h"
#include "core/util/columns.h"
#include "core/util/text.h"

#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

/* One long name does not push the columns of every other row off the screen. */
#define MAX_PADDED_WIDTH 60

struct _WickTable
{
  char *alignments;
  guint n_columns;
  GPtrArray *cells;
};

static void
print_message (const char *format, va_list arguments)
{
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  g_autofree char *escaped = wick_escape_controls (message);

  fflush (stdout);
  fprintf (stderr, "wick: %s\n", escaped);
}

void
wick_cli_warn (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  print_message (format, arguments);
  va_end (arguments);
}

int
wick_cli_fail (const GError *error)
{
  if (error->domain == G_OPTION_ERROR)
    return wick_cli_misuse ("%s", error->message);
  wick_cli_warn ("%s", error->message);
  return WICK_EXIT_FAILURE;
}

int
wick_cli_misuse (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  print_message (format, arguments);
  va_end (arguments);
  fprintf (stderr, _ ("See “%s --help”.\n"), g_get_prgname () != NULL ? g_get_prgname () : "wick");
  return WICK_EXIT_MISUSE;
}

WickTable *
wick_table_new (const char *alignments, ...)
{
  WickTable *table = g_new (WickTable, 1);
  va_list headings;

  table->alignments = g_strdup (alignments);
  table->n_columns = strlen (alignments);
  table->cells = g_ptr_array_new_with_free_func (g_free);
  va_start (headings, alignments);
  for (guint i = 0; i < table->n_columns; i++)
    g_ptr_array_add (table->cells, wick_escape_controls (va_arg (headings, const char *)));
  va_end (headings);
  return table;
}

void
wick_table_take_row (WickTable *table, ...)
{
  va_list cells;

  va_start (cells, table);
  for (guint i = 0; i < table->n_columns; i++)
    {
      g_autofree char *cell = va_arg (cells, char *);

      g_ptr_array_add (table->cells, wick_escape_controls (cell != NULL ? cell : ""));
    }
  va_end (cells);
}

static int
get_width (const char *text)
{
  int width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    width +=
        !g_unichar_iszerowidth (g_utf8_get_char (text)) + g_unichar_iswide (g_utf8_get_char (text));
  return width;
}

void
wick_table_print (WickTable *table)
{
  g_autofree int *widths = wick_column_new0 (int, table->n_columns);
  g_autoptr (GString) line = g_string_new (NULL);

  for (guint i = 0; i < table->cells->len; i++)
    {
      int *width = &widths[i % table->n_columns], needed = get_width (table->cells->pdata[i]);

      *width = CLAMP (needed, *width, MAX_PADDED_WIDTH);
    }
  for (guint i = 0; i < table->cells->len; i++)
    {
      guint column = i % table->n_columns;
      const char *cell = table->cells->pdata[i];
      int padding = MAX (0, widths[column] - get_width (cell));
      int before = table->alignments[column] == 'r' ? padding : 0;

      /* A column without any text takes no room. */
      if (widths[column] > 0 || *cell != '\0')
        g_string_append_printf (line, "%*s%s%*s", before, "", cell, padding - before + 2, "");
      if (column + 1 < table->n_columns)
        continue;
      /* Headings that are all empty take no line. */
      if (*g_strchomp (line->str) != '\0')
        puts (line->str);
      g_string_truncate (line, 0);
    }
}

void
wick_table_free (WickTable *table)
{
  g_ptr_array_unref (table->cells);
  g_free (table->alignments);
  g_free (table);
}

WickJsonStream *
wick_cli_begin_json (void)
{
  g_autoptr (GOutputStream) stream = g_unix_output_stream_new (STDOUT_FILENO, FALSE);
  WickJsonStream *json = wick_json_stream_new (stream, NULL);

  wick_json_stream_set_indented (json);
  wick_json_stream_open (json, NULL, '{');
  return json;
}

void
wick_cli_end_json (WickJsonStream *json)
{
  g_autoptr (GError) error = NULL;

  wick_json_stream_close (json, '}');
  if (!wick_json_stream_finish (json, &error))
    exit (wick_cli_fail (error));
}

void
wick_cli_add_measure (WickJsonStream *json, const WickMeasure *measure)
{
  wick_json_stream_string (json, "measure", measure->name);
  wick_json_stream_string (json, "unit", wick_unit_get_name (measure->unit));
}

void
wick_cli_add_totals (WickJsonStream *json, const WickProfile *profile, WickAmount total)
{
  guint64 period_ns = profile->has_period && wick_measure_is_sampled_time (profile->measure)
                          ? profile->period_ns
                          : 0;

  wick_cli_add_measure (json, profile->measure);
  /* Whole, as the header of a cpuprofile has it; period_ns is exact. */
  wick_json_stream_int (json, "period_us", (period_ns + 500) / 1000);
  wick_json_stream_int (json, "period_ns", period_ns);
  wick_json_stream_string (json, "clock", profile->clock == WICK_CLOCK_WALL ? "wall" : "cpu");
  wick_json_stream_int (json, "samples", wick_profile_to_count (profile, total.weight));
  if (profile->measure->noise == WICK_NOISE_STEPS)
    wick_json_stream_int (json, "samples_margin",
                          (gint64) wick_measure_get_margin_of_amount (profile->measure, total));
  wick_json_stream_int (json, "stacks_taken", total.n_taken);
  wick_json_stream_boolean (json, "margins_are_lower_bounds",
                            wick_margins_are_lower_bounds (profile));
}

void
wick_cli_add_states (WickJsonStream *json, WickAnalysis *analysis)
{
  static const char *const keys[WICK_N_SAMPLE_STATES] = {
    [WICK_SAMPLE_STATE_UNKNOWN] = "unknown_state_samples",
    [WICK_SAMPLE_STATE_USER] = "user_samples",
    [WICK_SAMPLE_STATE_KERNEL] = "kernel_samples",
    [WICK_SAMPLE_STATE_BLOCKED] = "blocked_samples",
    [WICK_SAMPLE_STATE_QUEUED] = "queued_samples",
  };
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  WickStateTimes times = wick_sum_states (analysis, WICK_NONE);
  /* The CPU clock sees no waits. */
  guint n_states =
      profile->clock == WICK_CLOCK_WALL ? WICK_N_SAMPLE_STATES : WICK_SAMPLE_STATE_BLOCKED;

  for (guint i = 0; wick_profile_tells_states (profile) && i < n_states; i++)
    wick_json_stream_int (json, keys[i], wick_profile_to_count (profile, times.amounts[i].weight));
}
