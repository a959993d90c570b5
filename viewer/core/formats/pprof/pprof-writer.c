/* Writes pprof's protocol buffers, gzipped, with a sample type for each measure.
 *
 * The format allows its rows in any order. Each string, function and location is therefore written
 * when a sample first needs it, and the file is never in memory as a whole. */
#include "core/formats/pprof/pprof-writer.h"

#include "core/formats/common/file-bytes.h"
#include "core/formats/pprof/pprof-reader.h"
#include "core/formats/pprof/pprof.h"
#include "core/util/columns.h"
#include "core/util/interner.h"

#define BUFFER_BYTES (1 << 16)

/* A call and the frames inlined into it, up to `frame`. */
typedef struct
{
  guint32 frame;
  guint32 outer; /* the location of the frames before it, or WICK_NONE */
  guint32 module;
  gboolean is_written;
} Location;

typedef struct
{
  WickProfile *profile;
  GOutputStream *stream;
  GCancellable *cancellable;
  GError *error;
  GByteArray *buffer;

  GHashTable *strings;
  GHashTable *functions; /* ids by function and file */
  GArray *locations;
  guint32 *stack_location;
  guint32 *stack_caller; /* the stack above that location */
  guint n_functions;

  /* A sample's first value is its number of periods, unless a measure counts samples already. */
  gboolean adds_samples;
  guint32 samples_value; /* the index of that value or of that measure's, or WICK_NONE */
  guint64 written[WICK_MAX_MEASURES]; /* the weight of the samples so far */
} Writer;

static void
flush (Writer *writer)
{
  if (writer->error == NULL)
    g_output_stream_write_all (writer->stream, writer->buffer->data, writer->buffer->len, NULL,
                               writer->cancellable, &writer->error);
  g_byte_array_set_size (writer->buffer, 0);
}

static void
put_key_and_number (Writer *writer, Pprof__Field field, guint wire_type, guint64 number)
{
  guint8 bytes[2 * WICK_UINT_MAX_BYTES];
  guint8 *end = wick_encode_uint (wick_encode_uint (bytes, field << 3 | wire_type), number);

  if (writer->buffer->len >= BUFFER_BYTES)
    flush (writer);
  g_byte_array_append (writer->buffer, bytes, end - bytes);
}

static void
put_message (Writer *writer, Pprof__Field field, const ProtobufCMessage *message)
{
  gsize size = protobuf_c_message_get_packed_size (message);

  put_key_and_number (writer, field, WICK_PPROF_WIRE_BYTES, size);
  g_byte_array_set_size (writer->buffer, writer->buffer->len + size);
  protobuf_c_message_pack (message, writer->buffer->data + writer->buffer->len - size);
}

static gint64
put_string (Writer *writer, const char *text)
{
  guint index = g_hash_table_size (writer->strings);
  gpointer known;

  if (text == NULL)
    return 0;
  if (g_hash_table_lookup_extended (writer->strings, text, NULL, &known))
    return GPOINTER_TO_UINT (known);
  g_hash_table_insert (writer->strings, g_strdup (text), GUINT_TO_POINTER (index));
  put_key_and_number (writer, PPROF__FIELD__STRING, WICK_PPROF_WIRE_BYTES, strlen (text));
  g_byte_array_append (writer->buffer, (const guint8 *) text, strlen (text));
  return index;
}

static void
put_value_type (Writer *writer, Pprof__Field field, const char *type, const char *unit)
{
  Pprof__ValueType message = PPROF__VALUE_TYPE__INIT;

  message.type_string = put_string (writer, type);
  message.unit_string = put_string (writer, unit);
  put_message (writer, field, &message.base);
}

static void
put_period (Writer *writer, const char *type, const char *unit, guint64 period)
{
  put_value_type (writer, PPROF__FIELD__PERIOD_TYPE, type, unit);
  put_key_and_number (writer, PPROF__FIELD__PERIOD, WICK_PPROF_WIRE_NUMBER, period);
}

/* The mean number of bytes between the samples of a heap profile, or 0 for any other profile.
 * A file can state only one period, and that of a recording is its clock's. */
