/* A pprof file gives the name and unit of each value, but not how sure the value is. That has to be
 * inferred from the rest of the file:
 *
 * - Time is sampled by a clock if the file has a period in time or a `samples` value.
 * - A period in bytes marks a heap profile. With a period R, a block of Z bytes was picked with the
 *   chance p = 1 - e^(-Z/R), and the file holds it as 1/p objects and Z/p bytes. The variance of
 *   the bytes is then at most R times their sum. A period of 1 means that every block was counted.
 * - Go lists all of its goroutines and threads.
 *
 * Of any other value the noise is unknown. */
#include "core/formats/pprof/sample-types.h"

#include <glib/gi18n.h>
#include <math.h>

#define OBJECTS_SUFFIX "objects"
#define SPACE_SUFFIX "space"

/* How one measure comes from a sample's values. */
typedef struct
{
  WickMeasure measure; /* owns its name */
  guint32 value;       /* an index into the values, like the next two */
  guint32 objects;     /* for a heap profile, the pair that this value is one of; else WICK_NONE */
  guint32 bytes;
  guint64 weight_per_value;
  gboolean is_dropped;
} Column;

struct _WickPprofTypes
{
  WickProfileBuilder *builder;
  const char *file_name;
  Column *columns;
  guint32 n_columns;
  guint32 default_column;
  guint32 samples;      /* the index of the value that counts stacks, or WICK_NONE */
  guint64 period_ns;    /* 0 unless the period is in time */
  guint64 period_bytes; /* 0 unless it is in bytes */
};

