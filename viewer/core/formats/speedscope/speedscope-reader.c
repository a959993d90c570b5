/* A file has one list of frames, and any number of profiles, each of which becomes a thread. A
 * sampled profile lists stacks with their weights. An evented one says when each frame opens and
 * closes. Each kind of unit in the file becomes a measure: time, bytes, or plain samples. */
#include "core/formats/speedscope/speedscope-reader.h"

#include "core/formats/common/imported-names.h"
#include "core/formats/common/scripts.h"

#include <glib/gi18n.h>

#define N_UNITS 3

typedef struct
{
  const char *name;
  WickUnit unit;
  int exponent; /* turns a value into a weight */
} Unit;

typedef struct
{
  WickJsonReader *json;
  GArray *frames;            /* the builder's for each of the file's */
  guint32 measures[N_UNITS]; /* by WickUnit; WICK_NONE if no profile has it */
  gint64 start_ns;           /* of the first profile that has times */
  const Unit *unit;          /* this and the rest are of the current profile */
  guint32 thread;
  gint64 position; /* the end of the latest sample, as a weight */
} Reader;

G_STATIC_ASSERT (WICK_NOMINAL_PERIOD_NS == 1000000);

static const Unit *
find_unit (WickJsonReader *json, const WickJson *profile)
{
  static const Unit units[] = {
    { "none", WICK_UNIT_COUNT, 6 },
    { "bytes", WICK_UNIT_BYTES, 0 },
    { "nanoseconds", WICK_UNIT_NS, 0 },
    { "microseconds", WICK_UNIT_NS, WICK_JSON_US },
    { "milliseconds", WICK_UNIT_NS, WICK_JSON_MS },
    { "seconds", WICK_UNIT_NS, WICK_JSON_S },
  };
  const char *name = wick_json_to_string (wick_json_need (json, profile, "unit", WICK_JSON_STRING));
  g_autofree char *valid = NULL;

  if (name == NULL)
    return units;
  for (guint i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_str_equal (name, units[i].name))
      return &units[i];
  valid = g_utf8_make_valid (name, strnlen (name, 40));
  wick_json_fail (json, WICK_ERROR_CORRUPT, _ ("The unit “%s” is unknown."), valid);
  return units;
}

static void
fail_as_unknown_type (WickJsonReader *json, const char *type)
{
  g_autofree char *valid = type != NULL ? g_utf8_make_valid (type, strnlen (type, 40)) : NULL;

  if (valid == NULL)
    wick_json_fail_type (json, "type");
  else
    wick_json_fail (json, WICK_ERROR_CORRUPT, _ ("The type “%s” is unknown."), valid);
}

static void
add_measures (Reader *self, const WickJson *profiles, gint64 active)
{
  static const WickMeasure measures[N_UNITS] = {
    [WICK_UNIT_NS] = { .name = WICK_MEASURE_WALL, WICK_UNIT_NS, WICK_NOISE_UNKNOWN },
    [WICK_UNIT_BYTES] = { .name = "bytes", WICK_UNIT_BYTES, WICK_NOISE_UNKNOWN },
    [WICK_UNIT_COUNT] = { .name = WICK_MEASURE_SAMPLES, WICK_UNIT_COUNT, WICK_NOISE_STACKS },
  };
  WickProfileBuilder *builder = self->json->builder;

  WICK_JSON_FOR_EACH (profile, profiles)
    {
      const Unit *found = find_unit (self->json, profile);
      WickUnit unit = found->unit;

      if (self->measures[unit] == WICK_NONE && unit == WICK_UNIT_NS)
        self->start_ns =
            wick_json_scale_or (wick_json_get (profile, "startValue"), found->exponent, 0);
      if (self->measures[unit] == WICK_NONE)
        self->measures[unit] = wick_profile_builder_add_measure (builder, &measures[unit]);
      if (active-- == 0)
        wick_profile_builder_set_default_measure (builder, self->measures[unit]);
    }
  if (self->measures[WICK_UNIT_NS] != WICK_NONE)
    wick_profile_builder_set_clock (builder, WICK_CLOCK_WALL, 0);
}

/* For speedscope a frame is a function, and its line is where that is defined. These samplers
 * write a frame for each line that was running instead. */