static guint64
find_heap_period (const WickProfile *profile)
{
  for (guint32 i = 0; i < profile->n_measures && !profile->has_period; i++)
    {
      const WickMeasure *measure = &profile->measures[i];

      if (measure->unit == WICK_UNIT_BYTES && measure->noise == WICK_NOISE_NONE)
        return 1;
      if (measure->unit == WICK_UNIT_BYTES && measure->noise == WICK_NOISE_STEPS)
        return (guint64) measure->noise_step;
    }
  return 0;
}

static void
put_sample_types (Writer *writer)
{
  static const char *const units[] = {
    [WICK_UNIT_NS] = "nanoseconds", [WICK_UNIT_BYTES] = "bytes", [WICK_UNIT_COUNT] = "count"
  };
  const WickProfile *profile = writer->profile;

  writer->samples_value = wick_profile_find_measure (profile, WICK_MEASURE_SAMPLES);
  writer->adds_samples = writer->samples_value == WICK_NONE && profile->has_period
                         && wick_measure_is_time (&profile->measures[profile->default_measure]);
  if (writer->adds_samples)
    {
      writer->samples_value = 0;
      put_value_type (writer, PPROF__FIELD__VALUE_TYPE, WICK_MEASURE_SAMPLES, "count");
    }
  for (guint32 i = 0; i < profile->n_measures; i++)
    put_value_type (writer, PPROF__FIELD__VALUE_TYPE, profile->measures[i].name,
                    units[profile->measures[i].unit]);
  put_key_and_number (writer, PPROF__FIELD__DEFAULT_TYPE_STRING, WICK_PPROF_WIRE_NUMBER,
                      put_string (writer, profile->measure->name));
}

static void
put_head (Writer *writer)
{
  WickProfile *profile = writer->profile;
  guint64 heap_period = find_heap_period (profile);

  put_string (writer, "");
  put_sample_types (writer);
  if (profile->has_period)
    put_period (writer, profile->clock == WICK_CLOCK_WALL ? WICK_MEASURE_WALL : WICK_MEASURE_CPU,
                "nanoseconds", profile->period_ns);
  else if (heap_period != 0)
    put_period (writer, "space", "bytes", heap_period);
  put_key_and_number (writer, PPROF__FIELD__START_UNIX_NS, WICK_PPROF_WIRE_NUMBER,
                      profile->start_unix_ns);
  put_key_and_number (writer, PPROF__FIELD__DURATION_NS, WICK_PPROF_WIRE_NUMBER,
                      profile->duration_ns);
}

/* Addresses are those of the ELF file, as if it were mapped at 0. Since all names are there
 * already, pprof looks for no binary. It takes the first mapping for the program. */
static void
put_mappings (Writer *writer)
{
  WickProfile *profile = writer->profile;
  g_autofree guint64 *highest = wick_column_new0 (guint64, profile->n_modules + 1);

  for (guint32 i = 0; i < profile->n_frames; i++)
    {
      guint32 module = profile->functions[profile->frames[i].function].module;

      if (module != WICK_NONE)
        highest[module] = MAX (highest[module], profile->frames[i].address);
    }
  for (int is_program = 1; is_program >= 0; is_program--)
    for (guint32 i = 0; i < profile->n_modules; i++)
      if (!profile->modules[i].is_program == !is_program)
        {
          g_autofree char *path = g_utf8_make_valid (profile->modules[i].path, -1);
          Pprof__Mapping message = PPROF__MAPPING__INIT;

          message.id = i + 1;
          message.end = highest[i] + 1;
          message.path_string = put_string (writer, path);
          message.build_id_string = put_string (writer, profile->modules[i].build_id);
          message.has_functions = message.has_files = TRUE;
          message.has_lines = message.has_inlined_frames = TRUE;
          put_message (writer, PPROF__FIELD__MAPPING, &message.base);
        }
}

static guint64
put_function_in_file (Writer *writer, const WickFunction *function, const char *file)
{
  Pprof__Function message = PPROF__FUNCTION__INIT;

  message.id = ++writer->n_functions;
  message.name_string = put_string (writer, function->name);
  message.file_string =
      put_string (writer, function->kind == WICK_FUNCTION_LABEL ? WICK_PPROF_LABEL_FILE : file);
  message.first_line = file == function->file ? function->line : 0;
  put_message (writer, PPROF__FIELD__FUNCTION, &message.base);
  return message.id;
}

