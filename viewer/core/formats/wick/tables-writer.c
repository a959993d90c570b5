#include "core/formats/wick/tables-writer.h"

#include "core/formats/common/file-bytes.h"
#include "core/formats/common/span.h"
#include "core/formats/wick/attachment-records.h"
#include "core/formats/wick/table-rows.h"
#include "format/file.h"

#include <glib/gi18n.h>

/* Sealing gives this address to a stack without code, too. */
#define NO_CODE_PC 1

static void
write_count (WickRowCoder *coder, guint64 count)
{
  wick_code_uint (coder, count, G_MAXUINT64);
}

#define WRITE_TABLE(coder, profile, table, Row, name)                                              \
  write_count (coder, (profile)->n_##table);                                                       \
  for (guint32 i = 0; i < (profile)->n_##table; i++)                                               \
    {                                                                                              \
      Row row = (profile)->table[i];                                                               \
                                                                                                   \
      wick_code_##name (coder, &row);                                                              \
    }

static void
write_header (WickRowCoder *coder, const WickProfile *profile)
{
  WickTablesHeader header = { .clock = profile->clock,
                              .period_ns = profile->has_period ? profile->period_ns : 0,
                              .has_mixed_rates = profile->has_mixed_rates,
                              .duration_ns = profile->duration_ns,
                              .start_unix_ns = profile->start_unix_ns,
                              .status = profile->status };

  wick_code_header (coder, &header);
  WRITE_TABLE (coder, profile, measures, WickMeasure, measure)
  write_count (coder, profile->default_measure);
}

static void
write_code (WickRowCoder *coder, const WickProfile *profile)
{
  WRITE_TABLE (coder, profile, modules, WickModule, module)
  WRITE_TABLE (coder, profile, functions, WickFunction, function)
  WRITE_TABLE (coder, profile, frames, WickFrame, frame)
  write_count (coder, profile->n_stacks);
  for (guint32 i = 0; i < profile->n_stacks; i++)
    {
      wick_code_index_or_none (coder, WICK_TABLE_STACKS, profile->stack_parent[i]);
      wick_code_index (coder, WICK_TABLE_FRAMES, profile->stack_frame[i]);
    }
}

static void
write_threads (WickRowCoder *coder, const WickProfile *profile)
{
  WRITE_TABLE (coder, profile, processes, WickProcess, process)
  WRITE_TABLE (coder, profile, threads, WickThread, thread)
  WRITE_TABLE (coder, profile, waits, WickWait, wait)
}

/* Kinds are numbered in the order of their first samples, which is where their fields are read. */
static guint32 *
write_sample_kinds (WickRowCoder *coder, const WickProfile *profile)
{
  g_autoptr (GArray) firsts = g_array_new (FALSE, FALSE, sizeof (guint32));
  guint32 *numbers = wick_column_new_unset (profile->n_sample_kinds);
  WickAmount amounts[WICK_MAX_MEASURES];

  for (guint32 i = 0; i < profile->n_samples; i++)
    if (numbers[profile->sample_kind[i]] == WICK_NONE)
      numbers[profile->sample_kind[i]] = g_array_append_val (firsts, i)->len - 1;
  write_count (coder, firsts->len);
  for (guint i = 0; i < firsts->len; i++)
    {
      guint32 first = g_array_index (firsts, guint32, i);
      WickSample kind = wick_profile_get_sample (profile, first);

      kind.off_cpu = wick_profile_sample_is_off_cpu (profile, first);
      kind.is_span = wick_profile_sample_is_span (profile, first);
      memcpy (amounts, wick_profile_get_sample_amounts (profile, first),
              profile->n_measures * sizeof *amounts);
      wick_code_sample_kind (coder, &kind, amounts, profile->n_measures);
    }
  return numbers;
}

static void
write_samples (WickRowCoder *coder, const WickProfile *profile)
{
  g_autofree guint32 *kinds = write_sample_kinds (coder, profile);

  write_count (coder, profile->n_samples);
  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      gboolean is_block = wick_profile_sample_is_allocation (profile, i);
      WickAllocation allocation = is_block ? profile->sample_allocation[i] : (WickAllocation){ 0 };

      write_count (coder, (guint64) kinds[profile->sample_kind[i]] * 2 + is_block);
      wick_code_ns (coder,
                    profile->sample_time_ns[i] - (i > 0 ? profile->sample_time_ns[i - 1] : 0));
      wick_code_index (coder, WICK_TABLE_STACKS, profile->sample_stack[i]);
      if (is_block)
        wick_code_allocation (coder, &allocation);
    }
}

static void
write_events (WickRowCoder *coder, const WickProfile *profile)
{
  write_count (coder, profile->n_marker_names);
  for (guint32 i = 0; i < profile->n_marker_names; i++)
    wick_code_text (coder, profile->marker_names[i]);
  WRITE_TABLE (coder, profile, markers, WickMarker, marker)
  WRITE_TABLE (coder, profile, summed_spans, WickSummedSpans, summed_spans)
  write_count (coder, profile->n_counters);
  for (guint32 c = 0; c < profile->n_counters; c++)
    {
      const WickCounter *counter = &profile->counters[c];

      wick_code_index (coder, WICK_TABLE_PROCESSES, counter->process);
      wick_code_text (coder, counter->name);
      WRITE_TABLE (coder, counter, points, WickCounterPoint, counter_point)
    }
}

/* Fails if a reader would not unpack the result. */
static GBytes *
pack_tables (const WickProfile *profile, GCancellable *cancellable, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GZlibCompressor) gzip = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, 3);
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GOutputStream) zipped = g_converter_output_stream_new (memory, G_CONVERTER (gzip));
  g_autoptr (GBytes) packed = NULL, unpacked = NULL;
  WickRowCoder coder = { .out = text };
  gboolean is_cut;

  write_header (&coder, profile);
  write_code (&coder, profile);
  write_threads (&coder, profile);
  write_samples (&coder, profile);
  write_events (&coder, profile);
  WRITE_TABLE (&coder, profile, notices, WickNotice, notice)

  if (!g_output_stream_write_all (zipped, text->str, text->len, NULL, cancellable, error)
      || !g_output_stream_close (zipped, cancellable, error))
    return NULL;
  packed = g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (memory));
  if (g_bytes_get_size (packed) <= WICK_MAX_TABLES_BYTES)
    unpacked = wick_gunzip (packed, &is_cut, NULL, NULL);
  if (unpacked != NULL)
    return g_steal_pointer (&packed);
  g_set_error_literal (error, WICK_ERROR, WICK_ERROR_LIMIT,
                       _ ("The profile is too large to be saved as a cpuprofile."));
  return NULL;
}

