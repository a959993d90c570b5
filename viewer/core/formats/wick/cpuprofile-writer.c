#include "core/formats/wick/cpuprofile-writer.h"

#include "core/formats/common/file-bytes.h"
#include "core/formats/common/sample-time.h"
#include "core/formats/common/span.h"
#include "core/formats/wick/attachment-records.h"
#include "core/formats/wick/cpuprofile.h"
#include "core/formats/wick/tables-writer.h"
#include "core/util/columns.h"
#include "core/util/interner.h"
#include "format/cursor.h"
#include "format/file.h"
#include "format/seal.h"
#include "format/stream-writer.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/mman.h>
#include <unistd.h>

#define CPUPROFILE_HEADER_BYTES 20 /* five slots of 32 bits */
#define CLOCK_FLAGS                                                                                \
  (WICK_STATUS_PERF_USED | WICK_STATUS_PERF_REFUSED | WICK_STATUS_HAS_STATES                       \
   | WICK_STATUS_DEEP_PYTHON)

typedef struct
{
  guint32 tid;
  WickLatestWait latest_wait;
  guint32 next_allocation; /* the sample after the thread's latest allocation */
} Thread;

typedef struct
{
  WickAnalysis *analysis;
  const WickProfile *profile;
  GString *lines;
  gboolean keeps_sources, keeps_view; /* those that the files hold */
  /* Only with a filter: */
  WickStreamWriter *writer;
  GHashTable *sequences; /* the next sequence number for each of `generations` */
  GArray *thread_rows;   /* a Thread for each of `threads` */
  GHashTable *periods;   /* a guint64 in ns for each stream, by its id */
  WickInterner generations, threads;
  guint8 *is_seen;           /* for each sample of the profile */
  gint64 *unwritten_ns;      /* for each tip, what rounding to whole periods has left over */
  GArray *parts;             /* of one sample */
  WickAnalysis *peak, *live; /* the analysis in these measures; NULL without them */
  gint64 origin_ns;          /* of the file being copied */
  guint64 period_ns;         /* of that file */
} Copy;

static gpointer
intern_in_stream (WickInterner *interner, guint64 stream, guint32 part)
{
  return GUINT_TO_POINTER (wick_interner_add (interner, (const guint64[]){ stream, part }));
}

static Thread *
get_thread (Copy *copy, guint64 stream, guint32 serial)
{
  guint index = GPOINTER_TO_UINT (intern_in_stream (&copy->threads, stream, serial));

  if (index >= copy->thread_rows->len)
    g_array_set_size (copy->thread_rows, index + 1);
  return &g_array_index (copy->thread_rows, Thread, index);
}

/* Samples of one thread and time are in the profile in the order of the file. */
static guint32
find_in_profile (Copy *copy, guint64 stream, const WickWireSample *wire, guint64 period_ns)
{
  const WickProfile *profile = copy->profile;
  Thread *thread = get_thread (copy, stream, wire->thread);
  WickLatestWait latest = thread->latest_wait;
  gint64 time_ns =
      (gint64) (wick_wire_sample_find_end_ns (wire, period_ns, &latest) - copy->origin_ns);

  for (guint32 i = wick_profile_find_sample (profile, time_ns);
       wire->weight > 0 && i < profile->n_samples && profile->sample_time_ns[i] == time_ns; i++)
    if (!copy->is_seen[i] && !wick_profile_sample_is_blocking (profile, i)
        && !wick_profile_sample_is_allocation (profile, i)
        && profile->threads[wick_profile_get_sample (profile, i).thread].tid == thread->tid)
      {
        copy->is_seen[i] = TRUE;
        thread->latest_wait = latest;
        return i;
      }
  return WICK_NONE;
}

/* The file can hold only whole periods. What rounding leaves over is added to the next part that
 * has the same stack. */
static void
write_part (Copy *copy, WickWireSample wire, const WickSample *part, gint64 period_ns,
            gint64 *unwritten_ns)
{
  gint64 ns = *unwritten_ns + (gint64) part->amount.weight, time_ns;

  wire.weight = CLAMP ((ns + period_ns / 2) / period_ns, 0, wire.weight);
  *unwritten_ns = ns - wire.weight * period_ns;
  time_ns = copy->origin_ns + part->time_ns - wick_wire_sample_get_rest_ns (&wire, period_ns);
  wire.time_us = MAX (time_ns, 0) / 1000;
  if (wire.weight > 0)
    wick_stream_writer_add_sample (copy->writer, &wire);
}

