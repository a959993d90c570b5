#include "config.h"

#include "ui/panels/details.h"

#include <glib/gi18n.h>

#include "core/analysis/functions.h"
#include "core/analysis/states.h"
#include "core/util/columns.h"
#include "core/util/text.h"
#include "render/describe.h"
#include "render/frame-style.h"

#define MAX_ROWS 6
#define MAX_SLOW_MARKERS 3

const char *
wick_section_get_title (WickSection section, const WickMeasure *measure)
{
  static const char *const titles[WICK_N_SECTIONS] = {
    [WICK_SECTION_LIBRARY_CALLS] = N_ ("Library Time by Your Line"),
    [WICK_SECTION_HOTTEST] = N_ ("Hottest Functions"),
    [WICK_SECTION_SLOW_MARKERS] = N_ ("Unusually Slow"),
    [WICK_SECTION_CATEGORIES] = N_ ("Where the Time Goes"),
    [WICK_SECTION_CALLERS] = N_ ("Callers"),
    [WICK_SECTION_CALLEES] = N_ ("Callees"),
    [WICK_SECTION_LINES] = N_ ("Hot Lines"),
    [WICK_SECTION_THREADS] = N_ ("Threads"),
    [WICK_SECTION_STATES] = N_ ("Thread States"),
  };
  static const char *const titles_without_time[WICK_N_SECTIONS] = {
    [WICK_SECTION_LIBRARY_CALLS] = N_ ("Library Calls by Your Line"),
    [WICK_SECTION_HOTTEST] = N_ ("Heaviest Functions"),
    [WICK_SECTION_CATEGORIES] = N_ ("By Kind of Code"),
    [WICK_SECTION_LINES] = N_ ("Heaviest Lines"),
  };

  if (!wick_measure_grows_with_time (measure) && titles_without_time[section] != NULL)
    return titles_without_time[section];
  return titles[section];
}

static gboolean
has_room (WickDetails *details, WickSection section)
{
  return details->sections[section]->len < MAX_ROWS;
}

/* Takes ownership of `name`. The row's share is computed against all samples that pass the
 * filter. */
static void
add_row (WickDetails *details, WickSection section, char *name, WickAmount amount, WickHue hue,
         guint32 target)
{
  const WickProfile *profile = wick_analysis_get_profile (details->analysis);
  WickAmount whole = wick_analysis_get_total (details->analysis);
  gboolean is_function = section == WICK_SECTION_HOTTEST || section == WICK_SECTION_CALLERS
                         || section == WICK_SECTION_CALLEES;
  GString *tip =
      is_function ? wick_tip_new_for_function (profile, target, FALSE) : g_string_new (NULL);
  WickDetail detail = { name, wick_describe_share (profile, amount, whole),
                        NULL, wick_amount_share (amount, whole),
                        hue,  .target = target };

  if (!is_function)
    wick_tip_add_line (tip, name);
  wick_tip_add_line (tip, "");
  wick_tip_take_row (tip, section == WICK_SECTION_HOTTEST ? _ ("Self") : _ ("Total"),
                     wick_describe_amount (profile, amount, whole));
  wick_tip_add_samples (tip, profile, amount);
  detail.tooltip = g_string_free (tip, FALSE);
  g_array_append_val (details->sections[section], detail);
}

static const WickFunction *
get_function (WickDetails *details, guint32 function)
{
  return &wick_analysis_get_profile (details->analysis)->functions[function];
}

static void
add_function (WickDetails *details, WickSection section, guint32 function, WickAmount amount)
{
  const WickFunction *row = get_function (details, function);

  if (has_room (details, section) && amount.weight > 0)
    add_row (details, section, g_strdup (row->short_name), amount, WICK_HUE_OF (row), function);
}

static void
set_source_line_of_last_row (WickDetails *details, WickSection section, const char *file,
                             guint32 line)
{
  GArray *rows = details->sections[section];

  g_array_index (rows, WickDetail, rows->len - 1).file = file;
  g_array_index (rows, WickDetail, rows->len - 1).line = line;
}

