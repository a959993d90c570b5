#include "exchange/fuzz/targets.h"

#include "core/analysis/comparison.h"
#include "core/analysis/explanation.h"
#include "core/analysis/functions.h"
#include "core/analysis/trust.h"
#include "core/analysis/waits.h"
#include "core/formats/common/span.h"
#include "core/formats/wick/attachment-records.h"
#include "core/formats/wick/tables-writer.h"
#include "exchange/fuzz/import-seeds.h"
#include "format/stream-writer.h"
#include "support/files.h"
#include "support/fixture.h"
#include "support/perf-data.h"

/* Keeps a run short if a file has very many. */
#define MAX_MEASURES_USED 5

static GBytes *
seed_folded (void)
{
  static const char text[] = "\xef\xbb\xbf# note\r\nmain;a b;_ZN1a1bEv 3\n 2\n[truncated];c 1.5";

  return g_bytes_new (text, sizeof text - 1);
}

static GBytes *
seed_perf_script (void)
{
  static const char text[] =
      "a b 4/5 [001] 1.000000: 1000 cpu-clock:u:\n\t1f f+0x1 (inlined)\n\t1f g+0x1 (/w (deleted))\n"
      "  w.c:5\n\t2 [unknown] ([kernel.kallsyms])\n\n"
      "w 4 1.001000: 9 cpu_core/cycles/P: 2f h (/l.so)\nw 4 1.002000: PERF_RECORD_EXIT\n";

  return g_bytes_new (text, sizeof text - 1);
}

static GBytes *
seed_gzip (void)
{
  g_autoptr (WickProfile) profile =
      fixture_profile ("main@m.c:1;#x;+f@f.h:2 3\nthread t 2 1\nlibz.so.1!0x10 1 at 5 off\n");

  return export_profile (profile, "pprof");
}

static GBytes *
seed_pprof (void)
{
  g_autoptr (GBytes) zipped = seed_gzip ();

  return gunzip_bytes (zipped);
}

static GBytes *
seed_cpuprofile (void)
{
  static const guint64 slots[] = { 0, 3, 0, 1000, 0, 5, 2, 0x401010, 0x402020, 1, 1, 7, 0, 1, 0 };
  GString *file = g_string_new_len ((const char *) slots, sizeof slots);

  g_string_append (file, "build=/opt/app\n00400000-00500000 r-xp 00001000 08:01 12 $build\n");
  return g_string_free_to_bytes (file);
}

/* No mutation survives a checksum, so the input is bare records. One with tag 0 starts a chunk,
 * and holds its stream, generation and sequence. */
static GBytes *
wrap_records (GBytes *input)
{
  static const guint64 slots[] = { 0, 3, 0, 1000, 0, 0, 1, 0 };
  GString *file = g_string_new_len ((const char *) slots, sizeof slots);
  g_autofree WickChunkWriter *writer = g_new (WickChunkWriter, 1);
  const guint8 *data = g_bytes_get_data (input, NULL);
  WickDecoder records = { data, data != NULL ? data + g_bytes_get_size (input) : NULL, false };

  wick_chunk_writer_init (writer, 1, wick_append_line, file);
  while (wick_decoder_has_more (&records))
    {
      guint32 tag = wick_decode_uint32 (&records);
      WickBytes body = wick_decode_bytes (&records);
      WickDecoder id = { (const guint8 *) body.data, (const guint8 *) body.data + body.size,
                         false };

      if (tag != 0)
        {
          wick_chunk_writer_add (writer, tag, id.at, MIN (body.size, WICK_RECORD_MAX_BYTES));
          continue;
        }
      wick_chunk_writer_flush (writer);
      writer->id.stream = wick_decode_uint (&id);
      writer->id.generation = wick_decode_uint32 (&id);
      writer->id.sequence = wick_decode_uint32 (&id);
    }
  wick_chunk_writer_flush (writer);
  return g_string_free_to_bytes (file);
}

