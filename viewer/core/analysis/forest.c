#include "core/analysis/forest.h"

#include "core/util/columns.h"

/* One transform at work. It visits the stacks that are left, callers first. */
typedef struct
{
  const WickProfile *profile;
  guint32 n_stacks;
  const guint32 *function;
  guint32 *parent;
  guint32 *moved; /* the result: where the samples of each stack go, or WICK_NONE */
} Pass;

#define FOR_EACH_STACK(pass, stack)                                                                \
  for (guint32 stack = 0; (stack) < (pass).n_stacks; (stack)++)                                    \
    if ((pass).parent[stack] != WICK_GONE)

/* Where the caller's samples went. */
static inline guint32
get_above (Pass pass, guint32 stack)
{
  return pass.parent[stack] != WICK_NONE ? pass.moved[pass.parent[stack]] : WICK_NONE;
}

static inline void
keep (Pass pass, guint32 stack, guint32 parent)
{
  pass.parent[stack] = parent;
  pass.moved[stack] = stack;
}

static inline void
remove_into (Pass pass, guint32 stack, guint32 heir)
{
  pass.parent[stack] = WICK_GONE;
  pass.moved[stack] = heir;
}

/* For passes in which the two alternate too often for a branch to be foreseen. */
static inline void
keep_or_remove (Pass pass, guint32 stack, gboolean keeps, guint32 parent, guint32 heir)
{
  guint32 mask = -(guint32) keeps;

  pass.parent[stack] = (parent & mask) | (WICK_GONE & ~mask);
  pass.moved[stack] = (stack & mask) | (heir & ~mask);
}

static inline gboolean
runs (Pass pass, guint32 stack, guint32 function)
{
  return stack != WICK_NONE && pass.function[stack] == function;
}

static void
focus_function (Pass pass, guint32 function)
{
  FOR_EACH_STACK (pass, stack)
    {
      guint32 above = get_above (pass, stack);

      if (above != WICK_NONE || runs (pass, stack, function))
        keep (pass, stack, above);
      else
        remove_into (pass, stack, WICK_NONE);
    }
}

static void
merge_function (Pass pass, guint32 function)
{
  FOR_EACH_STACK (pass, stack)
    {
      guint32 above = get_above (pass, stack);

      if (above != WICK_NONE && runs (pass, stack, function))
        remove_into (pass, stack, above);
      else /* An outermost call stays for its own time only. */
        keep (pass, stack, runs (pass, above, function) ? WICK_NONE : above);
    }
}

static void
collapse_subtree (Pass pass, guint32 function)
{
  FOR_EACH_STACK (pass, stack)
    {
      guint32 above = get_above (pass, stack);

      if (runs (pass, above, function))
        remove_into (pass, stack, above);
      else
        keep (pass, stack, above);
    }
}

static void
collapse_recursion (Pass pass, guint32 function)
{
  g_autofree guint32 *outermost = wick_column_new (guint32, pass.n_stacks);

  FOR_EACH_STACK (pass, stack)
    {
      guint32 parent = pass.parent[stack];
      guint32 outer = parent != WICK_NONE ? outermost[parent] : WICK_NONE;
      gboolean is_call = runs (pass, stack, function);

      outermost[stack] = outer == WICK_NONE && is_call ? stack : outer;
      keep (pass, stack, outer != WICK_NONE && is_call ? pass.parent[outer] : parent);
    }
}

static void
collapse_library (Pass pass, guint32 module)
{
  g_autofree guint8 *is_inside = wick_column_new (guint8, pass.profile->n_functions);

  for (guint32 i = 0; i < pass.profile->n_functions; i++)
    is_inside[i] = pass.profile->functions[i].module == module;
  FOR_EACH_STACK (pass, stack)
    {
      guint32 parent = pass.parent[stack], above = get_above (pass, stack);

      /* `parent` is in the library exactly if `above` is, and is known sooner. */
      keep_or_remove (pass, stack,
                      parent == WICK_NONE
                          || !(is_inside[pass.function[stack]] & is_inside[pass.function[parent]]),
                      above, above);
    }
}

/* Keeps the samples of the stacks that have a matching function, or of those that have none. */
static void
sift (Pass pass, const WickTransform *transform, gboolean keep_matches)
{
  const WickProfile *profile = pass.profile;
  g_autofree guint8 *matches = wick_column_new0 (guint8, profile->n_functions);
  g_autofree guint8 *marked = NULL;

  if (transform->regex == NULL)
    matches[transform->target] = TRUE;
  else
    for (guint32 i = 0; i < profile->n_functions; i++)
      matches[i] = g_regex_match (transform->regex, profile->functions[i].name, 0, NULL)
                   || g_regex_match (transform->regex, profile->functions[i].short_name, 0, NULL);
  marked = wick_forest_mark (&(WickForest){ .parent = pass.parent }, profile, matches);

  FOR_EACH_STACK (pass, stack)
    pass.moved[stack] = marked[stack] == keep_matches ? stack : WICK_NONE;
}

