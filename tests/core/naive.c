#include "core/naive.h"

guint
naive_find (const NaiveStack *stack, guint32 function)
{
  guint at = 0;

  while (at < stack->depth && stack->functions[at] != function)
    at++;
  return at;
}

static void
cut (NaiveStack *stack, guint first, guint end)
{
  memmove (stack->frames + first, stack->frames + end, (stack->depth - end) * sizeof (guint32));
  memmove (stack->functions + first, stack->functions + end,
           (stack->depth - end) * sizeof (guint32));
  stack->depth -= end - first;
}

static gboolean
is_mine (const WickProfile *profile, guint32 function)
{
  return profile->functions[function].category == WICK_CATEGORY_OWN
         || profile->functions[function].category == WICK_CATEGORY_LABEL;
}

/* The level of the path's last function, read from the root or from the leaf; or -1. */
static int
follow_path (const WickProfile *profile, const NaiveStack *stack, const WickTransform *transform,
             gboolean from_leaf)
{
  guint n_matched = 0;

  for (guint i = 0; i < stack->depth; i++)
    {
      guint level = from_leaf ? stack->depth - 1 - i : i;

      if (transform->path_is_own_code && !is_mine (profile, stack->functions[level]))
        continue;
      if (stack->functions[level] != g_array_index (transform->path, guint32, n_matched))
        break;
      if (++n_matched == transform->path->len)
        return level;
    }
  return -1;
}

static gboolean
has_match (const WickProfile *profile, const NaiveStack *stack, GRegex *regex)
{
  for (guint i = 0; i < stack->depth; i++)
    if (g_regex_match (regex, profile->functions[stack->functions[i]].name, 0, NULL))
      return TRUE;
  return FALSE;
}

static void
transform_stack (const WickProfile *profile, NaiveStack *stack, const WickTransform *transform)
{
  guint32 target = transform->target;
  guint first = naive_find (stack, target), last = first;
  int level;

  for (guint i = first; i < stack->depth; i++)
    last = stack->functions[i] == target ? i : last;

  switch (transform->kind)
    {
    case WICK_TRANSFORM_FOCUS_FUNCTION:
      cut (stack, 0, first);
      break;
    case WICK_TRANSFORM_MERGE_FUNCTION:
      for (guint i = stack->depth; i-- > 0;)
        if (stack->functions[i] == target && stack->depth > 1)
          cut (stack, i, i + 1);
      break;
    case WICK_TRANSFORM_COLLAPSE_SUBTREE:
      stack->depth = MIN (stack->depth, first + 1);
      break;
    case WICK_TRANSFORM_COLLAPSE_RECURSION:
      cut (stack, first, last);
      break;
    case WICK_TRANSFORM_DROP_FUNCTION:
      stack->depth *= first == stack->depth;
      break;
    case WICK_TRANSFORM_COLLAPSE_LIBRARY:
      for (guint i = stack->depth; i-- > 1;)
        if (profile->functions[stack->functions[i]].module == target
            && profile->functions[stack->functions[i - 1]].module == target)
          cut (stack, i, i + 1);
      break;
    case WICK_TRANSFORM_FOCUS_SUBTREE:
      level = follow_path (profile, stack, transform, FALSE);
      cut (stack, 0, level >= 0 ? (guint) level : stack->depth);
      break;
    case WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE:
      stack->depth = follow_path (profile, stack, transform, TRUE) + 1;
      break;
    case WICK_TRANSFORM_FOCUS_MATCHING:
    case WICK_TRANSFORM_DROP_MATCHING:
      stack->depth *= has_match (profile, stack, transform->regex)
                      == (transform->kind == WICK_TRANSFORM_FOCUS_MATCHING);
      break;
    }
}

static gboolean
is_chosen (const WickProfile *profile, const WickFilter *filter, WickSample sample)
{
  gboolean on_thread = filter->threads->len == 0, in_marker = filter->during == WICK_NONE;

  for (guint i = 0; i < filter->threads->len; i++)
    on_thread |= g_array_index (filter->threads, guint32, i) == sample.thread;
  for (const WickMarker *m = profile->markers;
       m < profile->markers + profile->n_markers && !in_marker; m++)
    in_marker = m->name == filter->during && m->thread == sample.thread
                && m->start_ns <= sample.time_ns && sample.time_ns < m->end_ns;
  return on_thread && in_marker && sample.time_ns >= filter->from_ns
         && sample.time_ns < filter->to_ns;
}

static void
prepend (const WickProfile *profile, NaiveStack *stack, guint32 from)
{
  memmove (stack->frames + 1, stack->frames, stack->depth * sizeof (guint32));
  memmove (stack->functions + 1, stack->functions, stack->depth++ * sizeof (guint32));
  stack->frames[0] = profile->stack_frame[from];
  stack->functions[0] = profile->frames[stack->frames[0]].function;
}

NaiveStack
naive_filter_sample (const WickProfile *profile, const WickFilter *filter, guint32 index)
{
  WickSample sample = wick_profile_get_sample (profile, index);
  NaiveStack stack = { 0 };

  if (is_chosen (profile, filter, sample))
    for (guint32 at = sample.stack; at != WICK_NONE; at = profile->stack_parent[at])
      prepend (profile, &stack, at);
  for (guint i = 0; i < filter->transforms->len; i++)
    transform_stack (profile, &stack, &g_array_index (filter->transforms, WickTransform, i));

  if (filter->only_my_code && stack.depth > 0)
    {
      for (guint i = stack.depth; i-- > 0;)
        if (!is_mine (profile, stack.functions[i]))
          cut (&stack, i, i + 1);
      if (stack.depth == 0)
        prepend (profile, &stack, profile->not_mine_stack);
    }
  return stack;
}