static void
append_records (const char *line, size_t size, void *records)
{
  g_autofree WickChunk *chunk = g_new (WickChunk, 1);

  g_assert_true (wick_chunk_read (&(WickBytes){ line, size }, chunk) == WICK_LINE_CHUNK);
  g_string_append_len (records,
                       ((const char[]){ 0, 3, 1, chunk->id.generation, chunk->id.sequence }), 5);
  g_string_append_len (records, (const char *) chunk->records.at,
                       chunk->records.end - chunk->records.at);
}

/* Thread 1 waits for a lock that thread 2 holds, and then joins that thread. */
static void
add_waits (WickStreamWriter *writer)
{
  for (guint32 node = 1; node <= 2; node++)
    {
      wick_stream_writer_add_wait (
          writer, &(WickWireWait){ node, node == 1 ? WICK_WAITS_FOR_LOCK : WICK_WAITS_FOR_THREAD, 1,
                                   true, 8, 64, 2 });
      wick_stream_writer_add_sample (writer,
                                     &(WickWireSample){ 1, node, 4, true, 4 * (guint64) node });
      wick_stream_writer_add_sample (writer, &(WickWireSample){ 2, node, 1, false, node + 3 });
    }
  for (guint32 i = 0; i < 6; i++)
    wick_stream_writer_add_hold (writer, &(WickWireHold){ i % 3, 64, i == 3 ? 0 : 2, 1, i + 2, 1 });
  wick_stream_writer_add_status (
      writer, &(WickStatusRecord){ .flags = WICK_STATUS_HAS_STATES | WICK_STATUS_HAS_HOLDS });
}

/* An older block, one that is freed and one that stays. */
static void
add_heap (WickStreamWriter *writer)
{
  wick_stream_writer_add_heap (writer, &(WickHeapRecord){ .interval = 64 });
  wick_stream_writer_flush (writer);
  wick_stream_writer_add_older_block (writer, &(WickWireHeapEvent){ false, 1, 0, 1, 1, 30 });
  wick_stream_writer_add_heap_event (writer, &(WickWireHeapEvent){ false, 2, 100, 1, 2, 40 });
  wick_stream_writer_add_heap_event (writer, &(WickWireHeapEvent){ true, 2, .time_ns = 9000 });
  wick_stream_writer_add_heap_event (writer, &(WickWireHeapEvent){ false, 3, 9500, 1, 1, 9 });
}

static void
add_generation (WickStreamWriter *writer, WickClock clock)
{
  WickBytes name = wick_bytes_of ("app");

  wick_stream_writer_begin (
      writer,
      &(WickProcessRecord){
          .pid = 7, .period_ns = 1000, .clock = clock, .name = name, .command = { "a", 2 } });
  wick_stream_writer_add_thread (writer,
                                 &(WickThreadRecord){ .serial = 1, .tid = 7, .name = name });
  wick_stream_writer_add_module (writer,
                                 &(WickModuleRecord){ .end = 99, .build_id = name, .path = name });
  wick_stream_writer_add_string (writer, name);
  for (guint32 kind = 0; kind <= WICK_WIRE_FRAME_NO_STACK; kind++)
    {
      wick_stream_writer_add_frame (writer, &(WickWireFrame){ 0, kind, 1, 16, 1 });
      wick_stream_writer_add_node (writer, kind, kind + 1);
      wick_stream_writer_add_sample (writer,
                                     &(WickWireSample){ 1, kind + 1, kind + 1, kind == 2, kind });
    }
  if (clock == WICK_CLOCK_WALL)
    add_waits (writer);
  else
    add_heap (writer);
  for (guint64 i = 0; i < 12; i++)
    wick_stream_writer_add_event (writer, &(WickWireEvent){ .kind = i % 4,
                                                            .thread = 1,
                                                            .time_ns = 100 * i * i,
                                                            .name = 1,
                                                            .text = name,
                                                            .node = 1,
                                                            .span = i / 4,
                                                            .value = 2 });
  wick_stream_writer_add_status (writer, &(WickStatusRecord){ 9000, 9000, 1, 1, 1, 1, 1000, 1000 });
  wick_stream_writer_add_lineage (writer, 5);
  wick_stream_writer_add_exit (writer, (WickExitStatus){ WICK_EXIT_STATUS_SIGNAL, 11 });
  wick_stream_writer_add_end (writer, &(WickEndRecord){ 20000, WICK_END_EXEC });
}

