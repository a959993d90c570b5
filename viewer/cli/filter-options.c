#include "cli/filter-options.h"

#include "core/analysis/call-tree.h"
#include "core/analysis/filter-words.h"
#include "core/analysis/functions.h"
#include "core/analysis/row-names.h"
#include "core/util/error.h"

#include <glib/gi18n.h>

#define MAX_NAMES_LISTED 12
#define MAX_TIME_NS 1e18

/* A transform as it was typed. */
typedef struct
{
  WickTransformKind kind;
  char *argument;
  GRegex *regex;
} Step;

struct _WickFilterOptions
{
  char **threads, **processes;
  char *during;
  gint64 from_ns, to_ns;
  gboolean only_my_code;
  GArray *steps;
};

static const struct
{
  const char *name;
  WickTransformKind kind;
  const char *description;
  const char *argument;
} transform_options[] = {
  { "focus", WICK_TRANSFORM_FOCUS_MATCHING, N_ ("Only stacks with a matching function"),
    N_ ("REGEX") },
  { "drop", WICK_TRANSFORM_DROP_MATCHING, N_ ("No stacks with a matching function"), N_ ("REGEX") },
  { "drop-function", WICK_TRANSFORM_DROP_FUNCTION, N_ ("No stacks with this function"),
    N_ ("FUNCTION") },
  { "root", WICK_TRANSFORM_FOCUS_FUNCTION, N_ ("Only this function and what it calls"),
    N_ ("FUNCTION") },
  { "subtree", WICK_TRANSFORM_FOCUS_SUBTREE, N_ ("Only this node of the tree, as in main;step"),
    N_ ("PATH") },
  /* The argument of --path says which of the two kinds of subtree it is. */
  { "path", WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE,
    N_ ("Only this exact node, as in calls:main;step or callers:sin;step"), N_ ("WAY:PATH") },
  { "merge", WICK_TRANSFORM_MERGE_FUNCTION, N_ ("Count a function as part of its callers"),
    N_ ("FUNCTION") },
  { "collapse", WICK_TRANSFORM_COLLAPSE_SUBTREE, N_ ("Count what a function calls as its own time"),
    N_ ("FUNCTION") },
  { "collapse-library", WICK_TRANSFORM_COLLAPSE_LIBRARY, N_ ("Hide the calls within a library"),
    N_ ("NAME") },
  { "collapse-recursion", WICK_TRANSFORM_COLLAPSE_RECURSION, N_ ("Show a recursive function once"),
    N_ ("FUNCTION") },
};

static gboolean
parse_step (const char *option, const char *value, gpointer data, GError **error)
{
  WickFilterOptions *options = data;
  g_autoptr (GError) failure = NULL;
  Step step = { .argument = g_utf8_make_valid (value, -1) };

  for (guint i = 0; i < G_N_ELEMENTS (transform_options); i++)
    if (g_str_equal (option + strlen ("--"), transform_options[i].name))
      step.kind = transform_options[i].kind;
  if (step.kind == WICK_TRANSFORM_FOCUS_MATCHING || step.kind == WICK_TRANSFORM_DROP_MATCHING)
    step.regex = g_regex_new (step.argument, G_REGEX_OPTIMIZE, 0, &failure);
  g_array_append_val (options->steps, step);

  if (failure != NULL)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s: %s", option,
                 failure->message);
  return failure == NULL;
}

static gboolean
parse_time (const char *option, const char *value, gpointer data, GError **error)
{
  WickFilterOptions *options = data;
  char *unit;
  double number = g_ascii_strtod (value, &unit);
  double time_ns = number * (g_str_equal (unit, "ms") ? 1e6 : 1e9);

  if (unit == value || !g_strv_contains ((const char *[]){ "", "s", "ms", NULL }, unit)
      || !(time_ns >= 0))
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   _ ("%s needs a time such as 1.5 or 200ms, not “%s”."), option, value);
      return FALSE;
    }
  *(g_str_equal (option, "--from") ? &options->from_ns : &options->to_ns) =
      MIN (time_ns + 0.5, MAX_TIME_NS);
  return TRUE;
}