static void
filter_samples (Copy *copy, guint64 stream, WickDecoder *body)
{
  const guint64 *own_period_ns = g_hash_table_lookup (copy->periods, &stream);
  guint64 period_ns = own_period_ns != NULL ? *own_period_ns : copy->period_ns;
  WickWireSample wire = { 0 };

  while (wick_decode_next_sample (body, &wire))
    {
      guint32 sample = find_in_profile (copy, stream, &wire, period_ns);

      if (sample == WICK_NONE)
        continue;
      wick_analysis_list_sample_parts (copy->analysis, sample, copy->parts);
      for (guint i = 0; i < copy->parts->len; i++)
        {
          const WickSample *part = &g_array_index (copy->parts, WickSample, i);

          if (!part->off_cpu)
            wick_stream_writer_add_sample (copy->writer, &wire);
          else
            write_part (copy, wire, part, MIN (period_ns, (guint64) WICK_MAX_NS),
                        &copy->unwritten_ns[copy->profile->sample_tip[sample]]);
        }
    }
}

static guint32
find_allocation (Copy *copy, guint64 stream, const WickWireHeapEvent *wire)
{
  const WickProfile *profile = copy->profile;
  Thread *thread = get_thread (copy, stream, wire->thread);
  gint64 time_ns = (gint64) (wire->time_ns - copy->origin_ns);
  guint32 first = thread->next_allocation;

  /* All older blocks have the same time, so the search goes on after the last of them. */
  if (first == 0 || profile->sample_time_ns[first - 1] != time_ns)
    first = wick_profile_find_sample (profile, time_ns);
  for (guint32 i = first; i < profile->n_samples && profile->sample_time_ns[i] == time_ns; i++)
    if (!copy->is_seen[i] && wick_profile_sample_is_allocation (profile, i)
        && profile->threads[wick_profile_get_sample (profile, i).thread].tid == thread->tid)
      {
        thread->next_allocation = i + 1;
        copy->is_seen[i] = TRUE;
        return i;
      }
  return WICK_NONE;
}

/* The blocks that are left no longer show when the peak was, or where the range ended. So a record
 * says which of them count in `peak` and `live`. All frees stay, since they hold only a time. */
static void
filter_heap_events (Copy *copy, guint64 stream, unsigned tag, WickDecoder *body)
{
  WickWireHeapEvent wire = { 0 };

  while (copy->live != NULL && wick_decode_next_heap_event (body, &wire))
    {
      guint32 sample = wire.is_free ? WICK_NONE : find_allocation (copy, stream, &wire);
      gboolean passes = sample != WICK_NONE && wick_analysis_passes_sample (copy->analysis, sample);
      WickWireKeptBlock kept = { .serial = wire.serial };
      guint8 bytes[2 * WICK_UINT_MAX_BYTES];

      if (passes && tag == WICK_TAG_OLDER_BLOCK)
        wick_stream_writer_add_older_block (copy->writer, &wire);
      else if (passes || wire.is_free)
        wick_stream_writer_add_heap_event (copy->writer, &wire);
      if (passes && wick_analysis_has_sample (copy->peak, sample))
        kept.measures |= WICK_BLOCK_IN_PEAK;
      if (passes && wick_analysis_has_sample (copy->live, sample))
        kept.measures |= WICK_BLOCK_IN_LIVE;
      if (kept.measures != 0)
        wick_chunk_writer_add (&copy->writer->chunks, WICK_TAG_KEPT_BLOCKS, bytes,
                               wick_encode_kept_block (bytes, &kept) - bytes);
    }
}

static gboolean
is_copied_unchanged (const Copy *copy, unsigned tag)
{
  return tag != WICK_TAG_SAMPLES && tag != WICK_TAG_STATUS && tag != WICK_TAG_HOLDS
         && tag != WICK_TAG_HEAP_EVENTS && tag != WICK_TAG_KEPT_BLOCKS
         && tag != WICK_TAG_OLDER_BLOCK && (tag != WICK_TAG_HEAP || copy->live != NULL);
}

/* Of a STATUS record only the flags about the clock are kept, because its amounts also cover the
 * samples that the filter removes. HOLDS are left out, because the filter may remove the samples of
 * the holders. */