static void
list_library_calls (WickDetails *details)
{
  g_autoptr (GArray) calls = wick_list_library_calls (details->analysis);

  for (guint i = 0; i < calls->len && has_room (details, WICK_SECTION_LIBRARY_CALLS); i++)
    {
      const WickLibraryCallRow *call = &g_array_index (calls, WickLibraryCallRow, i);

      if (details->function == WICK_NONE || details->function == call->caller)
        {
          add_row (details, WICK_SECTION_LIBRARY_CALLS,
                   wick_library_call_describe (call, wick_analysis_get_profile (details->analysis)),
                   call->total, WICK_HUE_OF (get_function (details, call->callee)), call->caller);
          set_source_line_of_last_row (details, WICK_SECTION_LIBRARY_CALLS, call->file, call->line);
        }
    }
}

static void
list_hottest (WickDetails *details)
{
  static const char *const categories[WICK_N_CATEGORIES] = { N_ ("Your code"), N_ ("Libraries"),
                                                             N_ ("System"), N_ ("Labels") };
  g_autoptr (GArray) rows = wick_list_functions (details->analysis);
  WickAmount by_category[WICK_N_CATEGORIES] = { 0 };

  for (guint i = 0; i < rows->len; i++)
    {
      const WickFunctionRow *row = &g_array_index (rows, WickFunctionRow, i);

      add_function (details, WICK_SECTION_HOTTEST, row->function, row->self);
      wick_amount_add (&by_category[get_function (details, row->function)->category], row->self);
    }
  /* Only My Code counts library calls as the user's code, so a split by category would be wrong. */
  if (wick_analysis_get_filter (details->analysis)->only_my_code)
    return;
  for (int i = 0; i < WICK_N_CATEGORIES; i++)
    if (by_category[i].weight > 0)
      add_row (details, WICK_SECTION_CATEGORIES, g_strdup (_ (categories[i])), by_category[i], i,
               WICK_NONE);
}

static void
add_totals (WickDetails *details, WickSection section, const GArray *rows)
{
  for (guint i = 0; i < rows->len; i++)
    add_function (details, section, g_array_index (rows, WickFunctionRow, i).function,
                  g_array_index (rows, WickFunctionRow, i).total);
}

static void
list_neighbours (WickDetails *details)
{
  g_autoptr (GArray) callers = NULL;
  g_autoptr (GArray) callees = NULL;

  wick_list_neighbours (details->analysis, details->function, &callers, &callees);
  add_totals (details, WICK_SECTION_CALLERS, callers);
  add_totals (details, WICK_SECTION_CALLEES, callees);
}

static void
list_lines_and_threads (WickDetails *details)
{
  g_autoptr (GArray) lines = wick_list_function_lines (details->analysis, details->function);
  g_autoptr (GArray) threads = wick_list_threads (details->analysis, details->function);
  const WickProfile *profile = wick_analysis_get_profile (details->analysis);
  WickHue hue = WICK_HUE_OF (get_function (details, details->function));

  for (guint i = 0; i < lines->len && has_room (details, WICK_SECTION_LINES); i++)
    {
      const WickLineRow *line = &g_array_index (lines, WickLineRow, i);

      if (line->file != NULL)
        {
          add_row (details, WICK_SECTION_LINES, wick_describe_place (line->file, line->line),
                   line->total, hue, details->function);
          set_source_line_of_last_row (details, WICK_SECTION_LINES, line->file, line->line);
        }
    }
  for (guint i = 0; i < MIN (threads->len, MAX_ROWS) && profile->n_threads > 1; i++)
    {
      const WickThreadRow *row = &g_array_index (threads, WickThreadRow, i);

      add_row (details, WICK_SECTION_THREADS, wick_describe_thread (profile, row->thread),
               row->total, hue, row->thread);
    }
}

static void
list_states (WickDetails *details)
{
  static const struct
  {
    WickSampleState state;
    const char *name;
  } rows[] = {
    { WICK_SAMPLE_STATE_USER, N_ ("In user code") },
    { WICK_SAMPLE_STATE_KERNEL, N_ ("In the kernel") },
    { WICK_SAMPLE_STATE_BLOCKED, N_ ("Blocked") },
    { WICK_SAMPLE_STATE_QUEUED, N_ ("Waiting for a CPU") },
    { WICK_SAMPLE_STATE_UNKNOWN, N_ ("Not known") },
  };
  WickStateTimes times = wick_sum_states (details->analysis, details->function);

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    if (times.amounts[rows[i].state].weight > 0)
      add_row (details, WICK_SECTION_STATES, g_strdup (_ (rows[i].name)),
               times.amounts[rows[i].state], WICK_HUE_SYSTEM, WICK_NONE);
}