/* pprof has one file for a function, so a line in another file takes another function. That has no
 * first line and follows the declaration, by which the reader joins the two again. */
static guint64
put_function (Writer *writer, const WickFrame *frame)
{
  const WickFunction *function = &writer->profile->functions[frame->function];
  const char *file = frame->file != NULL ? frame->file : function->file;
  g_autofree char *key =
      g_strdup_printf ("%u/%u", frame->function, (guint) put_string (writer, file));
  guint id = GPOINTER_TO_UINT (g_hash_table_lookup (writer->functions, key));

  if (id != 0)
    return id;
  if (file != function->file && function->line != 0)
    put_function_in_file (writer, function, function->file);
  id = put_function_in_file (writer, function, file);
  g_hash_table_insert (writer->functions, g_steal_pointer (&key), GUINT_TO_POINTER (id));
  return id;
}

static guint64
put_location (Writer *writer, guint32 index)
{
  Location *locations = (Location *) (gpointer) writer->locations->data;
  Pprof__Location message = PPROF__LOCATION__INIT;

  if (locations[index].is_written)
    return index + 1;
  locations[index].is_written = TRUE;

  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  for (guint32 at = index; at != WICK_NONE; at = locations[at].outer)
    {
      const WickFrame *frame = &writer->profile->frames[locations[at].frame];
      Pprof__Line line = PPROF__LINE__INIT;

      line.function_id = put_function (writer, frame);
      line.line = frame->line;
      g_ptr_array_add (lines, g_memdup2 (&line, sizeof line));
      if (message.address == 0)
        message.address = frame->address;
    }
  message.id = index + 1;
  message.mapping_id = locations[index].module != WICK_NONE ? locations[index].module + 1 : 0;
  message.n_lines = lines->len;
  message.lines = (Pprof__Line **) lines->pdata;
  put_message (writer, PPROF__FIELD__LOCATION, &message.base);
  return message.id;
}

/* Gives each stack a location. A label shares the location of the function that pushed it, because
 * frames that are inlined into that function can follow the label. */
static void
find_locations (Writer *writer)
{
  WickProfile *profile = writer->profile;
  g_auto (WickInterner) known = WICK_INTERNER_INIT (2);

  for (guint32 stack = 0; stack < profile->n_stacks; stack++)
    {
      const WickFunction *function = &profile->functions[profile->stack_function[stack]];
      guint32 parent = profile->stack_parent[stack];
      Location location = { profile->stack_frame[stack], WICK_NONE, function->module, FALSE };
      guint32 index;

      writer->stack_caller[stack] = parent;
      if (parent != WICK_NONE)
        {
          guint32 outer = writer->stack_location[parent];
          guint32 module = g_array_index (writer->locations, Location, outer).module;

          if (function->kind == WICK_FUNCTION_LABEL
                  ? profile->functions[profile->stack_function[parent]].kind != WICK_FUNCTION_LABEL
                  : profile->frames[location.frame].inlined && module == function->module)
            {
              location.outer = outer;
              location.module = module;
              writer->stack_caller[stack] = writer->stack_caller[parent];
            }
          else if (function->kind == WICK_FUNCTION_LABEL)
            location.module = module;
        }

      index = wick_interner_add (
          &known, (const guint64[]){ wick_pack (location.outer, location.frame), location.module });
      if (index == writer->locations->len)
        g_array_append_val (writer->locations, location);
      writer->stack_location[stack] = index;
    }
}

static void
add_label (Writer *writer, Pprof__Sample *sample, const char *key, const char *text, gint64 number)
{
  if ((text == NULL || *text == '\0') && number == 0)
    return;

  Pprof__Label *label = sample->labels[sample->n_labels++];
  pprof__label__init (label);
  label->key_string = put_string (writer, key);
  label->text_string = put_string (writer, text);
  label->number = number;
}