/* Time without a stack may well be the user's, so it is not put down to other code. */
static inline gboolean
is_mine (const WickFunction *function)
{
  return function->category == WICK_CATEGORY_OWN || function->category == WICK_CATEGORY_LABEL
         || function->kind == WICK_FUNCTION_NO_STACK || function->kind == WICK_FUNCTION_UNSAMPLED
         || function->kind == WICK_FUNCTION_NOT_MINE;
}

static inline gboolean
is_my_code (Pass pass, guint32 stack)
{
  return is_mine (&pass.profile->functions[pass.function[stack]]);
}

static void
keep_my_code (Pass pass)
{
  guint32 not_mine = pass.profile->not_mine_stack;
  g_autofree guint8 *mine = wick_column_new (guint8, pass.profile->n_functions);

  for (guint32 i = 0; i < pass.profile->n_functions; i++)
    mine[i] = is_mine (&pass.profile->functions[i]);
  pass.parent[not_mine] = WICK_NONE;
  FOR_EACH_STACK (pass, stack)
    {
      guint32 above = get_above (pass, stack);

      keep_or_remove (pass, stack, mine[pass.function[stack]],
                      above != not_mine ? above : WICK_NONE, above != WICK_NONE ? above : not_mine);
    }
}

static void
focus_subtree (Pass pass, const WickTransform *transform)
{
  const guint32 *path = (const guint32 *) transform->path->data;
  guint32 length = transform->path->len;
  /* How much of the path leads to each stack; WICK_NONE off the path. */
  g_autofree guint32 *matched = wick_column_new (guint32, pass.n_stacks);

  FOR_EACH_STACK (pass, stack)
    {
      guint32 parent = pass.parent[stack];
      guint32 before = parent != WICK_NONE ? matched[parent] : 0;

      if (before >= length || (transform->path_is_own_code && !is_my_code (pass, stack)))
        matched[stack] = before;
      else
        matched[stack] = runs (pass, stack, path[before]) ? before + 1 : WICK_NONE;

      if (matched[stack] == length)
        keep (pass, stack, before == length ? parent : WICK_NONE);
      else
        remove_into (pass, stack, WICK_NONE);
    }
}

static void
focus_inverted_subtree (Pass pass, const WickTransform *transform)
{
  const guint32 *path = (const guint32 *) transform->path->data;
  /* The innermost frame of each stack that can be part of the path. */
  g_autofree guint32 *visible = wick_column_new (guint32, pass.n_stacks);

  FOR_EACH_STACK (pass, stack)
    {
      guint32 at = stack;

      if (transform->path_is_own_code && !is_my_code (pass, stack))
        at = pass.parent[stack] != WICK_NONE ? visible[pass.parent[stack]] : WICK_NONE;
      visible[stack] = at;

      for (guint i = 0; i < transform->path->len && at != WICK_NONE; i++)
        if (!runs (pass, at, path[i]))
          at = WICK_NONE;
        else if (i + 1 < transform->path->len)
          at = pass.parent[at] != WICK_NONE ? visible[pass.parent[at]] : WICK_NONE;
      pass.moved[stack] = at;
    }
}

/* A NULL transform stands for "only my code". */
static void
run_pass (Pass pass, const WickTransform *transform)
{
  if (transform == NULL)
    {
      keep_my_code (pass);
      return;
    }
  switch (transform->kind)
    {
    case WICK_TRANSFORM_FOCUS_FUNCTION:
      focus_function (pass, transform->target);
      break;
    case WICK_TRANSFORM_MERGE_FUNCTION:
      merge_function (pass, transform->target);
      break;
    case WICK_TRANSFORM_COLLAPSE_SUBTREE:
      collapse_subtree (pass, transform->target);
      break;
    case WICK_TRANSFORM_COLLAPSE_RECURSION:
      collapse_recursion (pass, transform->target);
      break;
    case WICK_TRANSFORM_COLLAPSE_LIBRARY:
      collapse_library (pass, transform->target);
      break;
    case WICK_TRANSFORM_FOCUS_SUBTREE:
      focus_subtree (pass, transform);
      break;
    case WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE:
      focus_inverted_subtree (pass, transform);
      break;
    case WICK_TRANSFORM_FOCUS_MATCHING:
    case WICK_TRANSFORM_DROP_MATCHING:
    case WICK_TRANSFORM_DROP_FUNCTION:
      sift (pass, transform, transform->kind == WICK_TRANSFORM_FOCUS_MATCHING);
      break;
    }
}

static guint32 *
copy_column (const guint32 *column, guint32 n_stacks)
{
  return memcpy (wick_column_new (guint32, n_stacks), column, n_stacks * sizeof *column);
}