static gboolean
has_frames_for_lines (const char *exporter)
{
  static const char *const samplers[] = { "py-spy", "rbspy", "austin" };

  for (guint i = 0; exporter != NULL && i < G_N_ELEMENTS (samplers); i++)
    if (g_ascii_strncasecmp (exporter, samplers[i], strlen (samplers[i])) == 0)
      return TRUE;
  return FALSE;
}

static void
read_frames (Reader *self, const WickJson *frames, gboolean are_lines)
{
  WickProfileBuilder *builder = self->json->builder;

  WICK_JSON_FOR_EACH (item, frames)
    {
      const WickJson *name = wick_json_need (self->json, item, "name", WICK_JSON_STRING);
      const char *file = wick_json_get_string (item, "file");
      guint32 line = wick_json_to_id (wick_json_get (item, "line")), index;
      guint32 column = are_lines ? 0 : wick_json_to_id (wick_json_get (item, "col"));
      WickFunction function = { .name = wick_json_to_string (name),
                                .file = file != NULL && *file != '\0' ? file : NULL,
                                .line = are_lines ? 0 : line,
                                .module = WICK_NONE };
      WickFrame frame = { 0 };

      if (!wick_json_proceed (self->json, item))
        return;
      if (are_lines && function.file != NULL)
        frame = (WickFrame){ .line = line, .file = function.file };
      /* Only profiles of scripts have columns. */
      frame.function = column != 0 ? wick_add_script_function (self->json, function.name,
                                                               function.file, line, column)
                                   : wick_add_foreign_function (builder, &function);
      index = wick_profile_builder_add_frame (builder, &frame);
      g_array_append_val (self->frames, index);
    }
}

static guint32
push_frame (Reader *self, guint32 stack, guint32 index)
{
  return index == WICK_NONE
             ? stack
             : wick_profile_builder_add_stack (self->json->builder, stack,
                                               g_array_index (self->frames, guint32, index));
}

/* Adds a sample that ends at the current position. */
static void
add_sample (Reader *self, guint32 stack, guint64 weight)
{
  WickUnit unit = self->unit->unit;
  WickSample sample = { .stack = stack, .thread = self->thread, .is_span = unit == WICK_UNIT_NS };
  WickAmount amounts[N_UNITS] = { 0 };

  sample.time_ns = sample.is_span ? self->position : self->start_ns;
  amounts[self->measures[unit]] =
      (WickAmount){ weight,
                    unit == WICK_UNIT_COUNT ? MAX (weight / WICK_NOMINAL_PERIOD_NS, 1) : 1 };
  wick_profile_builder_add_measured_sample (self->json->builder, &sample, amounts);
}

/* The file has no times for these, so they lie end to end, as speedscope draws them. */
static void
read_sampled (Reader *self, const WickJson *profile)
{
  WickJsonReader *json = self->json;
  const WickJson *sample =
      wick_json_first (wick_json_need (json, profile, "samples", WICK_JSON_ARRAY));
  const WickJson *weight =
      wick_json_first (wick_json_need (json, profile, "weights", WICK_JSON_ARRAY));

  for (; sample != NULL && weight != NULL && wick_json_proceed (json, sample);
       sample = wick_json_next (sample), weight = wick_json_next (weight))
    {
      gint64 amount = wick_json_need_amount (json, weight, "weights", self->unit->exponent);
      guint32 stack = WICK_NONE;

      if (wick_json_get_type (sample) != WICK_JSON_ARRAY)
        wick_json_fail_type (json, "samples");
      WICK_JSON_FOR_EACH (frame, sample)
        stack = push_frame (self, stack,
                            wick_json_need_index (json, frame, "samples", self->frames->len));
      self->position = wick_add_times (self->position, amount);
      add_sample (self, stack, amount);
    }
  if (sample != NULL || weight != NULL)
    wick_json_fail_lengths (json, "samples", "weights");
}

