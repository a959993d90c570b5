/* Reads pprof's protocol buffers.
 *
 * Rows refer to each other by id, and a file may hold them in any order. So the file is read in
 * five passes, each of which needs only what the earlier ones found: strings and sample types,
 * mappings, functions, locations, and samples. Only one row is unpacked at a time. */
#include "core/formats/pprof/pprof-reader.h"

#include <glib/gi18n.h>

#include "core/formats/common/imported-names.h"
#include "core/formats/pprof/dropped-frames.h"
#include "core/formats/pprof/pprof.h"
#include "core/formats/pprof/sample-types.h"

#define FIELDS_TO_RECOGNIZE 8
#define MAX_MESSAGE_BYTES (4 << 20)
#define MAX_INLINE_DEPTH 1024
#define MAX_DEPTH 1000000

typedef struct
{
  guint64 number;
  gboolean has_bytes;
  guint64 value;
  WickBytes bytes;
} Field;

typedef struct
{
  guint32 module;
  guint64 start;
  guint64 file_offset;
  const char *path;
} Mapping;

typedef struct
{
  WickFunction function;
  const char *file; /* of its lines; differs from the function's for included code */
  gboolean is_dropped;
} Function;

typedef struct
{
  guint32 first; /* in `frames`, outermost first */
  guint32 n_frames;
  guint32 n_kept; /* the frames before the first that the file asks to drop */
} Location;

typedef struct
{
  WickInput *input;
  WickProfileBuilder *builder;
  GError *error; /* the first error; after it, lookups return empty values */
  gsize offset;  /* of the field being read */
  guint n_passes;

  GStringChunk *text;
  GPtrArray *strings;
  GArray *value_types; /* of Pprof__ValueType */
  Pprof__ValueType period_type;
  guint64 period;
  guint64 default_type;
  guint64 drop_frames, keep_frames;
  WickPprofTypes *types;
  WickDroppedFrames *dropped; /* or NULL */

  GHashTable *mappings, *functions, *locations; /* by id */
  WickFunction last_function;
  GArray *frames;
  GHashTable *processes, *threads; /* by their labels */
} Reader;

static gboolean
next_field (WickDecoder *decoder, Field *field)
{
  if (!wick_decoder_has_more (decoder))
    return FALSE;

  guint64 key = wick_decode_uint (decoder);
  *field = (Field){ .number = key >> 3, .has_bytes = (key & 7) == WICK_PPROF_WIRE_BYTES };
  if (field->has_bytes)
    field->bytes = wick_decode_bytes (decoder);
  else if ((key & 7) == WICK_PPROF_WIRE_NUMBER && field->number > PPROF__FIELD__STRING)
    field->value = wick_decode_uint (decoder);
  else
    wick_decoder_fail (decoder);
  return !decoder->failed;
}

static WickDecoder
decode (WickBytes bytes)
{
  return (WickDecoder){ (const uint8_t *) bytes.data, (const uint8_t *) bytes.data + bytes.size,
                        false };
}

/* The format has no signature. A file is taken for pprof if it is binary and its first fields have
 * numbers that pprof uses. */
static gboolean
recognize (WickBytes bytes)
{
  WickDecoder decoder = decode (bytes);
  gboolean is_binary = FALSE;
  guint n_fields = 0;
  Field field;

  for (gsize i = 0; i < MIN (bytes.size, 256); i++)
    is_binary |= (guchar) bytes.data[i] < '\t';
  for (; n_fields < FIELDS_TO_RECOGNIZE && next_field (&decoder, &field); n_fields++)
    if (field.number == 0 || field.number > 15)
      return FALSE;
  return is_binary && n_fields >= 3;
}

static void
fail (Reader *reader, WickError code, const char *cause)
{
  if (reader->error == NULL)
    reader->error =
        g_error_new (WICK_ERROR, code, _ ("Cannot read this pprof profile at byte %lu. %s"),
                     (gulong) reader->offset, cause);
}

static void
fail_past_limit (Reader *reader)
{
  fail (reader, WICK_ERROR_LIMIT, _ ("An entry or a table is larger than Wick reads."));
}

static const char *
get_string (Reader *reader, gint64 index)
{
  if ((guint64) index < reader->strings->len)
    return reader->strings->pdata[index];
  fail (reader, WICK_ERROR_CORRUPT, _ ("It uses a string that it lacks, so it may be cut off."));
  return "";
}