static void
apply (WickForest *forest, const WickProfile *profile, const WickTransform *transform)
{
  guint32 n_stacks = profile->n_stacks;
  guint32 *moved = wick_column_new (guint32, n_stacks);

  if (!forest->is_transformed)
    forest->parent = copy_column (profile->stack_parent, n_stacks);
  run_pass ((Pass){ profile, n_stacks, profile->stack_function, (guint32 *) forest->parent, moved },
            transform);

  if (!forest->is_transformed)
    forest->leaf = g_steal_pointer (&moved);
  else
    for (guint32 stack = 0; stack < n_stacks; stack++)
      if (forest->leaf[stack] != WICK_NONE)
        forest->leaf[stack] = moved[forest->leaf[stack]];
  forest->is_transformed = TRUE;
  g_free (moved);
}

static void
find_tip_leaves (WickForest *forest, const WickProfile *profile)
{
  guint32 *tip_leaf = wick_column_new (guint32, profile->n_tips);

  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    tip_leaf[tip] = forest->leaf[profile->tip_stack[tip]];
  forest->tip_leaf = tip_leaf;
}

static WickForest *
acquire_base (WickForest *forest)
{
  if (forest != NULL && forest->is_transformed)
    forest = forest->base;
  return forest != NULL ? g_atomic_rc_box_acquire (forest) : NULL;
}

WickForest *
wick_forest_new (const WickProfile *profile, const WickFilter *filter, WickForest *previous)
{
  guint32 not_mine = profile->stack_function[profile->not_mine_stack];
  WickForest *base = acquire_base (previous), *forest;

  if (base != NULL && filter->transforms->len == 0 && !filter->only_my_code)
    return base;
  forest = g_atomic_rc_box_new0 (WickForest);
  forest->base = base;
  forest->parent = profile->stack_parent;
  forest->tip_leaf = profile->tip_stack;
  for (guint i = 0; i < filter->transforms->len; i++)
    {
      const WickTransform *transform = &g_array_index (filter->transforms, WickTransform, i);

      /* `[other code]` has samples only once the rest has been sorted out. */
      if (transform->target == not_mine && transform->kind != WICK_TRANSFORM_COLLAPSE_LIBRARY)
        apply (forest, profile, NULL);
      apply (forest, profile, transform);
    }
  if (filter->only_my_code)
    apply (forest, profile, NULL);

  if (forest->is_transformed)
    find_tip_leaves (forest, profile);
  return forest;
}

WickForest *
wick_forest_new_focused (WickForest *previous, const WickProfile *profile, guint32 function)
{
  WickForest *forest = g_atomic_rc_box_new0 (WickForest);

  if (previous->is_transformed)
    *forest = (WickForest){ .parent = copy_column (previous->parent, profile->n_stacks),
                            .leaf = copy_column (previous->leaf, profile->n_stacks),
                            .is_transformed = TRUE };
  forest->base = acquire_base (previous);
  apply (forest, profile,
         &(WickTransform){ .kind = WICK_TRANSFORM_FOCUS_FUNCTION, .target = function });
  find_tip_leaves (forest, profile);
  return forest;
}

static void
clear_forest (gpointer data)
{
  WickForest *forest = data;

  if (forest->is_transformed)
    {
      g_free ((gpointer) forest->parent);
      g_free ((gpointer) forest->tip_leaf);
    }
  g_free (forest->leaf);
  g_clear_pointer (&forest->shape, wick_shape_free);
  g_clear_pointer (&forest->base, wick_forest_unref);
}

void
wick_forest_unref (WickForest *forest)
{
  g_atomic_rc_box_release_full (forest, clear_forest);
}

const WickShape *
wick_forest_get_shape (WickForest *forest, WickProfile *profile)
{
  if (g_once_init_enter (&forest->shape))
    {
      const WickShape *base =
          forest->base != NULL ? g_atomic_pointer_get (&forest->base->shape) : NULL;
      WickStackMap stacks = { forest->tip_leaf, forest->parent };

      g_once_init_leave (&forest->shape,
                         wick_shape_new (stacks, forest->is_transformed, profile, base));
    }
  return forest->shape;
}

guint8 *
wick_forest_mark (const WickForest *forest, const WickProfile *profile, const guint8 *functions)
{
  const guint32 *parent = forest->parent, *function = profile->stack_function;
  guint32 n_stacks = profile->n_stacks;
  guint8 *marked = wick_column_new (guint8, n_stacks);

  for (guint32 stack = 0; stack < n_stacks; stack++)
    marked[stack] = functions[function[stack]] | (parent[stack] < stack && marked[parent[stack]]);
  return marked;
}

guint8 *
wick_forest_mark_function (const WickForest *forest, const WickProfile *profile, guint32 function)
{
  g_autofree guint8 *functions = wick_column_new0 (guint8, profile->n_functions);

  functions[function] = TRUE;
  return wick_forest_mark (forest, profile, functions);
}
