/* The format demands that slices nest, but files have slices that overlap without nesting. When a
 * slice ends before one that began inside it, that one moves down in the stack, so each keeps its
 * whole length:
 *
 *   slices   a ├───────┤          stacks   │ a │ a │ b │
 *            b     ├───────┤               │   │ b │   │
 */
#include "core/formats/trace/slices.h"

#include "core/util/columns.h"

#include <glib/gi18n.h>

#define MAX_MEASURES 3
/* How many open slices an end looks through for one of its name. */
#define MAX_NAME_SEARCH 32
/* Without a limit, n slices that all overlap would take n² steps. */
#define MOVES_PER_FRAME 16

typedef struct
{
  gint64 end_ns;
  gint64 first_end_ns; /* of this level and those below it */
  guint32 frame;
  guint32 stack;
} Level;

/* Sorting copies the array, which is large and often in order already. */
static void
sort_if_needed (GArray *array, GCompareFunc compare)
{
  gsize size = g_array_get_element_size (array);

  for (gsize i = 1; i < array->len; i++)
    if (compare (array->data + (i - 1) * size, array->data + i * size) > 0)
      {
        g_array_sort (array, compare);
        return;
      }
}

static int
compare_edges (gconstpointer a, gconstpointer b)
{
  const WickEdge *x = a, *y = b;

  return x->group != y->group ? WICK_COMPARE (x->group, y->group)
                              : WICK_COMPARE (x->time_ns, y->time_ns);
}

static const char *
get_name (const WickJson *event)
{
  const char *name = wick_json_get_string (event, "name");

  return name != NULL && *name != '\0' ? name : NULL;
}

/* The level of the innermost open slice that has that name, or -1. */
static int
find_open_slice (const GArray *open, const GArray *slices, const char *name)
{
  for (int i = (int) open->len - 1; i >= 0 && open->len - i <= MAX_NAME_SEARCH; i--)
    {
      const WickSlice *slice = &g_array_index (slices, WickSlice, g_array_index (open, guint, i));

      if (g_strcmp0 (name, get_name (slice->event)) == 0)
        return i;
    }
  return -1;
}

/* Sorting by time alone can put the end of a slice of no length before its beginning. If that
 * happened to the end at `index`, this moves the beginning there. */
static void
move_beginning_forward (GArray *edges, guint index, const char *name)
{
  WickEdge *end = &g_array_index (edges, WickEdge, index);

  for (guint i = 1; i <= MAX_NAME_SEARCH && index + i < edges->len; i++)
    {
      WickEdge edge = end[i];

      if (compare_edges (&edge, end) != 0)
        return;
      if (!edge.is_end && g_strcmp0 (name, get_name (edge.event)) == 0)
        {
          memmove (end + 1, end, i * sizeof edge);
          *end = edge;
          return;
        }
    }
}

typedef struct
{
  guint n_lone_ends;
  guint n_misnamed_ends; /* that came while slices were open, but named none of them */
} Pairing;

/* An end closes the innermost open slice of its name. A misnamed end closes the innermost of all,
 * or none if `trusts_names`. */
static Pairing
pair_in_order (GArray *edges, GArray *slices, gboolean trusts_names)
{
  g_autoptr (GArray) open = g_array_new (FALSE, FALSE, sizeof (guint));
  Pairing pairing = { 0 };

  for (guint i = 0; i < edges->len; i++)
    {
      const WickEdge *edge = &g_array_index (edges, WickEdge, i);
      const char *name;
      int level;

      if (i > 0 && edge->group != edge[-1].group)
        g_array_set_size (open, 0);
      name = edge->is_end && open->len > 0 ? get_name (edge->event) : NULL;
      level = name != NULL ? find_open_slice (open, slices, name) : (int) open->len - 1;
      if (name != NULL && level < 0)
        {
          pairing.n_misnamed_ends++;
          if (trusts_names)
            move_beginning_forward (edges, i, name);
          else
            level = (int) open->len - 1;
        }

      if (!edge->is_end)
        {
          g_array_append_val (open, slices->len);
          g_array_append_vals (slices, &(WickSlice){ edge->time_ns, WICK_SLICE_OPEN, edge->event },
                               1);
        }
      else if (level >= 0)
        {
          g_array_index (slices, WickSlice, g_array_index (open, guint, level)).end_ns =
              edge->time_ns;
          g_array_remove_index (open, level);
        }
      else
        pairing.n_lone_ends++;
    }
  return pairing;
}

/* The format gives no meaning to the name of an end, and some writers put any text there. Others
 * repeat the name of the beginning, and then a misnamed end has lost its own. So names are trusted
 * if that leaves no more ends alone. */