/* Fills in the values of a sample with these amounts, and returns how many there are. Counts are
 * rounded on the running total, so that they add up even if single samples hold fractions. */
static gsize
list_values (Writer *writer, const WickAmount *amounts, gint64 *values)
{
  const WickProfile *profile = writer->profile;

  for (guint32 i = 0; i < profile->n_measures; i++)
    {
      const WickMeasure *measure = &profile->measures[i];
      guint64 before = writer->written[i], after = writer->written[i] += amounts[i].weight;

      values[writer->adds_samples + i] =
          (gint64) (wick_measure_to_unit (measure, after) - wick_measure_to_unit (measure, before));
      if (writer->adds_samples && i == profile->default_measure)
        values[0] = (gint64) (wick_measure_to_count (measure, after)
                              - wick_measure_to_count (measure, before));
    }
  return writer->adds_samples + profile->n_measures;
}

/* How many stacks a clock took for these amounts. */
static guint64
count_stacks (const WickProfile *profile, const WickAmount *amounts)
{
  guint64 n_taken = 0;

  for (guint32 i = 0; i < profile->n_measures; i++)
    if (profile->measures[i].noise == WICK_NOISE_STACKS)
      n_taken = MAX (n_taken, amounts[i].n_taken);
  return n_taken;
}

/* Writes the stack, thread and state of the sample at `index`, with other amounts. */
static void
put_sample (Writer *writer, guint32 index, const WickAmount *amounts, GArray *location_ids)
{
  WickSample sample = wick_profile_get_sample (writer->profile, index);
  const WickThread *thread = &writer->profile->threads[sample.thread];
  const WickProcess *process = &writer->profile->processes[thread->process];
  guint64 n_taken = count_stacks (writer->profile, amounts);
  Pprof__Label rows[6];
  Pprof__Label *labels[] = { &rows[0], &rows[1], &rows[2], &rows[3], &rows[4], &rows[5] };
  gint64 values[1 + WICK_MAX_MEASURES];
  Pprof__Sample message = PPROF__SAMPLE__INIT;

  g_array_set_size (location_ids, 0);
  for (guint32 stack = sample.stack; stack != WICK_NONE; stack = writer->stack_caller[stack])
    {
      guint64 id = put_location (writer, writer->stack_location[stack]);

      g_array_append_val (location_ids, id);
    }
  message.n_location_ids = location_ids->len;
  message.location_ids = (uint64_t *) (gpointer) location_ids->data;
  message.n_values = list_values (writer, amounts, values);
  message.values = values;
  message.labels = labels;
  add_label (writer, &message, WICK_PPROF_THREAD, thread->name, 0);
  add_label (writer, &message, WICK_PPROF_TID, NULL, thread->tid);
  add_label (writer, &message, WICK_PPROF_PROCESS, process->name, 0);
  add_label (writer, &message, WICK_PPROF_PID, NULL, process->pid);
  add_label (writer, &message, WICK_PPROF_STATE,
             wick_profile_sample_is_off_cpu (writer->profile, index) ? WICK_PPROF_OFF_CPU : NULL,
             0);
  if (writer->samples_value != WICK_NONE && n_taken != (guint64) values[writer->samples_value])
    add_label (writer, &message, WICK_PPROF_STACKS_TAKEN, NULL, (gint64) n_taken);
  put_message (writer, PPROF__FIELD__SAMPLE, &message.base);
}

/* `sum_of` has two entries for each tip: one for time on the CPU and one for waits. */
static guint32 *
find_sum (const WickProfile *profile, guint32 *sum_of, guint32 sample)
{
  return &sum_of[2 * (gsize) profile->sample_tip[sample]
                 + wick_profile_sample_is_off_cpu (profile, sample)];
}

/* Adds up the samples of one thread that have the same stack and state. All entries of `sum_of` are
 * WICK_NONE before and after. */
