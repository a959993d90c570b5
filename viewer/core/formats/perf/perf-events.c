/* perf names an event as the user spelled it, such as `cpu_core/cycles/u`. Spellings that count
 * separate parts of one thing are added up: `cycles:u` and `cycles:k`, or the two kinds of core of
 * a hybrid processor. Spellings that overlap, as `cycles` and `cycles:u` do, each get a measure. */
#include "core/formats/perf/perf-events.h"

#include "core/formats/common/span.h"

#include <glib/gi18n.h>
#include <math.h>

#define MAX_SPELLINGS 1024
#define MODIFIERS "ukhIGHpPSDWebRX"

typedef enum
{
  IN_USER = 1,
  IN_KERNEL = 2,
  IN_HYPERVISOR = 4,
} Modes;

typedef struct
{
  guint64 n_samples;
  double period_sum;
  guint64 shortest_period, longest_period;
  guint64 common_divisor; /* the greatest, of all periods */
} Counts;

typedef struct
{
  char *text;
  WickBytes base; /* `cycles` */
  WickBytes core; /* `cpu_core`, or empty */
  Modes modes;
  Counts counts;
  guint measure;
} Spelling;

typedef struct
{
  char *name;
  WickBytes base;
  Counts counts;
} Event;

struct _WickPerfEvents
{
  GPtrArray *spellings;
  GHashTable *by_text;
  GString *key;
  guint64 n_left_out; /* samples */
  GArray *events;
  guint n_measures;
  gboolean counts_samples; /* measure 0 is `samples`, and measure 1, if any, is the one event */
};

static void
free_spelling (gpointer data)
{
  g_free (((Spelling *) data)->text);
  g_free (data);
}

WickPerfEvents *
wick_perf_events_new (void)
{
  WickPerfEvents self = { .spellings = g_ptr_array_new_with_free_func (free_spelling),
                          .by_text = g_hash_table_new (g_str_hash, g_str_equal),
                          .key = g_string_new (NULL),
                          .events = g_array_new (FALSE, FALSE, sizeof (Event)) };

  return g_memdup2 (&self, sizeof self);
}

void
wick_perf_events_free (WickPerfEvents *self)
{
  for (guint i = 0; i < self->events->len; i++)
    g_free (g_array_index (self->events, Event, i).name);
  g_array_unref (self->events);
  g_hash_table_unref (self->by_text);
  g_ptr_array_unref (self->spellings);
  g_string_free (self->key, TRUE);
  g_free (self);
}

/* Cuts modifiers off the end if `separator` comes before them. */
static Modes
take_modifiers (WickBytes *text, char separator)
{
  gsize size = text->size;
  Modes modes = 0;

  for (; size > 0 && strchr (MODIFIERS, text->data[size - 1]) != NULL; size--)
    {
      char letter = text->data[size - 1];

      modes |= letter == 'u'   ? IN_USER
               : letter == 'k' ? IN_KERNEL
               : letter == 'h' ? IN_HYPERVISOR
                               : 0;
    }
  if (size == 0 || text->data[size - 1] != separator)
    return 0;
  text->size = size - 1;
  return modes;
}

/* `cycles:ppp`, `cycles/period=9/`, `cpu_core/cycles/u` and `cpu_atom/cycles:P/` are all `cycles`.
 */
static void
parse_spelling (Spelling *spelling)
{
  WickBytes base = wick_bytes_of (spelling->text);
  const char *slash;

  spelling->modes = take_modifiers (&base, '/');
  slash = wick_span_find (base, "/");
  if (slash != NULL && g_str_has_prefix (spelling->text, "cpu_"))
    spelling->core = wick_span_between (base.data, slash);
  if (slash != NULL && (spelling->core.size > 0 || g_str_has_prefix (spelling->text, "cpu/")))
    base = wick_span_between (slash + 1, base.data + base.size);
  else if (slash != NULL)
    base.size = slash - base.data;
  spelling->modes |= take_modifiers (&base, ':');
  if (spelling->modes == 0)
    spelling->modes = IN_USER | IN_KERNEL | IN_HYPERVISOR;
  spelling->base = base;
}