/* FALSE for a unit that Wick does not know, which is then taken as a count. */
static gboolean
parse_unit (const char *name, WickUnit *unit, guint64 *scale)
{
  static const struct
  {
    const char *name;
    WickUnit unit;
    guint64 scale;
  } known[] = {
    { "", WICK_UNIT_COUNT, 1 },
    { "count", WICK_UNIT_COUNT, 1 },
    { "nanoseconds", WICK_UNIT_NS, 1 },
    { "microseconds", WICK_UNIT_NS, 1000 },
    { "milliseconds", WICK_UNIT_NS, 1000000 },
    { "seconds", WICK_UNIT_NS, 1000000000 },
    { "ns", WICK_UNIT_NS, 1 },
    { "us", WICK_UNIT_NS, 1000 },
    { "ms", WICK_UNIT_NS, 1000000 },
    { "bytes", WICK_UNIT_BYTES, 1 },
    { "kilobytes", WICK_UNIT_BYTES, 1 << 10 },
    { "megabytes", WICK_UNIT_BYTES, 1 << 20 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (known); i++)
    if (g_str_equal (name, known[i].name))
      {
        *unit = known[i].unit;
        *scale = known[i].scale;
        return TRUE;
      }
  *unit = WICK_UNIT_COUNT;
  *scale = 1;
  return FALSE;
}

static guint32
find_column (const WickPprofTypes *self, const char *name)
{
  for (guint32 i = 0; i < self->n_columns; i++)
    if (g_str_equal (self->columns[i].measure.name, name))
      return i;
  return WICK_NONE;
}

/* A name that is taken gets a number, so that the user can choose each measure. */
static Column *
add_column (WickPprofTypes *self, const char *given_name, guint32 value)
{
  g_autofree char *valid = g_utf8_make_valid (*given_name != '\0' ? given_name : "value", -1);
  char *name = g_strdup (valid);

  for (guint number = 2; find_column (self, name) != WICK_NONE; number++)
    {
      g_free (name);
      name = g_strdup_printf ("%s_%u", valid, number);
    }
  self->columns[self->n_columns] = (Column){
    .measure = { .name = name, .noise = WICK_NOISE_UNKNOWN },
    .value = value,
    .objects = WICK_NONE,
    .bytes = WICK_NONE,
  };
  return &self->columns[self->n_columns++];
}

static void
read_period (WickPprofTypes *self, const WickPprofHead *head)
{
  WickUnit unit;
  guint64 period;

  parse_unit (head->period_type.unit, &unit, &period);
  if (!g_uint64_checked_mul (&period, period, head->period) || period >= WICK_MAX_NS)
    return;
  self->period_ns = unit == WICK_UNIT_NS ? period : 0;
  self->period_bytes = unit == WICK_UNIT_BYTES ? period : 0;
}

/* As in pprof, the default is the type that the file names, or else the last. */
static void
read_types (WickPprofTypes *self, const WickPprofHead *head)
{
  self->default_column = head->n_types - 1;
  for (guint32 i = 0; i < head->n_types; i++)
    {
      const WickPprofType *type = &head->types[i];
      Column *column = add_column (self, type->name, i);

      if (*head->default_name != '\0' && g_str_equal (column->measure.name, head->default_name))
        self->default_column = i;
      if (!parse_unit (type->unit, &column->measure.unit, &column->weight_per_value))
        wick_profile_builder_add_notice (
            self->builder, WICK_NOTICE_OTHER, WICK_NONE,
            _ ("%s: Wick does not know the unit “%s” of “%s”, and shows plain counts."),
            self->file_name, type->unit, type->name);
      if (column->measure.unit == WICK_UNIT_COUNT
          && g_str_equal (column->measure.name, WICK_MEASURE_SAMPLES))
        {
          self->samples = i;
          column->weight_per_value = WICK_NOMINAL_PERIOD_NS;
        }
    }
}

/* A file may give only the number of samples and their period. */
static void
add_time_of_samples (WickPprofTypes *self, const WickPprofHead *head)
{
  Column *column;

  if (self->samples == WICK_NONE || self->period_ns == 0)
    return;
  for (guint32 i = 0; i < self->n_columns; i++)
    if (wick_measure_is_time (&self->columns[i].measure))
      return;
  if (self->default_column == self->samples)
    self->default_column = self->n_columns;
  column = add_column (self, head->period_type.name, self->samples);
  column->measure.unit = WICK_UNIT_NS;
  column->weight_per_value = self->period_ns;
}

static void
set_clock (WickPprofTypes *self, const WickPprofHead *head)
{
  const WickMeasure *shown = &self->columns[self->default_column].measure;
  const char *period_name = head->period_type.name;
  const char *name = self->period_ns != 0 && *period_name != '\0'
                         ? period_name
                         : head->types[self->columns[self->default_column].value].name;

  if (self->period_ns != 0 || wick_measure_is_time (shown))
    wick_profile_builder_set_clock (self->builder,
                                    strstr (name, "cpu") != NULL ? WICK_CLOCK_CPU : WICK_CLOCK_WALL,
                                    self->period_ns);
}

/* `alloc_space` goes with `alloc_objects`, and so on. */
static void
find_heap_noise (WickPprofTypes *self, Column *bytes)
{
  const char *name = bytes->measure.name;
  g_autofree char *stem = g_strndup (name, strlen (name) - strlen (SPACE_SUFFIX));
  g_autofree char *objects_name = g_strconcat (stem, OBJECTS_SUFFIX, NULL);
  guint32 index = find_column (self, objects_name);
  Column *objects = index != WICK_NONE ? &self->columns[index] : NULL;

  bytes->measure.noise = self->period_bytes == 1 ? WICK_NOISE_NONE : WICK_NOISE_STEPS;
  bytes->measure.noise_step = (double) self->period_bytes;
  if (objects == NULL || objects->measure.unit != WICK_UNIT_COUNT)
    return;
  objects->measure.noise = bytes->measure.noise;
  objects->measure.noise_step = 1;
  objects->objects = bytes->objects = objects->value;
  objects->bytes = bytes->bytes = bytes->value;
}

static void
find_noise (WickPprofTypes *self, Column *column)
{
  WickMeasure *measure = &column->measure;

  if (column->value == self->samples
      || (wick_measure_is_time (measure) && (self->samples != WICK_NONE || self->period_ns != 0)))
    measure->noise = WICK_NOISE_STACKS;
  else if (measure->unit == WICK_UNIT_BYTES && self->period_bytes != 0
           && g_str_has_suffix (measure->name, SPACE_SUFFIX))
    find_heap_noise (self, column);
  else if (measure->unit == WICK_UNIT_COUNT
           && (g_str_equal (measure->name, "goroutine")
               || g_str_equal (measure->name, "threadcreate")))
    measure->noise = WICK_NOISE_NONE;
}

WickPprofTypes *
wick_pprof_types_new (const WickPprofHead *head, WickProfileBuilder *builder, const char *file_name)
{
  WickPprofTypes *self = g_new0 (WickPprofTypes, 1);

  self->builder = builder;
  self->file_name = file_name;
  self->columns = g_new0 (Column, head->n_types + 1);
  self->samples = WICK_NONE;
  read_period (self, head);
  read_types (self, head);
  add_time_of_samples (self, head);
  set_clock (self, head);
  for (guint32 i = 0; i < self->n_columns; i++)
    find_noise (self, &self->columns[i]);
  for (guint32 i = 0; i < self->n_columns; i++)
    wick_profile_builder_add_measure (builder, &self->columns[i].measure);
  wick_profile_builder_set_default_measure (builder, self->default_column);
  return self;
}

void
wick_pprof_types_free (WickPprofTypes *self)
{
  for (guint32 i = 0; i < self->n_columns; i++)
    g_free ((char *) self->columns[i].measure.name);
  g_free (self->columns);
  g_free (self);
}

/* How many blocks the heap profiler picked. Also keeps the most that one of them stands for. */
static guint64
count_picked_blocks (WickPprofTypes *self, guint32 index, const gint64 *values)
{
  Column *column = &self->columns[index];
  double n_objects = (double) MAX (values[column->objects], 1);
  double bytes =
      (double) values[column->bytes] * (double) self->columns[column->bytes].weight_per_value;
  double chance = column->measure.noise == WICK_NOISE_NONE
                      ? 1
                      : -expm1 (-fmax (bytes / n_objects, 1) / (double) self->period_bytes);

  if (column->value == column->objects && 1 / chance > column->measure.noise_step)
    {
      column->measure.noise_step = 1 / chance;
      wick_profile_builder_set_noise_step (self->builder, index, 1 / chance);
    }
  return (guint64) round (n_objects * chance);
}

static guint64
count_stacks (WickPprofTypes *self, guint32 index, const gint64 *values, guint64 weight,
              guint64 n_taken)
{
  const Column *column = &self->columns[index];

  if (column->objects != WICK_NONE)
    return count_picked_blocks (self, index, values);
  if (column->measure.noise == WICK_NOISE_NONE && column->measure.unit == WICK_UNIT_COUNT)
    return weight;
  if (column->measure.noise != WICK_NOISE_STACKS)
    return 1;
  if (n_taken != 0)
    return n_taken;
  return self->samples != WICK_NONE ? (guint64) MAX (values[self->samples], 0)
                                    : weight / self->period_ns;
}

static void
drop_column (WickPprofTypes *self, guint32 index)
{
  self->columns[index].is_dropped = TRUE;
  wick_profile_builder_drop_measure (self->builder, index);
  wick_profile_builder_add_notice (self->builder, WICK_NOTICE_OTHER, WICK_NONE,
                                   _ ("%s: The measure “%s” has negative values, and is left out."),
                                   self->file_name, self->columns[index].measure.name);
}

WickPprofValuesResult
wick_pprof_types_convert (WickPprofTypes *self, const gint64 *values, guint64 n_taken,
                          WickAmount *amounts)
{
  for (guint32 i = 0; i < self->n_columns; i++)
    {
      const Column *column = &self->columns[i];
      gint64 value = values[column->value];

      amounts[i] = (WickAmount){ 0 };
      if (value < 0 && i == self->default_column)
        return WICK_PPROF_VALUES_NEGATIVE;
      if (value < 0 && !column->is_dropped)
        drop_column (self, i);
      if (value == 0 || column->is_dropped)
        continue;
      if (!g_uint64_checked_mul (&amounts[i].weight, value, column->weight_per_value))
        return WICK_PPROF_VALUES_TOO_LARGE;
      amounts[i].n_taken = count_stacks (self, i, values, amounts[i].weight, n_taken);
      amounts[i].n_taken = CLAMP (amounts[i].n_taken, 1, amounts[i].weight);
    }
  return WICK_PPROF_VALUES_OK;
}