static const char *
get_optional_string (Reader *reader, gint64 index)
{
  const char *text = get_string (reader, index);

  return *text != '\0' ? text : NULL;
}

static gconstpointer
get_row (Reader *reader, GHashTable *table, guint64 id)
{
  const guint64 *row = g_hash_table_lookup (table, &id);

  if (row != NULL)
    return row + 1;
  fail (reader, WICK_ERROR_CORRUPT, _ ("It uses an entry that it lacks, so it may be cut off."));
  return NULL;
}

/* A row is stored right after its id. */
static void
add_row (Reader *reader, GHashTable *table, guint64 id, gconstpointer row, gsize size)
{
  guint64 *stored = g_malloc (sizeof id + size);

  *stored = id;
  memcpy (stored + 1, row, size);
  if (!g_hash_table_add (table, stored))
    fail (reader, WICK_ERROR_CORRUPT, _ ("Two entries have the same id."));
  if (g_hash_table_size (table) > WICK_MAX_FRAMES)
    fail_past_limit (reader);
}

typedef void (*MessageFunc) (Reader *reader, gconstpointer message);

static void
read_message (Reader *reader, const Field *field, const ProtobufCMessageDescriptor *type,
              MessageFunc func)
{
  if (field->bytes.size > MAX_MESSAGE_BYTES)
    {
      fail_past_limit (reader);
      return;
    }

  ProtobufCMessage *message = protobuf_c_message_unpack (type, NULL, field->bytes.size,
                                                         (const uint8_t *) field->bytes.data);
  if (message == NULL)
    {
      fail (reader, WICK_ERROR_CORRUPT, _ ("An entry is damaged."));
      return;
    }
  func (reader, message);
  protobuf_c_message_free_unpacked (message, NULL);
}

static void
read_value_type (Reader *reader, gconstpointer message)
{
  g_array_append_vals (reader->value_types, message, 1);
  if (reader->value_types->len > WICK_PPROF_MAX_TYPES)
    fail_past_limit (reader);
}

static void
read_period_type (Reader *reader, gconstpointer message)
{
  reader->period_type = *(const Pprof__ValueType *) message;
}

static void
read_head_field (Reader *reader, const Field *field)
{
  if (field->number == PPROF__FIELD__VALUE_TYPE)
    read_message (reader, field, &pprof__value_type__descriptor, read_value_type);
  else if (field->number == PPROF__FIELD__PERIOD_TYPE)
    read_message (reader, field, &pprof__value_type__descriptor, read_period_type);
  else if (field->number == PPROF__FIELD__PERIOD)
    reader->period = field->value;
  else if (field->number == PPROF__FIELD__DEFAULT_TYPE_STRING)
    reader->default_type = field->value;
  else if (field->number == PPROF__FIELD__DROP_FRAMES_STRING)
    reader->drop_frames = field->value;
  else if (field->number == PPROF__FIELD__KEEP_FRAMES_STRING)
    reader->keep_frames = field->value;
  else if (field->number == PPROF__FIELD__STRING && reader->strings->len >= WICK_MAX_FRAMES)
    fail_past_limit (reader);
  else if (field->number == PPROF__FIELD__STRING)
    g_ptr_array_add (reader->strings, g_string_chunk_insert_len (reader->text, field->bytes.data,
                                                                 field->bytes.size));
}

/* Calls `func` for each row in the field `number`. If `type` is NULL, reads the strings, the sample
 * types and the period instead. */
static void
read_pass (Reader *reader, Pprof__Field number, const ProtobufCMessageDescriptor *type,
           MessageFunc func)
{
  WickBytes bytes = reader->input->bytes;
  WickDecoder decoder = decode (bytes);
  Field field;

  reader->offset = 0;
  for (guint i = 1; reader->error == NULL && next_field (&decoder, &field); i++)
    {
      if (type == NULL)
        read_head_field (reader, &field);
      else if (field.number == number)
        read_message (reader, &field, type, func);
      reader->offset = (const char *) decoder.at - bytes.data;
      if (i % 1024 == 0 && reader->error == NULL)
        wick_input_advance (reader->input, NULL,
                            (reader->n_passes + (double) reader->offset / (double) bytes.size) / 5,
                            &reader->error);
    }
  if (decoder.failed)
    fail (reader, WICK_ERROR_CORRUPT, _ ("It is cut off or damaged."));
  reader->n_passes++;
}