static void
filter_chunk (Copy *copy, WickCursor *cursor)
{
  const WickChunk *chunk = &cursor->chunk;
  guint64 stream = chunk->id.stream;
  gpointer generation = intern_in_stream (&copy->generations, stream, chunk->id.generation);
  WickChunkWriter *chunks = &copy->writer->chunks;

  chunks->id = chunk->id;
  chunks->id.sequence = GPOINTER_TO_UINT (g_hash_table_lookup (copy->sequences, generation));
  while (wick_cursor_next_in_chunk (cursor))
    {
      WickDecoder body = cursor->body;
      unsigned tag = cursor->tag;
      WickProcessRecord process;
      WickThreadRecord thread;
      WickStatusRecord status;

      if (is_copied_unchanged (copy, tag) && body.end - body.at <= WICK_RECORD_MAX_BYTES)
        wick_chunk_writer_add (chunks, tag, body.at, body.end - body.at);
      if (tag == WICK_TAG_THREAD && wick_decode_thread (&body, &thread))
        get_thread (copy, stream, thread.serial)->tid = thread.tid;
      if (tag == WICK_TAG_PROCESS && wick_decode_process (&body, &process))
        g_hash_table_insert (copy->periods, g_memdup2 (&stream, sizeof stream),
                             g_memdup2 (&process.period_ns, sizeof process.period_ns));
      if (tag == WICK_TAG_STATUS && wick_decode_status (&body, &status))
        wick_stream_writer_add_status (copy->writer,
                                       &(WickStatusRecord){ .flags = status.flags & CLOCK_FLAGS });
      if (tag == WICK_TAG_SAMPLES)
        filter_samples (copy, stream, &body);
      /* Even an empty list marks the stream as filtered. */
      if (tag == WICK_TAG_HEAP && copy->live != NULL)
        wick_chunk_writer_add (chunks, WICK_TAG_KEPT_BLOCKS, body.at, 0);
      if (tag == WICK_TAG_HEAP_EVENTS || tag == WICK_TAG_OLDER_BLOCK)
        filter_heap_events (copy, stream, tag, &body);
    }
  wick_stream_writer_flush (copy->writer);
  g_hash_table_insert (copy->sequences, generation, GUINT_TO_POINTER (chunks->id.sequence));
}

static gboolean
is_left_out (const Copy *copy, const WickChunk *chunk)
{
  unsigned tag = wick_chunk_get_attachment_tag (chunk);

  return (tag == WICK_TAG_SOURCE && !copy->keeps_sources)
         || (tag == WICK_TAG_VIEW && !copy->keeps_view);
}

/* Returns whether any chunk came from a process. */
static gboolean
copy_chunks (Copy *copy, WickBytes file)
{
  g_autoptr (WickCursor) cursor = wick_cursor_new (file);
  const WickChunk *chunk = &cursor->chunk;
  gboolean has_process = FALSE;

  if (wick_cursor_read_header (cursor))
    wick_cursor_skip_summed (cursor);
  while (wick_cursor_next_chunk (cursor))
    {
      if (chunk->id.stream == 0 || is_left_out (copy, chunk))
        continue;
      has_process |=
          wick_decoder_has_more (&chunk->records) && *chunk->records.at == WICK_TAG_PROCESS;
      if (copy->writer != NULL)
        filter_chunk (copy, cursor);
      else
        g_string_append_c (g_string_append_len (copy->lines, chunk->line.data, chunk->line.size),
                           '\n');
    }
  return has_process;
}

static gboolean
refuse (GError **error, const char *path, const char *message)
{
  g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, "%s: %s %s", path, message,
               _ ("The pprof format can hold it."));
  return FALSE;
}

/* A recording that has grown is still the same one. */
static gboolean
is_same_recording (const WickProfile *a, const WickProfile *b)
{
  return a->origin_ns == b->origin_ns && a->has_times == b->has_times
         && (a->has_times || a->total.weight == b->total.weight);
}

