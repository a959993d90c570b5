#include "core/analysis/waits.h"

#include "core/util/interner.h"
#include "core/util/text.h"

#include <glib/gi18n.h>

static const char *const kind_names[WICK_N_WAIT_KINDS] = {
  [WICK_WAITS_FOR_OTHER] = NC_ ("kind of wait", "other"),
  [WICK_WAITS_FOR_LOCK] = NC_ ("kind of wait", "lock"),
  [WICK_WAITS_FOR_CONDITION] = NC_ ("kind of wait", "condition"),
  [WICK_WAITS_FOR_FILE] = NC_ ("kind of wait", "file"),
  [WICK_WAITS_FOR_PIPE] = NC_ ("kind of wait", "pipe"),
  [WICK_WAITS_FOR_SOCKET] = NC_ ("kind of wait", "socket"),
  [WICK_WAITS_FOR_POLL] = NC_ ("kind of wait", "poll"),
  [WICK_WAITS_FOR_SLEEP] = NC_ ("kind of wait", "sleep"),
  [WICK_WAITS_FOR_CHILD] = NC_ ("kind of wait", "child"),
  [WICK_WAITS_FOR_THREAD] = NC_ ("kind of wait", "thread"),
  [WICK_WAITS_FOR_CPU] = NC_ ("kind of wait", "cpu"),
};

const char *
wick_wait_kind_get_name (WickWaitKind kind)
{
  return kind_names[kind];
}

const char *
wick_wait_kind_get_title (WickWaitKind kind)
{
  return g_dpgettext2 (NULL, "kind of wait", kind_names[kind]);
}

char *
wick_wait_target_describe (WickWaitTarget target)
{
  g_autofree char *object = wick_escape_controls (target.object);

  return g_strjoin (" ", wick_wait_kind_get_title (target.kind), object[0] != '\0' ? object : NULL,
                    NULL);
}

gboolean
wick_profile_has_waits (const WickProfile *profile)
{
  guint32 measure = wick_profile_find_measure (profile, WICK_MEASURE_WAIT);

  return measure != WICK_NONE && wick_measure_is_time (&profile->measures[measure]);
}

WickAnalysis *
wick_analysis_of_waits (WickAnalysis *analysis)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);

  if (!wick_profile_has_waits (profile))
    return NULL;
  if (g_str_equal (profile->measure->name, WICK_MEASURE_BLOCKING))
    return g_object_ref (analysis);
  return wick_analysis_with_measure (analysis,
                                     wick_profile_find_measure (profile, WICK_MEASURE_WAIT));
}

static int
compare_waits (gconstpointer a_data, gconstpointer b_data)
{
  const WickWaitRow *a = a_data, *b = b_data;

  if (a->total.weight != b->total.weight)
    return WICK_COMPARE (b->total.weight, a->total.weight);
  if (a->target.kind != b->target.kind)
    return WICK_COMPARE (a->target.kind, b->target.kind);
  return strcmp (a->target.object, b->target.object);
}

GArray *
wick_list_waits (WickAnalysis *waits)
{
  const WickProfile *profile = wick_analysis_get_profile (waits);
  g_autofree WickAmount *by_kind = wick_analysis_sum_kinds (waits, WICK_NONE);
  g_auto (WickInterner) targets = WICK_INTERNER_INIT (2);
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (WickWaitRow));

  for (guint32 i = 0; i < profile->n_sample_kinds; i++)
    if (by_kind[i].weight > 0)
      {
        WickWaitRow row = { .target = wick_get_wait_target (profile, &profile->sample_kinds[i]) };
        guint32 index = wick_interner_add (
            &targets, (const guint64[]){ row.target.kind, (guintptr) row.target.object });

        if (index == rows->len)
          g_array_append_val (rows, row);
        wick_amount_add (&g_array_index (rows, WickWaitRow, index).total, by_kind[i]);
      }
  g_array_sort (rows, compare_waits);
  return rows;
}

static int
compare_stacks (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const WickWaitStackRow *) b)->total.weight,
                       ((const WickWaitStackRow *) a)->total.weight);
}

/* Stacks with the same functions get the same number, whatever their lines are. */
static guint32
number_functions (WickInterner *paths, const WickProfile *profile, WickStackMap stacks,
                  guint32 stack)
{
  guint32 number = WICK_NONE;

  for (; stack != WICK_NONE; stack = stacks.parent[stack])
    number = wick_interner_add (
        paths, (const guint64[]){ wick_pack (number, profile->stack_function[stack]) });
  return number;
}

GArray *
wick_list_wait_stacks (WickAnalysis *waits, WickWaitTarget target)
{
  const WickProfile *profile = wick_analysis_get_profile (waits);
  WickStackMap stacks = wick_analysis_get_stacks (waits);
  g_autofree WickAmount *by_tip = wick_column_new0 (WickAmount, profile->n_tips);
  g_auto (WickInterner) paths = WICK_INTERNER_INIT (1), whole_paths = WICK_INTERNER_INIT (1);
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (WickWaitStackRow));

  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      const WickSampleKind *kind = &profile->sample_kinds[profile->sample_kind[i]];

      if (kind->amount.weight > 0
          && wick_wait_target_equal (wick_get_wait_target (profile, kind), target))
        wick_amount_add (&by_tip[profile->sample_tip[i]],
                         wick_analysis_get_sample_amount (waits, i));
    }
  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    if (by_tip[tip].weight > 0)
      {
        WickWaitStackRow row = { .stack = stacks.tip_leaf[tip] };
        guint32 index = wick_interner_add (&whole_paths, (const guint64[]){ number_functions (
                                                             &paths, profile, stacks, row.stack) });

        if (index == rows->len)
          g_array_append_val (rows, row);
        wick_amount_add (&g_array_index (rows, WickWaitStackRow, index).total, by_tip[tip]);
      }
  g_array_sort (rows, compare_stacks);
  return rows;
}