static guint64
find_common_divisor (guint64 a, guint64 b)
{
  while (b != 0)
    {
      guint64 rest = a % b;

      a = b;
      b = rest;
    }
  return a;
}

static void
add_counts (Counts *sum, Counts more)
{
  sum->shortest_period =
      sum->n_samples == 0 ? more.shortest_period : MIN (sum->shortest_period, more.shortest_period);
  sum->longest_period = MAX (sum->longest_period, more.longest_period);
  sum->common_divisor = find_common_divisor (sum->common_divisor, more.common_divisor);
  sum->n_samples += more.n_samples;
  sum->period_sum += more.period_sum;
}

static Spelling *
find_spelling (WickPerfEvents *self, WickBytes text)
{
  g_string_append_len (g_string_truncate (self->key, 0), text.data, text.size);
  return g_hash_table_lookup (self->by_text, self->key->str);
}

void
wick_perf_events_count (WickPerfEvents *self, WickBytes event, guint64 period)
{
  Spelling *spelling = find_spelling (self, event);

  if (spelling == NULL && self->spellings->len == MAX_SPELLINGS)
    {
      self->n_left_out++;
      return;
    }
  if (spelling == NULL)
    {
      spelling = g_new0 (Spelling, 1);
      spelling->text = g_strdup (self->key->str);
      parse_spelling (spelling);
      g_ptr_array_add (self->spellings, spelling);
      g_hash_table_insert (self->by_text, spelling->text, spelling);
    }
  add_counts (&spelling->counts, (Counts){ 1, (double) MAX (period, 1), period, period, period });
}

static gboolean
overlap (const Spelling *a, const Spelling *b)
{
  return a != b && wick_span_equal (a->base, b->base) && a->modes & b->modes
         && (a->core.size == 0 || b->core.size == 0 || wick_span_equal (a->core, b->core));
}

static char *
choose_name (const WickPerfEvents *self, const Spelling *spelling)
{
  for (guint i = 0; i < self->spellings->len; i++)
    if (overlap (spelling, self->spellings->pdata[i]))
      return g_utf8_make_valid (spelling->text, -1);
  if (spelling->base.size == 0)
    return g_strdup ("events");
  return g_utf8_make_valid (spelling->base.data, (gssize) spelling->base.size);
}

static gboolean
is_clock_name (WickBytes base)
{
  return wick_span_equal (base, wick_bytes_of ("cpu-clock"))
         || wick_span_equal (base, wick_bytes_of ("task-clock"));
}

static int
rank (const Spelling *spelling)
{
  WickBytes base = spelling->base;

  return is_clock_name (base) ? 2 : wick_span_take_suffix (&base, "cycles");
}

/* The default measure comes first: a clock, else cycles, and the widest of their spellings. */
static int
compare_spellings (gconstpointer a, gconstpointer b)
{
  const Spelling *x = *(Spelling *const *) a, *y = *(Spelling *const *) b;

  if (rank (x) != rank (y))
    return rank (y) - rank (x);
  return rank (x) > 0 ? __builtin_popcount (y->modes) - __builtin_popcount (x->modes) : 0;
}

static void
group_spellings (WickPerfEvents *self)
{
  g_ptr_array_sort (self->spellings, compare_spellings);
  for (guint i = 0; i < self->spellings->len; i++)
    {
      Spelling *spelling = self->spellings->pdata[i];
      g_autofree char *name = choose_name (self, spelling);
      guint index = 0;

      while (index < self->events->len
             && !g_str_equal (g_array_index (self->events, Event, index).name, name))
        index++;
      spelling->measure = index;
      if (index == WICK_PERF_MAX_MEASURES)
        {
          self->n_left_out += spelling->counts.n_samples;
          continue;
        }
      if (index == self->events->len)
        g_array_append_vals (self->events,
                             &(Event){ g_steal_pointer (&name), .base = spelling->base }, 1);
      add_counts (&g_array_index (self->events, Event, index).counts, spelling->counts);
    }
}

static gboolean
is_clock (const Event *event)
{
  return is_clock_name (event->base) && event->counts.shortest_period > 0;
}