guint
wick_pair_edges (GArray *edges, GArray *slices)
{
  g_autoptr (GArray) reordered = NULL;
  guint n_whole = slices->len;
  Pairing by_order, by_name;

  sort_if_needed (edges, compare_edges);
  by_order = pair_in_order (edges, slices, FALSE);
  if (by_order.n_misnamed_ends == 0)
    return by_order.n_lone_ends;

  reordered = g_array_copy (edges);
  by_name = pair_in_order (reordered, g_array_set_size (slices, n_whole), TRUE);
  if (by_name.n_lone_ends <= by_order.n_lone_ends)
    return by_name.n_lone_ends;
  return pair_in_order (edges, g_array_set_size (slices, n_whole), FALSE).n_lone_ends;
}

gboolean
wick_slices_are_by_end (const GArray *slices)
{
  const WickSlice *rows = (const WickSlice *) slices->data;
  gboolean by_start = TRUE;

  for (guint i = 1; i < slices->len; i++)
    {
      if (rows[i].end_ns < rows[i - 1].end_ns)
        return FALSE;
      by_start &= rows[i].start_ns >= rows[i - 1].start_ns;
    }
  return !by_start;
}

static int
compare_times (const WickSlice *a, const WickSlice *b)
{
  return a->start_ns != b->start_ns ? WICK_COMPARE (a->start_ns, b->start_ns)
                                    : WICK_COMPARE (b->end_ns, a->end_ns);
}

static int
compare_earlier_first (gconstpointer a, gconstpointer b)
{
  int order = compare_times (a, b);

  return order != 0 ? order
                    : WICK_COMPARE (((const WickSlice *) a)->event, ((const WickSlice *) b)->event);
}

static int
compare_later_first (gconstpointer a, gconstpointer b)
{
  return compare_times (a, b) != 0 ? compare_times (a, b) : compare_earlier_first (b, a);
}

void
wick_sort_slices (GArray *slices, gboolean by_end)
{
  sort_if_needed (slices, by_end ? compare_later_first : compare_earlier_first);
}

static Level *
get_level (WickSliceStack *self, guint depth)
{
  return &g_array_index (self->levels, Level, depth);
}

/* `depth` is at most the number of levels. */
static void
set_level (WickSliceStack *self, guint depth, gint64 end_ns, guint32 frame)
{
  Level below = depth > 0 ? *get_level (self, depth - 1) : (Level){ 0, end_ns, 0, WICK_NONE };

  if (depth == self->levels->len)
    g_array_set_size (self->levels, depth + 1);
  *get_level (self, depth) =
      (Level){ end_ns, MIN (end_ns, below.first_end_ns), frame,
               wick_profile_builder_add_stack (self->reader->builder, below.stack, frame) };
}

static void
add_sample_until (WickSliceStack *self, gint64 time_ns)
{
  WickSample sample = { .time_ns = time_ns, .thread = self->thread, .is_span = TRUE };
  WickAmount amounts[MAX_MEASURES] = { 0 };

  if (self->levels->len > 0 && time_ns > self->time_ns)
    {
      sample.stack = get_level (self, self->levels->len - 1)->stack;
      amounts[self->measure] = (WickAmount){ time_ns - self->time_ns, 1 };
      wick_profile_builder_add_measured_sample (self->reader->builder, &sample, amounts);
    }
  self->time_ns = time_ns;
}

static void
end_levels_until (WickSliceStack *self, gint64 time_ns)
{
  while (self->levels->len > 0 && self->reader->error == NULL)
    {
      guint n_levels = self->levels->len, depth = n_levels;
      gint64 end_ns = get_level (self, n_levels - 1)->first_end_ns;

      if (end_ns > time_ns)
        return;
      add_sample_until (self, end_ns);
      while (depth > 0 && get_level (self, depth - 1)->first_end_ns == end_ns)
        depth--;
      for (guint i = depth; i < n_levels; i++)
        if (get_level (self, i)->end_ns > end_ns)
          {
            set_level (self, depth++, get_level (self, i)->end_ns, get_level (self, i)->frame);
            self->spare_moves--;
          }
      g_array_set_size (self->levels, depth);
      if (self->spare_moves < 0)
        wick_json_fail (self->reader, WICK_ERROR_LIMIT,
                        _ ("Too many events of one thread overlap without nesting. Each may "
                           "overlap %d others on average."),
                        MOVES_PER_FRAME);
    }
}

void
wick_slice_stack_push (WickSliceStack *self, gint64 start_ns, gint64 end_ns, guint32 frame)
{
  if (self->levels == NULL)
    self->levels = g_array_new (FALSE, FALSE, sizeof (Level));
  self->spare_moves += MOVES_PER_FRAME;
  end_levels_until (self, start_ns);
  add_sample_until (self, start_ns);
  set_level (self, self->levels->len, end_ns, frame);
}

void
wick_slice_stack_finish (WickSliceStack *self)
{
  if (self->levels == NULL)
    return;
  end_levels_until (self, G_MAXINT64);
  g_clear_pointer (&self->levels, g_array_unref);
}