/* pprof reads only this part. It gets the total, unless it would show bytes or events as time. */
static void
append_summed_part (GString *file, const WickProfile *profile)
{
  const WickMeasure *measure = &profile->measures[profile->default_measure];
  guint64 period_us = CLAMP (measure->weight_per_count / 1000, 1, G_USEC_PER_SEC);
  guint64 count = (measure->total.weight + period_us * 500) / (period_us * 1000);
  const guint64 header[WICK_HEADER_SLOTS] = { 0, 3, 0, period_us, 0 };
  const guint64 record[] = { count, 1, NO_CODE_PC };
  const guint64 trailer[WICK_TRAILER_SLOTS] = { 0, 1, 0 };

  g_string_append_len (file, (const char *) header, sizeof header);
  if (wick_measure_grows_with_time (measure) && count > 0)
    g_string_append_len (file, (const char *) record, sizeof record);
  g_string_append_len (file, (const char *) trailer, sizeof trailer);
}

gboolean
wick_write_converted (const WickExportSource *source, GOutputStream *stream,
                      GCancellable *cancellable, GError **error)
{
  const WickProfile *profile = wick_analysis_get_profile (source->analysis);
  g_autoptr (GBytes) packed = pack_tables (profile, cancellable, error);
  g_autoptr (GString) start = g_string_new (NULL), lines = g_string_new (NULL);
  WickFileRecord file = { .run_id = g_random_int (), .sealed = TRUE };

  if (packed == NULL)
    return FALSE;
  wick_write_tables_chunks (packed, lines);
  if (source->attachments != NULL)
    g_string_append_len (lines, source->attachments->str, source->attachments->len);
  for (const char *at = lines->str; (at = strchr (at, '\n')) != NULL; at++)
    file.n_chunks++;
  append_summed_part (start, profile);
  wick_file_append_record (start, &file);
  return g_output_stream_write_all (stream, start->str, start->len, NULL, cancellable, error)
         && g_output_stream_write_all (stream, lines->str, lines->len, NULL, cancellable, error);
}

gboolean
wick_is_converted (GBytes *content)
{
  g_autoptr (WickCursor) cursor = wick_cursor_new (wick_span_of_bytes (content));

  if (!wick_starts_like_cpuprofile (wick_span_of_bytes (content))
      || !wick_cursor_read_header (cursor))
    return FALSE;
  wick_cursor_skip_summed (cursor);
  while (wick_cursor_next_chunk (cursor))
    if (cursor->chunk.id.stream != 0)
      return wick_chunk_get_attachment_tag (&cursor->chunk) == WICK_TAG_TABLES;
  return FALSE;
}