static gboolean
check_range (GOptionContext *context, GOptionGroup *group, gpointer data, GError **error)
{
  const WickFilterOptions *options = data;

  if (options->from_ns >= options->to_ns)
    g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                         _ ("--from must be earlier than --to."));
  return options->from_ns < options->to_ns;
}

static void
clear_step (gpointer data)
{
  Step *step = data;

  g_free (step->argument);
  g_clear_pointer (&step->regex, g_regex_unref);
}

/* Names are taken as bytes, like file names: in the C locale GOption refuses other text. */
static void
add_entries (WickFilterOptions *options, GOptionContext *context)
{
  GOptionGroup *group =
      g_option_group_new ("filters", _ ("Filters:"), _ ("Show the filters"), options, NULL);
  const GOptionEntry entries[] = {
    { "thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->threads,
      _ ("Only this thread; may be repeated"), _ ("NAME|TID") },
    { "process", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->processes,
      _ ("Only the processes with this name or pid; may be repeated"), _ ("NAME|PID") },
    { "from", 0, 0, G_OPTION_ARG_CALLBACK, parse_time, _ ("Only from this second on"), "S" },
    { "to", 0, 0, G_OPTION_ARG_CALLBACK, parse_time, _ ("Only before this second"), "S" },
    { "during", 0, 0, G_OPTION_ARG_FILENAME, &options->during,
      _ ("Only inside spans of this name, on their threads"), _ ("MARKER") },
    { "only-my-code", 0, 0, G_OPTION_ARG_NONE, &options->only_my_code,
      _ ("Charge time in libraries to the own code that called them"), NULL },
    G_OPTION_ENTRY_NULL,
  };

  g_option_group_add_entries (group, entries);
  for (guint i = 0; i < G_N_ELEMENTS (transform_options); i++)
    g_option_group_add_entries (
        group,
        (const GOptionEntry[]){
            { transform_options[i].name, 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,
              parse_step, _ (transform_options[i].description), _ (transform_options[i].argument) },
            G_OPTION_ENTRY_NULL });
  g_option_group_set_parse_hooks (group, NULL, check_range);
  g_option_context_add_group (context, group);
}

WickFilterOptions *
wick_filter_options_new (GOptionContext *context)
{
  WickFilterOptions *options = g_new0 (WickFilterOptions, 1);

  options->from_ns = G_MININT64;
  options->to_ns = G_MAXINT64;
  options->steps = g_array_new (FALSE, FALSE, sizeof (Step));
  g_array_set_clear_func (options->steps, clear_step);
  if (context != NULL)
    add_entries (options, context);
  return options;
}

void
wick_filter_options_free (WickFilterOptions *options)
{
  g_strfreev (options->threads);
  g_strfreev (options->processes);
  g_free (options->during);
  g_array_unref (options->steps);
  g_free (options);
}

static void
list_name (GPtrArray *names, const char *name)
{
  if (names->len == MAX_NAMES_LISTED)
    name = "…";
  if (names->len <= MAX_NAMES_LISTED && !g_ptr_array_find (names, name, NULL))
    g_ptr_array_add (names, (gpointer) name);
}

/* `format` takes the wanted name. */
static gboolean
fail_to_find (GError **error, const char *format, const char *wanted, GPtrArray *names)
{
  g_autoptr (GString) message = g_string_new (NULL);

  g_string_printf (message, format, wanted);
  if (names != NULL && names->len > 0)
    {
      g_autofree char *list = NULL;

      g_ptr_array_add (names, NULL);
      list = g_strjoinv (", ", (char **) names->pdata);
      g_string_append_c (message, ' ');
      g_string_append_printf (message, _ ("It has: %s."), list);
    }
  g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FAILED, message->str);
  return FALSE;
}