static void
sum_function (WickDetails *details)
{
  g_autoptr (GArray) rows = wick_list_functions (details->analysis);

  for (guint i = 0; i < rows->len; i++)
    if (g_array_index (rows, WickFunctionRow, i).function == details->function)
      {
        details->total = g_array_index (rows, WickFunctionRow, i).total;
        details->self = g_array_index (rows, WickFunctionRow, i).self;
      }
}

void
wick_details_compute (WickDetails *details)
{
  if (wick_analysis_get_filter (details->analysis)->only_my_code)
    list_library_calls (details);
  list_states (details);
  if (details->function == WICK_NONE)
    {
      list_hottest (details);
      return;
    }
  list_neighbours (details);
  sum_function (details);
  list_lines_and_threads (details);
}

static int
compare_bars (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const WickDetail *) b)->bar, ((const WickDetail *) a)->bar);
}

/* Returns the longest outlier with that name that overlaps the filter's range, or WICK_NONE. The
 * lanes hold only the filter's threads. */
static guint32
find_slowest (const WickMarkerLanes *lanes, guint32 name, const WickFilter *filter)
{
  const WickMarkerGroup *group = &lanes->by_name[name];
  guint32 slowest = WICK_NONE;
  gint64 longest_ns = 0;

  for (guint lane = 0; lane < group->n_lanes; lane++)
    {
      const WickMarkerSeries *outliers = &group->lanes[lane].outliers;

      for (guint i = 0; i < wick_marker_series_get_length (outliers); i++)
        {
          guint32 index = g_array_index (outliers->markers, guint32, i);
          const WickMarker *marker = &lanes->profile->markers[index];

          if (marker->end_ns - marker->start_ns > longest_ns && marker->end_ns > filter->from_ns
              && marker->start_ns < filter->to_ns)
            {
              slowest = index;
              longest_ns = marker->end_ns - marker->start_ns;
            }
        }
    }
  return slowest;
}

void
wick_details_list_slow_markers (WickDetails *details, const WickMarkerLanes *lanes)
{
  GArray *rows = details->sections[WICK_SECTION_SLOW_MARKERS];
  const WickProfile *profile = lanes->profile;

  g_array_set_size (rows, 0);
  for (guint32 name = 0; name < profile->n_marker_names; name++)
    {
      WickDetail detail = { .hue = WICK_HUE_OUTLIER,
                            .target = find_slowest (lanes, name,
                                                    wick_analysis_get_filter (details->analysis)) };

      if (detail.target == WICK_NONE)
        continue;
      detail.bar =
          profile->markers[detail.target].end_ns - profile->markers[detail.target].start_ns;
      g_array_append_val (rows, detail);
    }
  g_array_sort (rows, compare_bars);
  g_array_set_size (rows, MIN (rows->len, MAX_SLOW_MARKERS));

  for (guint i = rows->len; i-- > 0;)
    {
      WickDetail *detail = &g_array_index (rows, WickDetail, i);
      const WickMarker *marker = &profile->markers[detail->target];
      g_autofree char *time = wick_describe_time (marker->start_ns, 1e7);

      /* Translators: a marker's name and when it began. */
      detail->name = g_strdup_printf (_ ("%s at %s"), profile->marker_names[marker->name], time);
      detail->value = wick_format_duration (detail->bar);
      detail->tooltip = wick_describe_marker (lanes, detail->target);
      detail->bar = 0;
    }
}

static void
detail_clear (gpointer data)
{
  WickDetail *detail = data;

  g_free (detail->name);
  g_free (detail->value);
  g_free (detail->tooltip);
}

WickDetails *
wick_details_new (WickAnalysis *analysis, guint32 function)
{
  WickDetails *details = g_new0 (WickDetails, 1);

  details->analysis = g_object_ref (analysis);
  details->function = function;
  for (int i = 0; i < WICK_N_SECTIONS; i++)
    {
      details->sections[i] = g_array_new (FALSE, FALSE, sizeof (WickDetail));
      g_array_set_clear_func (details->sections[i], detail_clear);
    }
  return details;
}

void
wick_details_free (WickDetails *details)
{
  for (int i = 0; i < WICK_N_SECTIONS; i++)
    g_array_unref (details->sections[i]);
  g_object_unref (details->analysis);
  g_free (details);
}