/* Loads the file once more, to learn its symbols and where its times start. */
static GBytes *
read_source (Copy *copy, const WickExportSource *source, const char *path, GString *symbols,
             GCancellable *cancellable, GError **error)
{
  static const WickReader *const readers[] = { &wick_cpuprofile_reader, NULL };
  g_autofree char *name = g_utf8_make_valid (path, -1);
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (WickProfile) profile = NULL;
  WickLoadOptions options = source->options != NULL ? *source->options : (WickLoadOptions){ 0 };
  WickInput input = wick_input_make (name, &options, cancellable);
  gboolean is_cut;

  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
    {
      refuse (error, path, _ ("A cpuprofile can only be made from a file on disk."));
      return NULL;
    }
  bytes = wick_read_file (path, cancellable, error);
  if (bytes != NULL && wick_is_gzip (bytes))
    {
      g_autoptr (GBytes) packed = g_steal_pointer (&bytes);

      bytes = wick_gunzip (packed, &is_cut, cancellable, error);
    }
  if (bytes == NULL)
    return NULL;
  if (wick_is_converted (bytes) && (copy->writer != NULL || source->paths[1] != NULL))
    {
      refuse (error, path,
              _ ("A converted profile cannot be filtered or merged into a cpuprofile."));
      return NULL;
    }
  if (!wick_starts_like_cpuprofile (wick_span_of_bytes (bytes)))
    {
      refuse (error, path, _ ("A cpuprofile can only be made from a cpuprofile."));
      return NULL;
    }

  options.progress = NULL;
  options.new_symbols = symbols;
  input.mtime_ns = wick_read_mtime_ns (path);
  profile = wick_input_load (input, readers, g_bytes_ref (bytes), error);
  if (profile == NULL)
    {
      g_prefix_error (error, "%s: ", name);
      return NULL;
    }
  if (source->attachments != NULL && !is_same_recording (profile, copy->profile))
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
                   _ ("%s has been replaced by another recording since it was opened."), name);
      return NULL;
    }
  copy->origin_ns = profile->origin_ns;
  copy->period_ns = profile->period_ns;
  for (guint i = 0; i < copy->thread_rows->len; i++)
    g_array_index (copy->thread_rows, Thread, i).latest_wait = (WickLatestWait){ 0 };
  return g_steal_pointer (&bytes);
}

static gboolean
write_sealed (const Copy *copy, GOutputStream *stream, GCancellable *cancellable, GError **error)
{
  int unsealed = memfd_create ("unsealed", MFD_CLOEXEC);
  int sealed = memfd_create ("sealed", MFD_CLOEXEC);
  int result = unsealed >= 0 && sealed >= 0 ? 0 : -errno;
  g_autoptr (GMappedFile) file = NULL;

  if (result == 0)
    result = wick_file_begin (unsealed, MAX (1, (copy->profile->period_ns + 500) / 1000),
                              g_random_int ());
  if (result == 0)
    result = wick_write_all (unsealed, copy->lines->str, copy->lines->len);
  if (result == 0)
    result = wick_seal_into (unsealed, sealed);
  if (result == 0)
    file = g_mapped_file_new_from_fd (sealed, FALSE, error);
  else
    g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (-result), g_strerror (-result));
  close (unsealed);
  close (sealed);

  return file != NULL
         && g_output_stream_write_all (stream, g_mapped_file_get_contents (file),
                                       g_mapped_file_get_length (file), NULL, cancellable, error);
}

/* Copies a gperftools file as it is, but for the chunks that are left out, and adds `lines`. */
static gboolean
write_gperftools_file (const Copy *copy, WickBytes file, const GString *lines,
                       GOutputStream *stream, GCancellable *cancellable, GError **error)
{
  g_autoptr (WickCursor) cursor = wick_cursor_new (file);
  g_autoptr (GString) kept = g_string_new (NULL);
  const char *from = file.data;

  if (wick_cursor_read_header (cursor))
    wick_cursor_skip_summed (cursor);
  while (wick_cursor_next_chunk (cursor))
    if (is_left_out (copy, &cursor->chunk))
      {
        g_string_append_len (kept, from, cursor->chunk.line.data - from);
        from = cursor->rest.data;
      }
  g_string_append_len (kept, from, file.data + file.size - from);
  if (lines->len > 0 && kept->str[kept->len - 1] != '\n')
    g_string_append_c (kept, '\n');
  g_string_append_len (kept, lines->str, lines->len);
  return g_output_stream_write_all (stream, kept->str, kept->len, NULL, cancellable, error);
}