gboolean
wick_filter_add_named_threads (WickFilter *filter, const WickProfile *profile, const char *wanted,
                               GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autoptr (GArray) rows = wick_find_named_rows (profile, WICK_ROW_THREAD, wanted);

  g_array_append_vals (filter->threads, rows->data, rows->len);
  for (guint32 i = 0; rows->len == 0 && i < profile->n_threads; i++)
    list_name (names, profile->threads[i].name);
  return rows->len > 0
         || fail_to_find (error, _ ("The profile has no thread “%s”."), wanted, names);
}

static gboolean
add_named_processes (WickFilter *filter, const WickProfile *profile, const char *wanted,
                     GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autoptr (GArray) rows = wick_find_named_rows (profile, WICK_ROW_PROCESS, wanted);

  g_array_append_vals (filter->processes, rows->data, rows->len);
  for (guint32 i = 0; rows->len == 0 && i < profile->n_processes; i++)
    if (*profile->processes[i].name != '\0')
      list_name (names, profile->processes[i].name);
  return rows->len > 0
         || fail_to_find (error, _ ("The profile has no process “%s”."), wanted, names);
}

gboolean
wick_find_named_marker (const WickProfile *profile, const char *wanted, guint32 *name,
                        GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  for (guint32 i = 0; i < profile->n_marker_names; i++)
    list_name (names, profile->marker_names[i]);
  *name = wick_profile_find_marker_name (profile, wanted);
  return *name != WICK_NONE
         || fail_to_find (error, _ ("The profile has no marker “%s”."), wanted, names);
}

static gboolean
set_during (WickFilter *filter, WickProfile *profile, const char *wanted, GError **error)
{
  const guint32 *markers;
  guint32 n_markers;

  if (!wick_find_named_marker (profile, wanted, &filter->during, error))
    return FALSE;
  markers = wick_profile_get_named_markers (profile, filter->during, &n_markers);
  for (guint32 i = 0; i < n_markers; i++)
    if (profile->markers[markers[i]].kind != WICK_MARKER_INSTANT)
      return TRUE;
  return fail_to_find (error, _ ("The marker “%s” is an instant, and --during needs a span."),
                       wanted, NULL);
}

static gboolean
add_library (WickFilter *filter, const WickProfile *profile, const char *wanted, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autoptr (GArray) rows = wick_find_named_rows (profile, WICK_ROW_MODULE, wanted);

  for (guint i = 0; i < rows->len; i++)
    wick_filter_add_transform (filter, WICK_TRANSFORM_COLLAPSE_LIBRARY,
                               g_array_index (rows, guint32, i));
  for (guint32 i = 0; rows->len == 0 && i < profile->n_modules; i++)
    list_name (names, profile->modules[i].name);
  return rows->len > 0
         || fail_to_find (error, _ ("The profile has no library “%s”."), wanted, names);
}

/* Overloads share a short name. Only one can be the root: the one with the most time. */
static gboolean
add_namesakes (WickFilter *filter, WickProfile *profile, const Step *step, GError **error)
{
  g_autoptr (WickAnalysis) all = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (GArray) rows = wick_list_functions (all);
  const WickFunctionRow *heaviest = NULL;

  for (guint i = 0; i < rows->len; i++)
    {
      const WickFunctionRow *row = &g_array_index (rows, WickFunctionRow, i);

      if (!wick_function_has_name (&profile->functions[row->function], step->argument))
        continue;
      if (heaviest == NULL || row->total.weight > heaviest->total.weight)
        heaviest = row;
      if (step->kind != WICK_TRANSFORM_FOCUS_FUNCTION)
        wick_filter_add_transform (filter, step->kind, row->function);
    }
  if (heaviest == NULL)
    return fail_to_find (error, _ ("The profile has no function “%s”."), step->argument, NULL);
  if (step->kind == WICK_TRANSFORM_FOCUS_FUNCTION)
    wick_filter_add_transform (filter, step->kind, heaviest->function);
  return TRUE;
}