static WickPprofType
get_type (Reader *reader, const Pprof__ValueType *type)
{
  return (WickPprofType){ get_string (reader, type->type_string),
                          get_string (reader, type->unit_string) };
}

static void
add_measures (Reader *reader)
{
  WickPprofType types[WICK_PPROF_MAX_TYPES];
  WickPprofHead head = { .types = types, .n_types = reader->value_types->len };

  if (head.n_types == 0)
    fail (reader, WICK_ERROR_CORRUPT, _ ("It does not say what it measures."));
  if (reader->error != NULL)
    return;
  for (guint i = 0; i < head.n_types; i++)
    types[i] = get_type (reader, &g_array_index (reader->value_types, Pprof__ValueType, i));
  head.default_name = get_string (reader, (gint64) reader->default_type);
  head.period_type = get_type (reader, &reader->period_type);
  head.period = reader->period;
  if (reader->error == NULL)
    reader->types = wick_pprof_types_new (&head, reader->builder, reader->input->name);
}

static void
prepare_dropping (Reader *reader)
{
  const char *drop = get_string (reader, (gint64) reader->drop_frames);
  const char *keep = get_string (reader, (gint64) reader->keep_frames);

  if (*drop != '\0' && (reader->dropped = wick_dropped_frames_new (drop, keep)) == NULL)
    wick_profile_builder_add_notice (
        reader->builder, WICK_NOTICE_OTHER, WICK_NONE,
        _ ("%s: Its pattern of frames to drop is not valid, so all frames are shown."),
        reader->input->name);
}

static void
read_mapping (Reader *reader, gconstpointer data)
{
  const Pprof__Mapping *message = data;
  const char *path = get_optional_string (reader, message->path_string);
  Mapping mapping = { WICK_NONE, message->start, message->file_offset, path };

  if (path != NULL)
    {
      const char *build_id = get_optional_string (reader, message->build_id_string);
      gboolean is_hex = build_id != NULL && build_id[strspn (build_id, "0123456789abcdef")] == 0;
      WickModule module = { .path = path,
                            .build_id = is_hex ? build_id : NULL,
                            .is_program = g_hash_table_size (reader->mappings) == 0 };

      mapping.module = wick_profile_builder_add_module (reader->builder, &module);
    }
  add_row (reader, reader->mappings, message->id, &mapping, sizeof mapping);
}

static void
read_function (Reader *reader, gconstpointer data)
{
  const Pprof__Function *message = data;
  WickFunction function = { .name = get_optional_string (reader, message->name_string),
                            .file = get_optional_string (reader, message->file_string),
                            .line = CLAMP (message->first_line, 0, G_MAXINT32) };

  if (function.name == NULL)
    function.name = get_optional_string (reader, message->symbol_string);
  if (function.name == NULL)
    function.name = "[unknown]";
  if (g_strcmp0 (function.file, WICK_PPROF_LABEL_FILE) == 0)
    function = (WickFunction){ .name = function.name, .kind = WICK_FUNCTION_LABEL };

  Function row = { function, function.file, FALSE };
  if (function.line == 0 && function.file != NULL && reader->last_function.line != 0
      && strcmp (function.name, reader->last_function.name) == 0)
    row.function = reader->last_function;
  reader->last_function = function;
  if (reader->dropped != NULL
      && !wick_dropped_frames_match (reader->dropped, function.name, &row.is_dropped))
    fail (reader, WICK_ERROR_LIMIT, _ ("Its pattern of frames to drop takes too long to match."));
  add_row (reader, reader->functions, message->id, &row, sizeof row);
}

static void
add_frame (Reader *reader, const WickFunction *function, WickFrame frame)
{
  frame.function = wick_add_foreign_function (reader->builder, function);

  guint32 index = wick_profile_builder_add_frame (reader->builder, &frame);
  g_array_append_val (reader->frames, index);
}

static void
add_unnamed_frame (Reader *reader, const Mapping *mapping, guint64 address)
{
  g_autofree char *module = mapping->path != NULL ? g_path_get_basename (mapping->path) : NULL;
  g_autofree char *name = module != NULL
                              ? g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x", module,
                                                 address - mapping->start + mapping->file_offset)
                              : g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", address);
  WickFunction function = { .name = name,
                            .module = mapping->module,
                            .kind = WICK_FUNCTION_UNNAMED };

  add_frame (reader, &function, (WickFrame){ 0 });
}