static GBytes *
seed_chunks (void)
{
  g_autofree WickStreamWriter *writer = g_new0 (WickStreamWriter, 1);
  GString *records = g_string_new (NULL);

  wick_stream_writer_init (writer, 1, append_records, records);
  add_generation (writer, WICK_CLOCK_CPU);
  add_generation (writer, WICK_CLOCK_WALL);
  wick_stream_writer_flush (writer);
  return g_string_free_to_bytes (records);
}

GBytes *
convert_profile (WickProfile *profile)
{
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new_resizable ();

  g_assert_true (
      wick_write_converted (&(WickExportSource){ .analysis = analysis }, stream, NULL, NULL));
  g_output_stream_close (stream, NULL, NULL);
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (stream));
}

/* The input is the text of the TABLES records, unpacked. */
static GBytes *
wrap_tables (GBytes *input)
{
  static const guint64 slots[] = { 0, 3, 0, 1000, 0, 0, 1, 0 };
  GString *file = g_string_new_len ((const char *) slots, sizeof slots);
  g_autoptr (GBytes) packed = gzip_bytes (input);

  wick_write_tables_chunks (packed, file);
  return g_string_free_to_bytes (file);
}

static GBytes *
seed_tables (void)
{
  g_autoptr (GBytes) records = seed_chunks (), recording = wrap_records (records);
  g_autoptr (WickProfile) profile = load_bytes (recording, NULL);
  g_autoptr (GBytes) file = convert_profile (profile);
  g_autoptr (WickCursor) cursor = wick_cursor_new (wick_span_of_bytes (file));
  g_autoptr (WickAttachmentReader) reader = wick_attachment_reader_new (NULL);
  GBytes *packed;

  wick_cursor_read_header (cursor);
  wick_cursor_skip_summed (cursor);
  while (wick_cursor_next_chunk (cursor))
    wick_attachment_reader_add_chunk (reader, cursor);
  g_assert_true (wick_attachment_reader_get_tables (reader, &packed));
  return gunzip_bytes (packed);
}

const FuzzTarget fuzz_targets[] = {
  { "folded", seed_folded, NULL },
  { "perf-script", seed_perf_script, NULL },
  { "perf-data", seed_perf_data, NULL },
  { "perf-pipe", seed_perf_pipe, NULL },
  { "pprof", seed_pprof, NULL },
  { "gzip", seed_gzip, NULL },
  { "cpuprofile", seed_cpuprofile, NULL },
  { "chunks", seed_chunks, wrap_records },
  { "tables", seed_tables, wrap_tables },
  { "v8", seed_v8, NULL },
  { "trace", seed_trace, NULL },
  { "speedscope", seed_speedscope, NULL },
  { "gecko", seed_gecko, NULL },
  { "firefox", seed_firefox, NULL },
  { "heap", seed_heap, NULL },
  { "jemalloc", seed_jemalloc, NULL },
  { NULL, NULL, NULL },
};

static void
check_promises (WickProfile *profile)
{
  guint64 total = 0;

  g_assert_true (profile->period_ns > 0);
  for (guint32 i = 0; i < profile->n_functions; i++)
    g_assert_true (g_utf8_validate (profile->functions[i].name, -1, NULL)
                   && g_utf8_validate (profile->functions[i].short_name, -1, NULL));
  for (guint32 i = 0; i < profile->n_notices; i++)
    g_assert_true (g_utf8_validate (profile->notices[i].message, -1, NULL));
  for (guint32 i = 0; i < profile->n_waits; i++)
    g_assert_true (g_utf8_validate (profile->waits[i].object, -1, NULL)
                   && (profile->waits[i].thread < profile->n_threads
                       || profile->waits[i].thread == WICK_NONE));
  for (guint32 i = 0; i < profile->n_stacks; i++)
    g_assert_true (profile->stack_parent[i] < i || profile->stack_parent[i] == WICK_NONE);
  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);

      g_assert_true (sample.stack < profile->n_stacks && sample.thread < profile->n_threads);
      g_assert_true (sample.time_ns >= (i > 0 ? profile->sample_time_ns[i - 1] : 0));
      g_assert_true (!profile->has_times || sample.time_ns < profile->duration_ns);
      g_assert_true (g_uint64_checked_add (&total, total, sample.amount.weight));
    }
  g_assert_true (total == profile->total.weight);
  for (guint32 i = 0; i < profile->n_markers; i++)
    {
      const WickMarker *marker = &profile->markers[i];

      g_assert_true (0 <= marker->start_ns && marker->start_ns <= marker->end_ns);
      g_assert_true (marker->end_ns <= profile->duration_ns && marker->thread < profile->n_threads);
    }
}

