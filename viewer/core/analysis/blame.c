/* Blame starts at the root and is passed down while that tells more:
 *
 *   frame            4 → 34 ms    its callees changed their proportions: pass it on
 *   ├─ draw          4 →  4 ms
 *   └─ rebuild       0 → 30 ms    only in slow spans: the cause
 *      └─ sort       0 → 28 ms
 *
 * A call whose callees all grew alike keeps the blame, unless one of them has nearly all of it. */
#include "core/analysis/blame.h"

#include "core/analysis/call-tree.h"
#include "core/analysis/noise.h"
#include "core/analysis/sides.h"
#include "core/util/columns.h"

/* Callees have changed their proportions if this much of the caller's time has moved... */
#define SHIFTED_SHARE 0.15
/* ...counting only moves of this many standard deviations. */
#define SHIFT_SCORE 3
#define NEARLY_ALL 0.85

/* Nodes with time in slow spans, each after its parent. */
typedef struct
{
  guint32 node;
  guint32 parent;
  guint32 heaviest; /* the child with the most extra time, or WICK_NONE */
  guint32 caller;   /* the nearest own function above, or WICK_NONE */
  double shifted;   /* the share that has moved, here or further down */
  gboolean passes_on;
} Call;

typedef struct
{
  WickAmount typical, slow;
  guint64 off_cpu_ns, blocked_ns, queued_ns;
  double largest_extra_ns; /* of one call, which gives the next two */
  guint32 caller, hottest;
} Blame;

typedef struct
{
  const WickProfile *joined;
  guint32 n_typical, n_slow; /* spans */
  WickCallTree *typical, *slow, *off_cpu, *blocked, *queued;
  Call *calls;
  Blame *blames; /* for each function */
} Blamer;

typedef WickAmount (*GetAmount) (WickCallTree *tree, guint32 node);

static double
get_extra_ns (Blamer *blamer, guint32 call, GetAmount get)
{
  guint32 node = blamer->calls[call].node;

  return (double) get (blamer->slow, node).weight / blamer->n_slow
         - (double) get (blamer->typical, node).weight / blamer->n_typical;
}

static guint32
get_function (Blamer *blamer, guint32 call)
{
  return wick_call_tree_get_function (blamer->slow, blamer->calls[call].node);
}

static gboolean
is_own (Blamer *blamer, guint32 function)
{
  if (function == WICK_NONE)
    return FALSE;

  WickCategory category = blamer->joined->functions[function].category;
  return category == WICK_CATEGORY_OWN || category == WICK_CATEGORY_LABEL;
}

static GArray *
list_calls (Blamer *blamer)
{
  GArray *calls = g_array_new (FALSE, FALSE, sizeof (Call));
  Call call = { WICK_ROOT_NODE, WICK_NONE, WICK_NONE, WICK_NONE, 0, FALSE };

  g_array_append_val (calls, call);
  for (guint32 i = 0; i < calls->len; i++)
    {
      Call parent = g_array_index (calls, Call, i);
      guint32 function = wick_call_tree_get_function (blamer->slow, parent.node);

      call.parent = i;
      call.caller = is_own (blamer, function) ? function : parent.caller;
      for (call.node = wick_call_tree_get_first_child (blamer->slow, parent.node);
           call.node != WICK_NONE;
           call.node = wick_call_tree_get_next_sibling (blamer->slow, call.node))
        g_array_append_val (calls, call);
    }
  return calls;
}

/* How much more of the node `whole` a part of it takes in slow spans. */
static double
get_shift (Blamer *blamer, guint32 part, GetAmount get, guint32 whole)
{
  WickObservation typical = { .part = get (blamer->typical, part),
                              .whole = wick_call_tree_get_total (blamer->typical, whole) };
  WickObservation slow = { .part = get (blamer->slow, part),
                           .whole = wick_call_tree_get_total (blamer->slow, whole) };

  if (wick_noise_score_share (typical, slow) < SHIFT_SCORE)
    return 0;
  return wick_amount_share (slow.part, slow.whole)
         - wick_amount_share (typical.part, typical.whole);
}

static void
weigh_calls (Blamer *blamer, guint32 n_calls)
{
  for (guint32 i = n_calls; i-- > 1;)
    {
      Call *call = &blamer->calls[i];
      Call *parent = &blamer->calls[call->parent];
      double share = wick_amount_share (wick_call_tree_get_total (blamer->slow, call->node),
                                        wick_call_tree_get_total (blamer->slow, parent->node));

      call->shifted += get_shift (blamer, call->node, wick_call_tree_get_self, call->node);
      parent->shifted += get_shift (blamer, call->node, wick_call_tree_get_total, parent->node)
                         + share * call->shifted;
      if (parent->heaviest == WICK_NONE
          || get_extra_ns (blamer, i, wick_call_tree_get_total)
                 > get_extra_ns (blamer, parent->heaviest, wick_call_tree_get_total))
        parent->heaviest = i;
    }
}

static gboolean
has_child_with (Blamer *blamer, guint32 index, double extra_ns)
{
  guint32 child = blamer->calls[index].heaviest;

  return child != WICK_NONE && get_extra_ns (blamer, child, wick_call_tree_get_total) >= extra_ns;
}

