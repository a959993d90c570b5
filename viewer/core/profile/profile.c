#include "core/profile/profile.h"

#include "core/util/error.h"
#include "core/util/text.h"

#include <glib/gi18n.h>

G_DEFINE_FINAL_TYPE (WickProfile, wick_profile, G_TYPE_OBJECT)

static void
wick_profile_finalize (GObject *object)
{
  WickProfile *self = WICK_PROFILE (object);

  g_free ((gpointer) self->threads);
  g_free ((gpointer) self->sample_kinds);
  wick_profile_storage_unref (self->storage);
  G_OBJECT_CLASS (wick_profile_parent_class)->finalize (object);
}

static void
wick_profile_class_init (WickProfileClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = wick_profile_finalize;
}

static void
wick_profile_init (WickProfile *self)
{
  self->period_ns = WICK_NOMINAL_PERIOD_NS;
  self->complete = TRUE;
}

static gpointer
copy_table (GArray *table)
{
  guint row_size = g_array_get_element_size (table);
  gpointer copy = wick_column_alloc (table->len, row_size, FALSE);

  return table->len > 0 ? memcpy (copy, table->data, (gsize) table->len * row_size) : copy;
}

void
wick_profile_apply_measure (WickProfile *profile, guint32 measure)
{
  const WickProfileStorage *rows = profile->storage;
  WickThread *threads = copy_table (rows->threads);
  WickSampleKind *kinds = copy_table (rows->sample_kinds);

  profile->measure = &profile->measures[measure];
  profile->threads = threads;
  profile->sample_kinds = kinds;
  profile->total = profile->measure->total;
  profile->taken_on_cpu = (WickAmount){ 0 };
  profile->off_cpu_ns = profile->longest_wait_ns = 0;
  for (guint32 i = 0; i < profile->n_sample_kinds; i++)
    {
      WickSampleKind *kind = &kinds[i];
      WickAmount sum;

      kind->amount = wick_profile_storage_get_amounts (rows, i)[measure];
      sum = wick_amount_multiply (kind->amount, rows->kind_uses[i]);
      wick_amount_add (&threads[kind->thread].total, sum);
      if (!kind->off_cpu && sum.n_taken > 0)
        wick_amount_add (&profile->taken_on_cpu, sum);

      kind->off_cpu &= wick_measure_is_time (profile->measure);
      kind->is_span &= wick_measure_is_time (profile->measure);
      if ((kind->off_cpu || kind->is_span) && profile->has_times)
        profile->longest_wait_ns = MAX (profile->longest_wait_ns, (gint64) kind->amount.weight);
      if (!kind->off_cpu)
        continue;
      threads[kind->thread].off_cpu_ns += sum.weight;
      profile->off_cpu_ns += sum.weight;
    }
}

guint32
wick_profile_find_measure (const WickProfile *profile, const char *name)
{
  for (guint32 i = 0; i < profile->n_measures; i++)
    if (g_str_equal (profile->measures[i].name, name))
      return i;
  return WICK_NONE;
}

WickProfile *
wick_profile_with_measure (WickProfile *profile, guint32 measure)
{
  WickProfile *other;

  g_return_val_if_fail (measure < profile->n_measures, NULL);

  if (measure == wick_profile_get_measure_index (profile))
    return g_object_ref (profile);
  other = g_object_new (WICK_TYPE_PROFILE, NULL);
  memcpy ((char *) other + sizeof (GObject), (const char *) profile + sizeof (GObject),
          sizeof *other - sizeof (GObject));
  other->storage = g_atomic_rc_box_acquire (profile->storage);
  wick_profile_apply_measure (other, measure);
  return other;
}

WickProfile *
wick_profile_with_named_measure (WickProfile *profile, const char *name, GError **error)
{
  guint32 measure = wick_profile_find_measure (profile, name);
  g_autoptr (GString) names = NULL;
  g_autofree char *wanted = NULL;

  if (measure != WICK_NONE)
    return wick_profile_with_measure (profile, measure);
  names = g_string_new (NULL);
  for (guint32 i = 0; i < profile->n_measures; i++)
    g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", profile->measures[i].name);
  wanted = g_utf8_make_valid (name, -1);
  g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
               _ ("There is no measure “%s”. The profile has: %s."), wanted, names->str);
  return NULL;
}

guint64
wick_profile_to_count (const WickProfile *profile, guint64 weight)
{
  return wick_measure_to_count (profile->measure, weight);
}

char *
wick_format_weight (const WickProfile *profile, guint64 weight)
{
  return wick_measure_format (profile->measure, weight);
}

gboolean
wick_profile_counts_samples (const WickProfile *profile)
{
  return wick_measure_is_sample_count (profile->measure)
         || (wick_measure_is_sampled_time (profile->measure) && profile->has_period);
}