static void
check_waits (WickAnalysis *analysis)
{
  g_autoptr (WickAnalysis) waits = wick_analysis_of_waits (analysis);
  g_autoptr (GArray) rows = waits != NULL ? wick_list_waits (waits) : NULL;
  guint64 total = 0;

  if (waits == NULL)
    return;
  for (guint i = 0; i < rows->len; i++)
    total += g_array_index (rows, WickWaitRow, i).total.weight;
  g_assert_true (total == wick_analysis_get_total (waits).weight);
  if (rows->len > 0)
    g_array_unref (wick_list_wait_stacks (waits, g_array_index (rows, WickWaitRow, 0).target));
}

static void
use_heap (WickProfile *profile)
{
  g_autoptr (WickProfile) live = wick_profile_with_named_measure (profile, WICK_MEASURE_LIVE, NULL);
  g_autoptr (WickFilter) filter = wick_filter_new ();
  g_autoptr (WickAnalysis) analysis = NULL;

  if (live == NULL)
    return;
  filter->to_ns = live->duration_ns / 2;
  analysis = wick_analysis_new (live, filter, NULL);
  g_array_unref (wick_list_functions (analysis));
  wick_trust_free (wick_trust_new (live));
}

static void
use_profile (WickProfile *profile)
{
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (GPtrArray) runs = g_ptr_array_new ();
  g_autoptr (WickComparison) comparison = NULL;

  g_ptr_array_add (runs, analysis);
  comparison = wick_comparison_new (runs, runs, &(WickComparisonOptions){ 0 }, NULL);
  g_assert_true (comparison == NULL || comparison->n_beyond_noise == 0);
  wick_trust_free (wick_trust_new (profile));
  check_waits (analysis);
  use_heap (profile);
  if (profile->n_marker_names > 0)
    {
      WickExplanation *explanation = wick_explanation_new (analysis, 0, NULL);

      g_clear_pointer (&explanation, wick_explanation_free);
    }
  g_bytes_unref (export_profile (profile, "folded"));
  g_bytes_unref (export_profile (profile, "firefox"));
  g_bytes_unref (export_profile (profile, "pprof"));
}

gboolean
fuzz_run (const FuzzTarget *target, const guint8 *data, gsize size)
{
  g_autoptr (GBytes) input = g_bytes_new (data, size);
  g_autoptr (GBytes) wrapped = target->wrap != NULL ? target->wrap (input) : NULL;
  /* A copy of the exact size, so that reading past its end is seen. */
  g_autoptr (GBytes) file =
      wrapped != NULL ? g_bytes_new (g_bytes_get_data (wrapped, NULL), g_bytes_get_size (wrapped))
                      : g_bytes_ref (input);
  g_autoptr (GError) error = NULL;
  g_autoptr (WickProfile) profile = load_bytes (file, &error);

  g_assert_true ((profile == NULL) == (error != NULL));
  if (profile == NULL)
    return FALSE;
  for (guint32 i = 0; i < MIN (profile->n_measures, MAX_MEASURES_USED); i++)
    {
      g_autoptr (WickProfile) in_measure = wick_profile_with_measure (profile, i);

      check_promises (in_measure);
      use_profile (in_measure);
    }
  return TRUE;
}