static void
put_summed_samples (Writer *writer, const guint32 *samples, guint32 n_samples, guint32 *sum_of,
                    GArray *location_ids)
{
  const WickProfile *profile = writer->profile;
  g_autoptr (GArray) sums = g_array_new (FALSE, TRUE, profile->n_measures * sizeof (WickAmount));

  for (guint32 i = 0; i < n_samples; i++)
    {
      guint32 *index = find_sum (profile, sum_of, samples[i]);
      const WickAmount *amounts = wick_profile_get_sample_amounts (profile, samples[i]);

      if (*index == WICK_NONE)
        {
          *index = sums->len;
          g_array_set_size (sums, sums->len + 1);
        }
      for (guint32 m = 0; m < profile->n_measures; m++)
        wick_amount_add (
            &g_array_index (sums, WickAmount, (gsize) *index * profile->n_measures + m),
            amounts[m]);
    }
  for (guint32 i = 0; i < n_samples; i++)
    {
      guint32 *index = find_sum (profile, sum_of, samples[i]);

      if (*index != WICK_NONE)
        put_sample (writer, samples[i],
                    &g_array_index (sums, WickAmount, (gsize) *index * profile->n_measures),
                    location_ids);
      *index = WICK_NONE;
    }
}

/* The samples of a heap profile stay apart, since the noise of each depends on its size of block.
 */
static void
put_samples (Writer *writer)
{
  WickProfile *profile = writer->profile;
  g_autofree guint32 *sum_of = wick_column_new_unset (2 * (gsize) profile->n_tips);
  g_autoptr (GArray) location_ids = g_array_new (FALSE, FALSE, sizeof (guint64));
  gboolean is_heap = find_heap_period (profile) != 0;

  for (guint32 thread = 0; thread < profile->n_threads && writer->error == NULL; thread++)
    {
      guint32 n_samples;
      const guint32 *samples = wick_profile_get_thread_samples (profile, thread, &n_samples);

      if (!is_heap)
        put_summed_samples (writer, samples, n_samples, sum_of, location_ids);
      for (guint32 i = 0; is_heap && i < n_samples; i++)
        put_sample (writer, samples[i], wick_profile_get_sample_amounts (profile, samples[i]),
                    location_ids);
    }
}

gboolean
wick_write_pprof (const WickExportSource *source, GOutputStream *stream, GCancellable *cancellable,
                  GError **error)
{
  g_autoptr (WickProfile) profile = wick_analysis_to_profile (source->analysis);
  g_autoptr (GZlibCompressor) gzip = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, 3);
  g_autoptr (GOutputStream) zipped = g_converter_output_stream_new (stream, G_CONVERTER (gzip));
  g_autoptr (GByteArray) buffer = g_byte_array_new ();
  g_autoptr (GHashTable) strings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) functions = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) locations = g_array_new (FALSE, FALSE, sizeof (Location));
  g_autofree guint32 *stack_location = wick_column_new (guint32, profile->n_stacks);
  g_autofree guint32 *stack_caller = wick_column_new (guint32, profile->n_stacks);
  Writer writer = { .profile = profile,
                    .stream = zipped,
                    .cancellable = cancellable,
                    .buffer = buffer,
                    .strings = strings,
                    .functions = functions,
                    .locations = locations,
                    .stack_location = stack_location,
                    .stack_caller = stack_caller };

  g_filter_output_stream_set_close_base_stream (G_FILTER_OUTPUT_STREAM (zipped), FALSE);
  put_head (&writer);
  put_mappings (&writer);
  find_locations (&writer);
  put_samples (&writer);
  flush (&writer);
  if (writer.error == NULL)
    return g_output_stream_close (zipped, cancellable, error);
  g_propagate_error (error, writer.error);
  return FALSE;
}

gboolean
wick_is_pprof_output (GBytes *content, const WickExportSource *source)
{
  static const WickReader *const readers[] = { &wick_pprof_reader, NULL };
  static const WickLoadOptions options = { .skip_binaries = TRUE };
  gboolean is_cut;
  g_autoptr (GBytes) unpacked =
      wick_is_gzip (content) ? wick_gunzip (content, &is_cut, NULL, NULL) : NULL;

  if (unpacked == NULL)
    return FALSE;

  g_autoptr (WickProfile) profile = wick_input_load (wick_input_make ("", &options, NULL), readers,
                                                     g_steal_pointer (&unpacked), NULL);
  return profile != NULL;
}
