#include "core/analysis/filter.h"

#include <glib/gi18n.h>

static void
clear_transform (gpointer data)
{
  WickTransform *transform = data;

  g_clear_pointer (&transform->path, g_array_unref);
  g_clear_pointer (&transform->regex, g_regex_unref);
}

WickFilter *
wick_filter_new (void)
{
  WickFilter *filter = g_new0 (WickFilter, 1);

  filter->threads = g_array_new (FALSE, FALSE, sizeof (guint32));
  filter->processes = g_array_new (FALSE, FALSE, sizeof (guint32));
  filter->from_ns = G_MININT64;
  filter->to_ns = G_MAXINT64;
  filter->during = WICK_NONE;
  filter->transforms = g_array_new (FALSE, FALSE, sizeof (WickTransform));
  g_array_set_clear_func (filter->transforms, clear_transform);
  return filter;
}

static WickTransform *
append_transform (WickFilter *filter, WickTransform transform)
{
  if (transform.path != NULL)
    transform.path = g_array_copy (transform.path);
  if (transform.regex != NULL)
    g_regex_ref (transform.regex);
  g_array_append_val (filter->transforms, transform);
  return &g_array_index (filter->transforms, WickTransform, filter->transforms->len - 1);
}

WickFilter *
wick_filter_copy (const WickFilter *filter)
{
  WickFilter *copy = wick_filter_new ();

  g_array_append_vals (copy->threads, filter->threads->data, filter->threads->len);
  g_array_append_vals (copy->processes, filter->processes->data, filter->processes->len);
  copy->from_ns = filter->from_ns;
  copy->to_ns = filter->to_ns;
  copy->during = filter->during;
  copy->only_my_code = filter->only_my_code;
  for (guint i = 0; i < filter->transforms->len; i++)
    append_transform (copy, g_array_index (filter->transforms, WickTransform, i));
  return copy;
}

void
wick_filter_free (WickFilter *filter)
{
  g_array_unref (filter->threads);
  g_array_unref (filter->processes);
  g_array_unref (filter->transforms);
  g_free (filter);
}

gboolean
wick_filter_has_range (const WickFilter *filter)
{
  return filter->from_ns != G_MININT64 || filter->to_ns != G_MAXINT64;
}

gboolean
wick_filter_limits_threads (const WickFilter *filter)
{
  return filter->threads->len > 0 || filter->processes->len > 0;
}

gboolean
wick_filter_is_empty (const WickFilter *filter)
{
  return !wick_filter_limits_threads (filter) && !wick_filter_has_range (filter)
         && filter->during == WICK_NONE && filter->transforms->len == 0 && !filter->only_my_code;
}

gboolean
wick_filter_equal (const WickFilter *a, const WickFilter *b)
{
  return wick_filter_same_samples (a, b) && wick_filter_same_shape (a, b);
}

static gboolean
same_indexes (const GArray *a, const GArray *b)
{
  return a->len == b->len
         && (a->len == 0 || memcmp (a->data, b->data, a->len * sizeof (guint32)) == 0);
}

gboolean
wick_filter_same_threads (const WickFilter *a, const WickFilter *b)
{
  return same_indexes (a->threads, b->threads) && same_indexes (a->processes, b->processes);
}

gboolean
wick_filter_same_samples (const WickFilter *a, const WickFilter *b)
{
  return a->from_ns == b->from_ns && a->to_ns == b->to_ns && a->during == b->during
         && wick_filter_same_threads (a, b);
}

static gboolean
same_transform (const WickTransform *a, const WickTransform *b)
{
  return a->kind == b->kind && a->target == b->target && a->path_is_own_code == b->path_is_own_code
         && (a->path == NULL || same_indexes (a->path, b->path))
         && (a->regex == NULL
             || (g_str_equal (g_regex_get_pattern (a->regex), g_regex_get_pattern (b->regex))
                 && g_regex_get_compile_flags (a->regex) == g_regex_get_compile_flags (b->regex)));
}

gboolean
wick_filter_same_shape (const WickFilter *a, const WickFilter *b)
{
  if (!a->only_my_code != !b->only_my_code || a->transforms->len != b->transforms->len)
    return FALSE;
  for (guint i = 0; i < a->transforms->len; i++)
    if (!same_transform (&g_array_index (a->transforms, WickTransform, i),
                         &g_array_index (b->transforms, WickTransform, i)))
      return FALSE;
  return TRUE;
}

void
wick_filter_add_transform (WickFilter *filter, WickTransformKind kind, guint32 target)
{
  g_return_if_fail (kind <= WICK_TRANSFORM_COLLAPSE_LIBRARY && target != WICK_NONE);

  append_transform (filter, (WickTransform){ .kind = kind, .target = target });
}

void
wick_filter_add_path_transform (WickFilter *filter, WickTransformKind kind, GArray *path)
{
  g_return_if_fail (kind == WICK_TRANSFORM_FOCUS_SUBTREE
                    || kind == WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE);
  g_return_if_fail (path->len > 0);

  append_transform (filter, (WickTransform){
                                .kind = kind,
                                .target = g_array_index (path, guint32, path->len - 1),
                                .path = path,
                                .path_is_own_code = filter->only_my_code != FALSE,
                            });
}

void
wick_filter_add_regex_transform (WickFilter *filter, WickTransformKind kind, GRegex *regex)
{
  g_return_if_fail (kind == WICK_TRANSFORM_FOCUS_MATCHING || kind == WICK_TRANSFORM_DROP_MATCHING);

  append_transform (filter, (WickTransform){ .kind = kind, .target = WICK_NONE, .regex = regex });
}

char *
wick_transform_describe (const WickTransform *transform, const WickProfile *profile)
{
  static const char *const formats[] = {
    [WICK_TRANSFORM_FOCUS_FUNCTION] = N_ ("Focus %s"),
    [WICK_TRANSFORM_MERGE_FUNCTION] = N_ ("Merge %s"),
    [WICK_TRANSFORM_COLLAPSE_SUBTREE] = N_ ("Collapse %s"),
    [WICK_TRANSFORM_COLLAPSE_RECURSION] = N_ ("Collapse recursion of %s"),
    [WICK_TRANSFORM_DROP_FUNCTION] = N_ ("Drop %s"),
    [WICK_TRANSFORM_COLLAPSE_LIBRARY] = N_ ("Collapse %s"),
    [WICK_TRANSFORM_FOCUS_SUBTREE] = N_ ("Focus subtree %s"),
    [WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE] = N_ ("Focus subtree %s"),
    [WICK_TRANSFORM_FOCUS_MATCHING] = N_ ("Focus “%s”"),
    [WICK_TRANSFORM_DROP_MATCHING] = N_ ("Drop “%s”"),
  };
  const char *name;

  if (transform->regex != NULL)
    name = g_regex_get_pattern (transform->regex);
  else if (transform->kind == WICK_TRANSFORM_COLLAPSE_LIBRARY)
    name = profile->modules[transform->target].name;
  else
    name = profile->functions[transform->target].short_name;
  return g_strdup_printf (_ (formats[transform->kind]), name);
}