static gboolean
add_functions (WickFilter *filter, WickProfile *profile, const Step *step, GError **error)
{
  g_autoptr (GArray) rows = wick_find_named_rows (profile, WICK_ROW_FUNCTION, step->argument);

  if (rows->len != 1)
    return add_namesakes (filter, profile, step, error);
  wick_filter_add_transform (filter, step->kind, g_array_index (rows, guint32, 0));
  return TRUE;
}

/* Of overloads, the heaviest. */
static guint32
find_child (WickCallTree *tree, guint32 node, const char *name)
{
  const WickFunction *functions = wick_call_tree_get_profile (tree)->functions;
  g_autoptr (GArray) children = wick_call_tree_get_heaviest_children (tree, node);

  for (guint i = 0; i < children->len; i++)
    {
      guint32 child = g_array_index (children, guint32, i);

      if (wick_function_has_name (&functions[wick_call_tree_get_function (tree, child)], name))
        return child;
    }
  return WICK_NONE;
}

/* Returns FALSE if no stack starts with `names`. */
static gboolean
add_path (WickFilter *filter, WickProfile *profile, char **names)
{
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, filter, NULL);
  g_autoptr (WickCallTree) tree = wick_call_tree_new (analysis);
  g_autoptr (GArray) path = NULL;
  guint32 node = WICK_ROOT_NODE;

  for (char **name = names; *name != NULL && node != WICK_NONE; name++)
    node = find_child (tree, node, *name);
  if (node == WICK_NONE || node == WICK_ROOT_NODE)
    return FALSE;

  path = wick_call_tree_get_path (tree, node);
  wick_filter_add_path_transform (filter, WICK_TRANSFORM_FOCUS_SUBTREE, path);
  return TRUE;
}

/* A path need not spell out the start-up frames above its first function. */
static gboolean
add_subtree (WickFilter *filter, WickProfile *profile, const char *wanted, GError **error)
{
  g_auto (GStrv) names = g_strsplit (wanted, ";", 0);
  Step first = { WICK_TRANSFORM_FOCUS_FUNCTION, names[0], NULL };

  return add_path (filter, profile, names)
         || (names[0] != NULL && add_functions (filter, profile, &first, NULL)
             && add_path (filter, profile, names))
         || fail_to_find (error, _ ("No stack has the path “%s”."), wanted, NULL);
}

static gboolean
add_step (WickFilter *filter, WickProfile *profile, const Step *step, GError **error)
{
  if (step->kind == WICK_TRANSFORM_COLLAPSE_LIBRARY)
    return add_library (filter, profile, step->argument, error);
  if (step->kind == WICK_TRANSFORM_FOCUS_SUBTREE)
    return add_subtree (filter, profile, step->argument, error);
  if (step->kind == WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE)
    return wick_filter_add_written_path (filter, profile, step->argument, error);
  if (step->regex == NULL)
    return add_functions (filter, profile, step, error);
  wick_filter_add_regex_transform (filter, step->kind, step->regex);
  return TRUE;
}

WickFilter *
wick_filter_options_resolve (WickFilterOptions *options, WickProfile *profile, GError **error)
{
  g_autoptr (WickFilter) filter = wick_filter_new ();

  filter->from_ns = options->from_ns;
  filter->to_ns = options->to_ns;
  filter->only_my_code = options->only_my_code;
  if (wick_filter_has_range (filter) && !profile->has_times)
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FAILED,
                           _ ("The profile has no times, so --from and --to cannot be used."));
      return NULL;
    }

  for (guint i = 0; options->threads != NULL && options->threads[i] != NULL; i++)
    if (!wick_filter_add_named_threads (filter, profile, options->threads[i], error))
      return NULL;
  for (guint i = 0; options->processes != NULL && options->processes[i] != NULL; i++)
    if (!add_named_processes (filter, profile, options->processes[i], error))
      return NULL;
  if (options->during != NULL && !set_during (filter, profile, options->during, error))
    return NULL;
  for (guint i = 0; i < options->steps->len; i++)
    if (!add_step (filter, profile, &g_array_index (options->steps, Step, i), error))
      return NULL;
  return g_steal_pointer (&filter);
}
