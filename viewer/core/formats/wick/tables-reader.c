#include "core/formats/wick/tables-reader.h"

#include "core/formats/common/file-bytes.h"
#include "core/formats/wick/table-rows.h"

#include <glib/gi18n.h>

#define ROWS_PER_PROGRESS 65536

typedef struct
{
  WickRowCoder coder;
  WickInput *input;
  WickProfileBuilder *builder;
  gsize size;
  guint64 n_rows;
  GError *error;
  guint32 n_measures;
  GArray *kinds;   /* WickSample */
  GArray *amounts; /* for each kind, a WickAmount for each measure */
} Reader;

static gboolean
is_whole (const Reader *reader)
{
  return !reader->coder.in.failed;
}

static guint64
read_count (Reader *reader)
{
  return wick_code_uint (&reader->coder, 0, G_MAXUINT32);
}

/* Returns whether another row follows. `n_left` starts as the result of read_count(). */
static gboolean
next_row (Reader *reader, guint64 *n_left)
{
  WickDecoder *in = &reader->coder.in;

  if (reader->coder.texts->len > 0)
    g_ptr_array_set_size (reader->coder.texts, 0);
  if (!is_whole (reader) || *n_left == 0)
    return FALSE;
  (*n_left)--;
  if (++reader->n_rows % ROWS_PER_PROGRESS == 0
      && !wick_input_advance (reader->input, NULL,
                              1 - (double) (in->end - in->at) / (double) reader->size,
                              &reader->error))
    wick_decoder_fail (in);
  return is_whole (reader);
}

static void
keep_index (Reader *reader, WickTable table, guint32 index)
{
  g_array_append_val (reader->coder.indexes[table], index);
}

/* Adds the rows of a table that others refer to. The builder never sees a damaged one. */
#define READ_TABLE(reader, table, Row, name)                                                       \
  for (guint64 n_left = read_count (reader); next_row (reader, &n_left);)                          \
    {                                                                                              \
      Row row = { 0 };                                                                             \
                                                                                                   \
      wick_code_##name (&(reader)->coder, &row);                                                   \
      if (is_whole (reader))                                                                       \
        keep_index (reader, table, wick_profile_builder_add_##name ((reader)->builder, &row));     \
    }

static void
read_header (Reader *reader)
{
  WickTablesHeader header = { 0 };

  wick_code_header (&reader->coder, &header);
  wick_profile_builder_set_clock (reader->builder, header.clock, header.period_ns);
  /* Only the shortest period is known. Any longer one tells the builder that there were several. */
  if (header.has_mixed_rates)
    wick_profile_builder_set_clock (reader->builder, header.clock, header.period_ns + 1);
  if (header.duration_ns > 0)
    wick_profile_builder_add_time_range (reader->builder, 0, header.duration_ns - 1,
                                         header.start_unix_ns);
  wick_profile_builder_add_status (reader->builder, &header.status);
}

static void
read_measures (Reader *reader)
{
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint64 n_left = wick_code_uint (&reader->coder, 0, WICK_MAX_MEASURES);
       next_row (reader, &n_left); reader->n_measures++)
    {
      WickMeasure measure = { 0 };

      wick_code_measure (&reader->coder, &measure);
      if (!g_hash_table_add (names, g_strdup (measure.name)))
        wick_decoder_fail (&reader->coder.in);
      wick_profile_builder_add_measure (reader->builder, &measure);
    }
  if (reader->n_measures == 0)
    wick_decoder_fail (&reader->coder.in);
  else
    wick_profile_builder_set_default_measure (
        reader->builder, wick_code_uint (&reader->coder, 0, reader->n_measures - 1));
}

static void
read_code (Reader *reader)
{
  READ_TABLE (reader, WICK_TABLE_MODULES, WickModule, module)
  READ_TABLE (reader, WICK_TABLE_FUNCTIONS, WickFunction, function)
  READ_TABLE (reader, WICK_TABLE_FRAMES, WickFrame, frame)
  for (guint64 n_left = read_count (reader); next_row (reader, &n_left);)
    {
      guint32 parent = wick_code_index_or_none (&reader->coder, WICK_TABLE_STACKS, 0);
      guint32 frame = wick_code_index (&reader->coder, WICK_TABLE_FRAMES, 0);

      if (is_whole (reader))
        keep_index (reader, WICK_TABLE_STACKS,
                    wick_profile_builder_add_stack (reader->builder, parent, frame));
    }
}

static void
read_threads (Reader *reader)
{
  READ_TABLE (reader, WICK_TABLE_PROCESSES, WickProcess, process)
  READ_TABLE (reader, WICK_TABLE_THREADS, WickThread, thread)
  READ_TABLE (reader, WICK_TABLE_WAITS, WickWait, wait)
}

static void
read_sample_kinds (Reader *reader)
{
  for (guint64 n_left = read_count (reader); next_row (reader, &n_left);)
    {
      guint first = reader->amounts->len;
      WickSample kind = { 0 };

      g_array_set_size (reader->amounts, first + reader->n_measures);
      wick_code_sample_kind (&reader->coder, &kind,
                             &g_array_index (reader->amounts, WickAmount, first),
                             reader->n_measures);
      g_array_append_val (reader->kinds, kind);
    }
}