static void
read_evented (Reader *self, const WickJson *profile)
{
  static const char *const keys[] = { "type", "at", "frame", NULL };
  WickJsonReader *json = self->json;
  g_autoptr (GArray) open = g_array_new (FALSE, FALSE, sizeof (guint32));
  guint32 stack = WICK_NONE;
  gulong number = 1;

  for (const WickJson *event =
           wick_json_first (wick_json_need (json, profile, "events", WICK_JSON_ARRAY));
       event != NULL && wick_json_proceed (json, event); event = wick_json_next (event), number++)
    {
      const WickJson *values[G_N_ELEMENTS (keys)];
      gint64 before = self->position;
      const char *type;
      guint32 frame;

      wick_json_pick (event, keys, values);
      type = wick_json_to_string (values[0]);
      self->position = wick_json_need_scaled (json, values[1], "at", self->unit->exponent);
      frame = wick_json_need_index (json, values[2], "frame", self->frames->len);
      if (number == 1 && self->unit->unit == WICK_UNIT_NS)
        wick_profile_builder_add_time_range (json->builder, self->position, 0, 0);
      else if (number > 1 && self->position < before)
        wick_json_fail (json, WICK_ERROR_CORRUPT,
                        _ ("Event %lu is earlier than the one before it."), number);
      else if (open->len > 0)
        add_sample (self, stack, self->position - before);

      if (g_strcmp0 (type, "O") == 0)
        {
          stack = push_frame (self, stack, frame);
          g_array_append_val (open, frame);
        }
      else if (g_strcmp0 (type, "C") != 0)
        fail_as_unknown_type (json, type);
      else if (open->len == 0 || g_array_index (open, guint32, open->len - 1) != frame)
        wick_json_fail (json, WICK_ERROR_CORRUPT,
                        _ ("Event %lu closes a frame that is not the innermost open one."), number);
      else
        {
          stack = wick_profile_builder_get_stack_parent (json->builder, stack);
          g_array_set_size (open, open->len - 1);
        }
    }
  if (open->len > 0)
    wick_json_fail (json, WICK_ERROR_CORRUPT, _ ("The events end while a frame is still open."));
}

static void
read_profile (Reader *self, const WickJson *profile, guint32 process)
{
  WickJsonReader *json = self->json;
  const char *type = wick_json_get_string (profile, "type");

  self->unit = find_unit (json, profile);
  self->position =
      wick_json_scale_or (wick_json_get (profile, "startValue"), self->unit->exponent, 0);
  self->thread = wick_profile_builder_add_thread (
      json->builder, &(WickThread){ .process = process,
                                    .name = wick_json_get_string (profile, "name"),
                                    .start_ns = G_MININT64 });
  if (self->unit->unit == WICK_UNIT_NS)
    wick_profile_builder_add_time_range (json->builder, self->position, 0, 0);
  if (g_strcmp0 (type, "sampled") == 0)
    read_sampled (self, profile);
  else if (g_strcmp0 (type, "evented") == 0)
    read_evented (self, profile);
  else
    fail_as_unknown_type (json, type);
}

static void
read_speedscope (WickJsonReader *json, const WickJson *root)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  Reader self = { .json = json, frames, { WICK_NONE, WICK_NONE, WICK_NONE } };
  const WickJson *profiles = wick_json_need (json, root, "profiles", WICK_JSON_ARRAY);
  guint32 process = wick_profile_builder_add_process (
      json->builder, &(WickProcess){ .name = wick_json_get_string (root, "name"),
                                     .start_ns = G_MININT64,
                                     .ended = TRUE });

  add_measures (&self, profiles,
                wick_json_scale_or (wick_json_get (root, "activeProfileIndex"), 0, 0));
  read_frames (&self,
               wick_json_need (json, wick_json_get (root, "shared"), "frames", WICK_JSON_ARRAY),
               has_frames_for_lines (wick_json_get_string (root, "exporter")));
  WICK_JSON_FOR_EACH (profile, profiles)
    if (wick_json_proceed (json, profile))
      read_profile (&self, profile, process);
}

static gboolean
recognize (const WickJson *root)
{
  const char *schema = wick_json_get_string (root, "$schema");

  return (schema != NULL && strstr (schema, "speedscope") != NULL)
         || wick_json_get (wick_json_get (root, "shared"), "frames") != NULL
         || wick_json_get (wick_json_first (wick_json_get (root, "profiles")), "unit") != NULL;
}

const WickJsonFormat wick_speedscope_format = { N_ ("speedscope file"), FALSE, recognize,
                                                read_speedscope };