static void
read_location (Reader *reader, gconstpointer data)
{
  static const Mapping no_mapping = { .module = WICK_NONE };
  const Pprof__Location *message = data;
  const Mapping *mapping = message->mapping_id != 0
                               ? get_row (reader, reader->mappings, message->mapping_id)
                               : &no_mapping;
  Location location = { reader->frames->len, MAX (message->n_lines, 1), MAX (message->n_lines, 1) };

  if (message->n_lines > MAX_INLINE_DEPTH || reader->frames->len > WICK_MAX_STACKS)
    fail_past_limit (reader);
  if (mapping == NULL || reader->error != NULL)
    return;
  if (message->n_lines == 0)
    add_unnamed_frame (reader, mapping, message->address);
  for (gsize i = message->n_lines; i-- > 0;)
    {
      const Function *row = get_row (reader, reader->functions, message->lines[i]->function_id);

      if (row == NULL)
        return;

      WickFunction function = row->function;
      gboolean is_code = function.kind != WICK_FUNCTION_LABEL;

      if (row->is_dropped)
        location.n_kept = MIN (location.n_kept, message->n_lines - 1 - i);
      function.module = is_code ? mapping->module : WICK_NONE;
      if (is_code
          && (strstr (function.name, "+0x") != NULL || g_str_has_prefix (function.name, "0x")))
        function.kind = WICK_FUNCTION_UNNAMED;
      add_frame (reader, &function,
                 (WickFrame){ .file = row->file,
                              .line = CLAMP (message->lines[i]->line, 0, G_MAXINT32),
                              .inlined = is_code && i + 1 < message->n_lines });
    }
  add_row (reader, reader->locations, message->id, &location, sizeof location);
}

static guint32
add_thread (Reader *reader, const WickProcess *process, WickThread thread)
{
  if (process->pid == 0 && thread.tid == 0 && thread.name == NULL)
    return wick_profile_builder_get_default_thread (reader->builder);

  g_autofree char *key =
      g_strdup_printf ("%u/%u/%s", process->pid, thread.tid, thread.name ? thread.name : "");
  gpointer pid = GUINT_TO_POINTER (process->pid);
  gpointer index;

  if (g_hash_table_lookup_extended (reader->threads, key, NULL, &index))
    return GPOINTER_TO_UINT (index);
  if (!g_hash_table_lookup_extended (reader->processes, pid, NULL, &index))
    {
      index = GUINT_TO_POINTER (wick_profile_builder_add_process (reader->builder, process));
      g_hash_table_insert (reader->processes, pid, index);
    }
  thread.process = GPOINTER_TO_UINT (index);

  guint32 added = wick_profile_builder_add_thread (reader->builder, &thread);
  g_hash_table_insert (reader->threads, g_steal_pointer (&key), GUINT_TO_POINTER (added));
  return added;
}

/* Sets the thread and the state, and `n_taken` if a label gives it. */
static void
read_labels (Reader *reader, const Pprof__Sample *message, WickSample *sample, guint64 *n_taken)
{
  WickProcess process = { .ended = TRUE };
  WickThread thread = { 0 };

  for (gsize i = 0; i < message->n_labels; i++)
    {
      const char *key = get_string (reader, message->labels[i]->key_string);
      const char *text = get_optional_string (reader, message->labels[i]->text_string);
      gint64 number = text != NULL ? g_ascii_strtoll (text, NULL, 10) : message->labels[i]->number;

      if (strcmp (key, WICK_PPROF_THREAD) == 0 || strcmp (key, "thread_name") == 0)
        thread.name = text;
      else if (strcmp (key, WICK_PPROF_TID) == 0 || strcmp (key, "thread_id") == 0)
        thread.tid = number;
      else if (strcmp (key, WICK_PPROF_PROCESS) == 0)
        process.name = text;
      else if (strcmp (key, WICK_PPROF_PID) == 0)
        process.pid = number;
      else if (strcmp (key, WICK_PPROF_STATE) == 0)
        sample->off_cpu = g_strcmp0 (text, WICK_PPROF_OFF_CPU) == 0;
      else if (strcmp (key, WICK_PPROF_STACKS_TAKEN) == 0)
        *n_taken = MAX (number, 0);
    }
  sample->thread = add_thread (reader, &process, thread);
}