static void
read_samples (Reader *reader)
{
  WickRowCoder *coder = &reader->coder;
  gint64 time_ns = 0;

  for (guint64 n_left = read_count (reader); next_row (reader, &n_left);)
    {
      guint64 code = wick_code_uint (coder, 0, G_MAXUINT64), kind = code / 2;
      WickSample sample;

      if (kind >= reader->kinds->len)
        {
          wick_decoder_fail (&coder->in);
          return;
        }
      sample = g_array_index (reader->kinds, WickSample, kind);
      time_ns += (gint64) wick_code_uint (coder, 0, WICK_MAX_NS - time_ns);
      sample.time_ns = time_ns;
      sample.stack = wick_code_index (coder, WICK_TABLE_STACKS, 0);
      if (code % 2 != 0)
        wick_code_allocation (coder, &sample.allocation);
      if (is_whole (reader))
        wick_profile_builder_add_measured_sample (
            reader->builder, &sample,
            &g_array_index (reader->amounts, WickAmount, kind * reader->n_measures));
    }
}

static void
read_markers (Reader *reader)
{
  for (guint64 n_left = read_count (reader); next_row (reader, &n_left);)
    keep_index (reader, WICK_TABLE_MARKER_NAMES,
                wick_profile_builder_add_marker_name (reader->builder,
                                                      wick_code_text (&reader->coder, NULL)));
  for (guint64 n_left = read_count (reader); next_row (reader, &n_left);)
    {
      WickMarker marker = { 0 };

      wick_code_marker (&reader->coder, &marker);
      if (is_whole (reader))
        wick_profile_builder_add_marker (reader->builder, &marker);
    }
  for (guint64 n_left = read_count (reader); next_row (reader, &n_left);)
    {
      WickSummedSpans spans = { 0 };

      wick_code_summed_spans (&reader->coder, &spans);
      if (is_whole (reader))
        wick_profile_builder_add_summed_spans (reader->builder, &spans);
    }
}

static void
read_counter (Reader *reader)
{
  guint32 process = wick_code_index (&reader->coder, WICK_TABLE_PROCESSES, 0);
  const char *name = wick_code_text (&reader->coder, NULL);
  guint32 counter = wick_profile_builder_add_counter (reader->builder, process, name);

  for (guint64 n_left = read_count (reader); next_row (reader, &n_left);)
    {
      WickCounterPoint point = { 0 };

      wick_code_counter_point (&reader->coder, &point);
      wick_profile_builder_add_counter_point (reader->builder, counter, point.time_ns, point.value);
    }
}

static void
read_notices (Reader *reader)
{
  for (guint64 n_left = read_count (reader); next_row (reader, &n_left);)
    {
      WickNotice notice = { 0 };

      wick_code_notice (&reader->coder, &notice);
      wick_profile_builder_add_notice (reader->builder, notice.kind, notice.module, "%s",
                                       notice.message);
    }
}

static gboolean
refuse_as_damaged (GError **error)
{
  g_set_error_literal (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                       _ ("The converted profile in this file is damaged or cut off."));
  return FALSE;
}

static gboolean
read_unpacked (WickInput *input, GBytes *text, GError **error)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GArray) kinds = g_array_new (FALSE, FALSE, sizeof (WickSample));
  g_autoptr (GArray) amounts = g_array_new (FALSE, TRUE, sizeof (WickAmount));
  Reader reader = { .input = input, .builder = input->builder, .kinds = kinds, .amounts = amounts };
  const guint8 *data = g_bytes_get_data (text, &reader.size);

  reader.coder = (WickRowCoder){ .in = { data, data + reader.size, FALSE }, .texts = texts };
  for (guint i = 0; i < WICK_N_TABLES; i++)
    reader.coder.indexes[i] = g_array_new (FALSE, FALSE, sizeof (guint32));

  read_header (&reader);
  read_measures (&reader);
  read_code (&reader);
  read_threads (&reader);
  read_sample_kinds (&reader);
  read_samples (&reader);
  read_markers (&reader);
  for (guint64 n_left = read_count (&reader); next_row (&reader, &n_left);)
    read_counter (&reader);
  read_notices (&reader);

  for (guint i = 0; i < WICK_N_TABLES; i++)
    g_array_unref (reader.coder.indexes[i]);
  if (reader.error == NULL)
    return is_whole (&reader) || refuse_as_damaged (error);
  g_propagate_error (error, reader.error);
  return FALSE;
}

gboolean
wick_read_tables (WickInput *input, GBytes *packed, GError **error)
{
  g_autoptr (GBytes) text = NULL;
  gboolean is_cut = FALSE;

  if (packed == NULL || !wick_is_gzip (packed))
    return refuse_as_damaged (error);
  text = wick_gunzip (packed, &is_cut, input->cancellable, error);
  if (text == NULL)
    return FALSE;
  if (is_cut || g_bytes_get_size (text) == 0)
    return refuse_as_damaged (error);
  return read_unpacked (input, text, error);
}