static gboolean
passes_on (Blamer *blamer, guint32 index)
{
  const Call *call = &blamer->calls[index];
  guint32 parent = blamer->calls[call->parent].node;

  if (call->shifted > SHIFTED_SHARE)
    return TRUE;
  if (wick_call_tree_get_total (blamer->typical, call->node).weight == 0
      && wick_call_tree_get_total (blamer->typical, parent).weight > 0)
    return FALSE;
  /* The blame stays in own code, since that is what can be changed. */
  return has_child_with (blamer, index,
                         NEARLY_ALL * get_extra_ns (blamer, index, wick_call_tree_get_total))
         && (is_own (blamer, get_function (blamer, call->heaviest))
             || (call->caller == WICK_NONE && !is_own (blamer, get_function (blamer, index))));
}

static void
blame_call (Blamer *blamer, guint32 index)
{
  const Call *call = &blamer->calls[index];
  GetAmount get = call->passes_on ? wick_call_tree_get_self : wick_call_tree_get_total;
  Blame *blame = &blamer->blames[get_function (blamer, index)];
  double extra_ns = get_extra_ns (blamer, index, get);

  wick_amount_add (&blame->typical, get (blamer->typical, call->node));
  wick_amount_add (&blame->slow, get (blamer->slow, call->node));
  blame->off_cpu_ns += get (blamer->off_cpu, call->node).weight;
  blame->blocked_ns += get (blamer->blocked, call->node).weight;
  blame->queued_ns += get (blamer->queued, call->node).weight;
  if (extra_ns <= blame->largest_extra_ns)
    return;

  guint32 hottest = index;
  while (!call->passes_on && has_child_with (blamer, hottest, extra_ns / 2))
    hottest = blamer->calls[hottest].heaviest;
  blame->largest_extra_ns = extra_ns;
  blame->caller = call->caller;
  blame->hottest = get_function (blamer, hottest);
}

static void
add_causes (Blamer *blamer, guint32 n_calls, GArray *causes)
{
  const WickFunction *functions = blamer->joined->functions;
  WickAmount all_slow = wick_call_tree_get_total (blamer->slow, WICK_ROOT_NODE);
  double threshold = wick_noise_threshold (n_calls);

  for (guint32 i = 0; i < blamer->joined->n_functions; i++)
    {
      const Blame *blame = &blamer->blames[i];

      if (blame->largest_extra_ns == 0)
        continue;

      /* Typical spans may hold no sample at all, and both sides have the same clock. */
      double score = wick_noise_score_time (
          (WickObservation){ .part = blame->typical, .whole = blame->slow }, blamer->n_typical,
          (WickObservation){ .part = blame->slow, .whole = all_slow }, blamer->n_slow);
      WickCause cause = {
        .function = &functions[i],
        .caller = blame->caller != WICK_NONE ? &functions[blame->caller] : NULL,
        .hottest = blame->hottest != i ? &functions[blame->hottest] : NULL,
        .typical_ns = (double) blame->typical.weight / blamer->n_typical,
        .slow_ns = (double) blame->slow.weight / blamer->n_slow,
        .off_cpu_ns = (double) blame->off_cpu_ns / blamer->n_slow,
        .blocked_ns = (double) blame->blocked_ns / blamer->n_slow,
        .queued_ns = (double) blame->queued_ns / blamer->n_slow,
        .beyond_noise = score > threshold,
      };
      g_array_append_val (causes, cause);
    }
}

static WickCallTree *
view_tree (WickAnalysis *all, guint32 first, guint32 last)
{
  g_autoptr (WickAnalysis) view =
      wick_sides_view (wick_analysis_get_profile (all), first, last, all);

  return wick_call_tree_new (view);
}

void
wick_blame_functions (WickProfile *joined, guint32 n_typical, guint32 n_slow, GArray *causes)
{
  g_autoptr (WickAnalysis) all = wick_analysis_new (joined, NULL, NULL);
  g_autoptr (WickCallTree) typical = view_tree (all, WICK_SIDE_TYPICAL, WICK_SIDE_TYPICAL);
  g_autoptr (WickCallTree) slow = view_tree (all, WICK_SIDE_SLOW_ON_CPU, WICK_SIDE_SLOW_QUEUED);
  g_autoptr (WickCallTree) off_cpu = view_tree (all, WICK_SIDE_SLOW_OFF_CPU, WICK_SIDE_SLOW_QUEUED);
  g_autoptr (WickCallTree) blocked =
      view_tree (all, WICK_SIDE_SLOW_BLOCKED, WICK_SIDE_SLOW_BLOCKED);
  g_autoptr (WickCallTree) queued = view_tree (all, WICK_SIDE_SLOW_QUEUED, WICK_SIDE_SLOW_QUEUED);
  g_autofree Blame *blames = wick_column_new0 (Blame, joined->n_functions);
  Blamer blamer = {
    joined, n_typical, n_slow, typical, slow, off_cpu, blocked, queued, NULL, blames
  };
  g_autoptr (GArray) calls = list_calls (&blamer);

  blamer.calls = (Call *) (gpointer) calls->data;
  weigh_calls (&blamer, calls->len);
  blamer.calls[0].passes_on = TRUE;
  for (guint32 i = 1; i < calls->len; i++)
    if (blamer.calls[blamer.calls[i].parent].passes_on)
      {
        blamer.calls[i].passes_on = passes_on (&blamer, i);
        blame_call (&blamer, i);
      }
  add_causes (&blamer, calls->len, causes);
}