static gboolean
copy_files (Copy *copy, const WickExportSource *source, GOutputStream *stream,
            GCancellable *cancellable, GError **error)
{
  for (const char *const *path = source->paths; *path != NULL; path++)
    {
      g_autoptr (GString) added = g_string_new (NULL);
      g_autoptr (GBytes) bytes = read_source (copy, source, *path, added, cancellable, error);
      WickBytes content;

      if (bytes == NULL)
        return FALSE;
      content = wick_span_of_bytes (bytes);
      if (source->attachments != NULL && path[1] == NULL)
        g_string_append_len (added, source->attachments->str, source->attachments->len);
      if (copy_chunks (copy, content))
        g_string_append_len (copy->lines, added->str, added->len);
      else if (copy->writer != NULL || source->paths[1] != NULL)
        return refuse (error, *path,
                       _ ("A gperftools file cannot be filtered or merged into a cpuprofile."));
      else
        return write_gperftools_file (copy, content, added, stream, cancellable, error);
    }
  return write_sealed (copy, stream, cancellable, error);
}

static gboolean
reshapes_stacks (const WickFilter *filter)
{
  for (guint i = 0; i < filter->transforms->len; i++)
    {
      const WickTransform *transform = &g_array_index (filter->transforms, WickTransform, i);

      if (transform->regex == NULL && transform->kind != WICK_TRANSFORM_DROP_FUNCTION)
        return TRUE;
    }
  return filter->only_my_code;
}

static WickAnalysis *
view_heap_measure (WickAnalysis *analysis, const char *name)
{
  guint32 measure = wick_profile_find_measure (wick_analysis_get_profile (analysis), name);

  return measure != WICK_NONE ? wick_analysis_with_measure (analysis, measure) : NULL;
}

gboolean
wick_cpuprofile_keeps_sources (const WickExportSource *source)
{
  return source->attachments == NULL
         && wick_filter_is_empty (wick_analysis_get_filter (source->analysis));
}

gboolean
wick_write_cpuprofile (const WickExportSource *source, GOutputStream *stream,
                       GCancellable *cancellable, GError **error)
{
  /* The file keeps every measure, and only the default one has all samples. */
  g_autoptr (WickAnalysis) analysis = wick_analysis_with_measure (
      source->analysis, wick_analysis_get_profile (source->analysis)->default_measure);
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  const WickFilter *filter = wick_analysis_get_filter (source->analysis);
  g_autoptr (GString) lines = g_string_new (NULL);
  g_autofree WickStreamWriter *writer = NULL;
  g_autoptr (GHashTable) sequences = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) thread_rows = g_array_new (FALSE, TRUE, sizeof (Thread));
  g_autoptr (GHashTable) periods =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, g_free);
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (WickSample));
  g_autofree gint64 *unwritten_ns = wick_column_new0 (gint64, profile->n_tips);
  g_autofree guint8 *is_seen = wick_column_new0 (guint8, profile->n_samples);
  g_autoptr (WickAnalysis) peak = view_heap_measure (analysis, WICK_MEASURE_PEAK);
  g_autoptr (WickAnalysis) live = view_heap_measure (analysis, WICK_MEASURE_LIVE);
  Copy copy = {
    .peak = peak,
    .live = peak != NULL ? live : NULL,
    .analysis = analysis,
    .profile = profile,
    .lines = lines,
    .keeps_sources = wick_cpuprofile_keeps_sources (source),
    .keeps_view = wick_cpuprofile_keeps_sources (source) && source->paths[1] == NULL,
    .sequences = sequences,
    .thread_rows = thread_rows,
    .periods = periods,
    .generations = WICK_INTERNER_INIT (2),
    .threads = WICK_INTERNER_INIT (2),
    .is_seen = is_seen,
    .unwritten_ns = unwritten_ns,
    .parts = parts,
  };
  gboolean is_written;

  if (reshapes_stacks (filter))
    return refuse (error, source->paths[0],
                   _ ("A cpuprofile holds stacks as they were recorded, not transformed."));
  if (!wick_filter_is_empty (filter))
    {
      copy.writer = writer = g_new (WickStreamWriter, 1);
      wick_stream_writer_init (writer, 0, wick_append_line, lines);
    }
  is_written = copy_files (&copy, source, stream, cancellable, error);
  wick_interner_clear (&copy.generations);
  wick_interner_clear (&copy.threads);
  return is_written;
}

gboolean
wick_is_cpuprofile_output (GBytes *content, const WickExportSource *source)
{
  return g_bytes_get_size (content) >= CPUPROFILE_HEADER_BYTES
         && wick_starts_like_cpuprofile (wick_span_of_bytes (content));
}