/* The periods of a clock vary if its value was read in each sample, as in a group with `:S`. The
 * shortest of those is an accident, so their mean is used. */
static guint64
get_period_ns (const Counts *counts)
{
  return counts->common_divisor == counts->shortest_period
             ? counts->shortest_period
             : (guint64) MIN (counts->period_sum / (double) counts->n_samples, WICK_MAX_NS);
}

static void
add_measure (WickPerfEvents *self, WickProfileBuilder *builder, const Event *event)
{
  WickMeasure measure = { event->name, WICK_UNIT_COUNT, .noise = WICK_NOISE_UNKNOWN };
  g_autofree char *other_name = NULL;

  if (is_clock (event))
    measure = (WickMeasure){ self->n_measures == 0 ? WICK_MEASURE_CPU : event->name, WICK_UNIT_NS,
                             .noise = WICK_NOISE_STACKS };
  else if (event->counts.shortest_period > 0)
    {
      measure.noise = event->counts.longest_period > 1 ? WICK_NOISE_STEPS : WICK_NOISE_NONE;
      measure.noise_step = (double) event->counts.longest_period;
    }
  /* No event has a space in its name. */
  if (self->n_measures > 0
      && (g_str_equal (event->name, WICK_MEASURE_CPU)
          || g_str_equal (event->name, WICK_MEASURE_SAMPLES)))
    other_name = g_strconcat (event->name, " event", NULL);
  measure.name = other_name ?: measure.name;
  wick_profile_builder_add_measure (builder, &measure);
  self->n_measures++;
}

void
wick_perf_events_add_measures (WickPerfEvents *self, WickInput *input)
{
  const WickMeasure samples = { WICK_MEASURE_SAMPLES, WICK_UNIT_COUNT, .noise = WICK_NOISE_STACKS };
  const Event *events;

  group_spellings (self);
  events = (const Event *) self->events->data;
  if (self->events->len == 0)
    return;
  if (is_clock (events))
    wick_profile_builder_set_clock (input->builder, WICK_CLOCK_CPU,
                                    get_period_ns (&events->counts));
  self->counts_samples = self->events->len == 1 && !is_clock (events);
  if (self->counts_samples)
    self->n_measures = 1 + wick_profile_builder_add_measure (input->builder, &samples);
  for (guint i = 0; i < self->events->len; i++)
    if (!self->counts_samples || (events->counts.shortest_period > 0 && events->base.size > 0))
      add_measure (self, input->builder, &events[i]);
  if (self->n_left_out > 0)
    wick_profile_builder_add_notice (
        input->builder, WICK_NOTICE_OTHER, WICK_NONE,
        ngettext ("%s: Only the first %d events are shown; %lu sample of another is left out.",
                  "%s: Only the first %d events are shown; %lu samples of others are left out.",
                  self->n_left_out),
        input->name, WICK_PERF_MAX_MEASURES, (gulong) self->n_left_out);
}

guint64
wick_perf_events_get_only_period_ns (const WickPerfEvents *self)
{
  const Event *events = (const Event *) self->events->data;

  return self->events->len == 1 && is_clock (events) ? get_period_ns (&events->counts) : 0;
}

gboolean
wick_perf_events_weigh (WickPerfEvents *self, WickBytes event, guint64 period, WickAmount *amounts)
{
  const Spelling *spelling = find_spelling (self, event);

  period = MAX (period, 1);
  if (spelling == NULL || spelling->measure >= self->events->len)
    return FALSE;
  memset (amounts, 0, self->n_measures * sizeof *amounts);
  amounts[spelling->measure + self->counts_samples] = (WickAmount){ period, 1 };
  /* The periods are scaled so that they keep their proportions and add up to the number of samples.
   */
  if (self->counts_samples)
    {
      const Counts *counts = &g_array_index (self->events, Event, 0).counts;
      double n_samples = (double) period / counts->period_sum * (double) counts->n_samples;

      amounts[0] = (WickAmount){ MAX (llround (n_samples * WICK_NOMINAL_PERIOD_NS), 1), 1 };
    }
  return TRUE;
}