static gboolean
has_any_value (const Pprof__Sample *message)
{
  for (gsize i = 0; i < message->n_values; i++)
    if (message->values[i] != 0)
      return TRUE;
  return FALSE;
}

static gboolean
read_amounts (Reader *reader, const Pprof__Sample *message, guint64 n_taken, WickAmount *amounts)
{
  WickPprofValuesResult result =
      wick_pprof_types_convert (reader->types, message->values, n_taken, amounts);

  if (result == WICK_PPROF_VALUES_NEGATIVE)
    fail (reader, WICK_ERROR_FOREIGN,
          _ ("It holds differences: open the two profiles that it was made from."));
  else if (result == WICK_PPROF_VALUES_TOO_LARGE)
    fail_past_limit (reader);
  return reader->error == NULL;
}

static void
read_sample (Reader *reader, gconstpointer data)
{
  const Pprof__Sample *message = data;
  WickSample sample = { .stack = WICK_NONE };
  WickAmount amounts[WICK_MAX_MEASURES];
  guint64 n_taken = 0;
  gboolean has_own_frame = FALSE;
  gsize depth = 0;

  if (message->n_values != reader->value_types->len)
    fail (reader, WICK_ERROR_CORRUPT, _ ("A sample has the wrong number of values."));
  if (reader->error != NULL || !has_any_value (message))
    return;
  read_labels (reader, message, &sample, &n_taken);
  if (!read_amounts (reader, message, n_taken, amounts))
    return;
  for (gsize i = message->n_location_ids; i-- > 0;)
    {
      const Location *location = get_row (reader, reader->locations, message->location_ids[i]);
      guint32 n_frames;

      if (location != NULL && (depth += location->n_frames) > MAX_DEPTH)
        fail_past_limit (reader);
      if (location == NULL || reader->error != NULL)
        return;
      /* As in pprof, the outermost frames stay even if they match, so that a stack is left. */
      if (!has_own_frame && location->n_kept == 0)
        n_frames = location->n_frames;
      else
        n_frames = location->n_kept;
      for (guint32 j = 0; j < n_frames; j++)
        sample.stack = wick_profile_builder_add_stack (
            reader->builder, sample.stack,
            g_array_index (reader->frames, guint32, location->first + j));
      if (has_own_frame && n_frames < location->n_frames)
        break;
      has_own_frame |= location->n_kept == location->n_frames;
    }
  wick_profile_builder_add_measured_sample (reader->builder, &sample, amounts);
}

static GHashTable *
new_row_table (void)
{
  return g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
}

static gboolean
read_pprof (WickInput *input, GError **error)
{
  g_autoptr (GStringChunk) text = g_string_chunk_new (1 << 16);
  g_autoptr (GPtrArray) strings = g_ptr_array_new ();
  g_autoptr (GArray) value_types = g_array_new (FALSE, FALSE, sizeof (Pprof__ValueType));
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GHashTable) mappings = new_row_table ();
  g_autoptr (GHashTable) functions = new_row_table ();
  g_autoptr (GHashTable) locations = new_row_table ();
  g_autoptr (GHashTable) processes = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) threads = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Reader reader = { .input = input,
                    .builder = input->builder,
                    .text = text,
                    .strings = strings,
                    .value_types = value_types,
                    .mappings = mappings,
                    .functions = functions,
                    .locations = locations,
                    .frames = frames,
                    .processes = processes,
                    .threads = threads };

  read_pass (&reader, PPROF__FIELD__NONE, NULL, NULL);
  add_measures (&reader);
  prepare_dropping (&reader);
  read_pass (&reader, PPROF__FIELD__MAPPING, &pprof__mapping__descriptor, read_mapping);
  read_pass (&reader, PPROF__FIELD__FUNCTION, &pprof__function__descriptor, read_function);
  read_pass (&reader, PPROF__FIELD__LOCATION, &pprof__location__descriptor, read_location);
  read_pass (&reader, PPROF__FIELD__SAMPLE, &pprof__sample__descriptor, read_sample);
  g_clear_pointer (&reader.types, wick_pprof_types_free);
  g_clear_pointer (&reader.dropped, wick_dropped_frames_free);
  if (reader.error == NULL)
    return TRUE;
  g_propagate_error (error, reader.error);
  return FALSE;
}

const WickReader wick_pprof_reader = { recognize, read_pprof };