char *
wick_format_samples (const WickProfile *profile, guint64 weight)
{
  return wick_format_count (wick_profile_to_count (profile, weight));
}

char *
wick_describe_part_of_total (const WickProfile *profile, guint64 weight)
{
  guint64 total = profile->total.weight, n_samples = wick_profile_to_count (profile, total);
  g_autofree char *part = NULL, *whole = NULL;

  if (wick_profile_measures_live_blocks (profile))
    return wick_measure_describe (profile->measure, weight);
  if (!wick_profile_counts_samples (profile))
    {
      part = wick_format_weight (profile, weight);
      whole = wick_measure_describe (profile->measure, total);
      if (weight == total)
        return g_steal_pointer (&whole);
      /* Translators: a part and the whole, as in “2.10 MiB of 12.5 MiB of alloc_space”. */
      return g_strdup_printf (C_ ("part", "%s of %s"), part, whole);
    }
  part = wick_format_samples (profile, weight);
  whole = wick_format_count (n_samples);
  if (weight == total)
    return g_strdup_printf (ngettext ("%s sample", "%s samples", n_samples), whole);
  return g_strdup_printf (ngettext ("%s of %s sample", "%s of %s samples", n_samples), part, whole);
}

guint32
wick_profile_find_sample (const WickProfile *profile, gint64 time_ns)
{
  guint32 low = 0, high = profile->n_samples;

  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;

      if (profile->sample_time_ns[middle] < time_ns)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

guint32
wick_profile_find_marker_name (const WickProfile *profile, const char *name)
{
  for (guint32 i = 0; i < profile->n_marker_names; i++)
    if (g_str_equal (profile->marker_names[i], name))
      return i;
  return WICK_NONE;
}

static WickGroups *
group_and_free (guint32 *keys, guint32 n_rows, guint32 n_keys)
{
  WickGroups *groups = g_new (WickGroups, 1);

  wick_groups_init (groups, keys, n_rows, n_keys);
  g_free (keys);
  return groups;
}

static const guint32 *
get_group (const WickGroups *groups, guint32 key, guint32 *n_rows)
{
  *n_rows = groups->start[key + 1] - groups->start[key];
  return groups->rows + groups->start[key];
}

const guint32 *
wick_profile_get_thread_samples (WickProfile *profile, guint32 thread, guint32 *n_samples)
{
  WickGroups **groups = &profile->storage->thread_samples;

  if (g_once_init_enter (groups))
    {
      guint32 *keys = wick_column_new (guint32, profile->n_samples);

      for (guint32 i = 0; i < profile->n_samples; i++)
        keys[i] = profile->sample_kinds[profile->sample_kind[i]].thread;
      g_once_init_leave (groups, group_and_free (keys, profile->n_samples, profile->n_threads));
    }
  return get_group (*groups, thread, n_samples);
}

const guint32 *
wick_profile_get_named_markers (WickProfile *profile, guint32 name, guint32 *n_markers)
{
  WickGroups **groups = &profile->storage->named_markers;

  if (g_once_init_enter (groups))
    {
      guint32 *keys = wick_column_new (guint32, profile->n_markers);

      for (guint32 i = 0; i < profile->n_markers; i++)
        keys[i] = profile->markers[i].name;
      g_once_init_leave (groups,
                         group_and_free (keys, profile->n_markers, profile->n_marker_names));
    }
  return get_group (*groups, name, n_markers);
}

/* A copy of the pointers, so that sorting millions does not jump about in the table. */
typedef struct
{
  const char *short_name, *name;
  guint32 function;
} Names;

/* Not by the locale's collation, so that exported pictures are the same everywhere. The instances
 * of a template share one short name. */
static int
compare_names (gconstpointer a, gconstpointer b, gpointer unused)
{
  const Names *first = a, *second = b;
  int order = first->short_name != second->short_name
                  ? g_ascii_strcasecmp (first->short_name, second->short_name)
                  : 0;

  return order != 0 ? order : strcmp (first->name, second->name);
}

const guint32 *
wick_profile_get_function_ranks (WickProfile *profile)
{
  if (g_once_init_enter (&profile->storage->function_ranks))
    {
      g_autofree Names *order = wick_column_new (Names, profile->n_functions);
      guint32 *ranks = wick_column_new (guint32, profile->n_functions);

      for (guint32 i = 0; i < profile->n_functions; i++)
        order[i] = (Names){ profile->functions[i].short_name, profile->functions[i].name, i };
      g_qsort_with_data (order, profile->n_functions, sizeof *order, compare_names, NULL);
      for (guint32 i = 0; i < profile->n_functions; i++)
        ranks[order[i].function] = i;
      g_once_init_leave (&profile->storage->function_ranks, ranks);
    }
  return profile->storage->function_ranks;
}
