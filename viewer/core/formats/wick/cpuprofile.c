#include "core/formats/wick/cpuprofile.h"

#include "core/formats/wick/attachment-records.h"
#include "core/formats/wick/handler-frames.h"
#include "core/formats/wick/recording.h"
#include "core/formats/wick/tables-reader.h"
#include "core/util/columns.h"
#include "core/util/parallel.h"

#include <glib/gi18n.h>

#define JAVA_VERSION 1
#define MAX_PERIOD_US G_GUINT64_CONSTANT (3600000000)
#define RECORDS_PER_PROGRESS 4096
#define BATCH_LINES 16

typedef struct
{
  WickFileRecord file;
  gboolean has_file_record;
  guint64 n_chunks;
  guint64 n_damaged;
  gsize first_damage; /* a byte offset */
  gboolean is_cut;
} ChunkCounts;

/* Consecutive lines, each with a cursor that has decoded it. */
typedef struct
{
  WickBytes rest; /* the text after these lines */
  guint n_lines;
  WickCursor lines[BATCH_LINES];
} Batch;

typedef struct
{
  WickBytes file;
  WickRecording *recording;
  WickAttachmentReader *attachments;
  ChunkCounts *counts;
  Batch *batch;
  gboolean gap_is_expected; /* after a damaged line, which is counted already */
} ChunkReader;

static gboolean
recognize (WickBytes bytes)
{
  return wick_starts_like_cpuprofile (bytes);
}

static gboolean
read_header (WickCursor *cursor, GError **error)
{
  if (!wick_cursor_read_header (cursor))
    g_set_error_literal (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                         _ ("The file is cut off inside its header."));
  else if (cursor->header.version == JAVA_VERSION)
    g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FOREIGN,
                         _ ("This is the Java dialect of a cpuprofile, which Wick does not read. "
                            "Convert it with “pprof -proto”."));
  else if (cursor->header.version != 0 || cursor->header.period_us - 1 >= MAX_PERIOD_US)
    g_set_error_literal (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                         _ ("The header is damaged: its version or period is impossible."));
  else
    return TRUE;
  return FALSE;
}

static void
decode_batch (gpointer data)
{
  Batch *batch = data;

  for (batch->n_lines = 0; batch->n_lines < BATCH_LINES; batch->n_lines++)
    {
      WickCursor *cursor = &batch->lines[batch->n_lines];

      wick_cursor_init (cursor, batch->rest);
      if (!wick_cursor_next_line (cursor))
        break;
      batch->rest = cursor->rest;
    }
}

static void
read_line (ChunkReader *reader, WickCursor *cursor)
{
  const WickChunk *chunk = &cursor->chunk;
  WickLineKind kind = cursor->line_kind;
  ChunkCounts *counts = reader->counts;
  gsize offset = chunk->line.data - reader->file.data;
  WickChunkResult result = kind == WICK_LINE_DAMAGED ? WICK_CHUNK_DAMAGED : WICK_CHUNK_READ;

  if (kind == WICK_LINE_CHUNK && chunk->id.stream == 0)
    {
      if (!counts->has_file_record && counts->n_chunks == 0)
        counts->has_file_record = wick_cursor_read_file_record (cursor, &counts->file);
    }
  else if (kind == WICK_LINE_CHUNK)
    {
      if (wick_chunk_get_attachment_tag (chunk) == 0)
        result = wick_recording_add_chunk (reader->recording, cursor);
      else if (!wick_attachment_reader_add_chunk (reader->attachments, cursor))
        result = WICK_CHUNK_DAMAGED;
      counts->n_chunks++;
    }

  counts->is_cut = kind == WICK_LINE_CUT
                   || (kind == WICK_LINE_OTHER && offset + chunk->line.size == reader->file.size);
  if (result == WICK_CHUNK_DAMAGED || (result == WICK_CHUNK_AFTER_GAP && !reader->gap_is_expected))
    {
      if (counts->n_damaged++ == 0)
        counts->first_damage = offset;
      reader->gap_is_expected = kind == WICK_LINE_DAMAGED;
    }
}

static void
read_batch (gpointer data)
{
  ChunkReader *reader = data;

  for (guint i = 0; i < reader->batch->n_lines; i++)
    read_line (reader, &reader->batch->lines[i]);
}

/* While one batch of lines is read, another thread decodes the next and verifies its checksums. */
static gboolean
read_chunks (WickInput *input, WickBytes text, WickRecording *recording,
             WickAttachmentReader *attachments, ChunkCounts *counts, GError **error)
{
  g_autofree Batch *batches = wick_column_new (Batch, 2);
  ChunkReader reader = { input->bytes, recording, attachments, counts, batches, FALSE };

  batches->rest = text;
  for (decode_batch (batches); reader.batch->n_lines > 0;)
    {
      Batch *next = &batches[reader.batch == batches];
      gsize offset = reader.batch->rest.data - input->bytes.data;

      next->rest = reader.batch->rest;
      /* The size of this batch serves as an estimate of the work in the next. */
      wick_run_both (next->rest.data - reader.batch->lines[0].chunk.line.data, read_batch, &reader,
                     decode_batch, next);
      reader.batch = next;
      if (!wick_recording_is_empty (recording)
          && !wick_input_advance (input, NULL, WICK_CHUNKS_PROGRESS * offset / input->bytes.size,
                                  error))
        return FALSE;
    }
  return TRUE;
}

static void
add_cut_notice (WickInput *input)
{
  wick_profile_builder_add_notice (
      input->builder, WICK_NOTICE_CUT_OFF, WICK_NONE,
      _ ("%s: The file is cut off at byte %zu; whatever is whole before that is shown."),
      input->name, input->bytes.size);
}

static void
add_damage_notice (WickInput *input, gsize offset)
{
  wick_profile_builder_add_notice (
      input->builder, WICK_NOTICE_DAMAGED, WICK_NONE,
      _ ("%s: The file is damaged, first at byte %zu; whatever is whole in it is shown."),
      input->name, offset);
}

static void
add_notices (WickInput *input, const WickSummedPart *summed, const ChunkCounts *counts,
             gboolean is_from_wick)
{
  gboolean lacks_chunks = counts->n_chunks + counts->n_damaged < counts->file.n_chunks;

  if (summed->is_damaged)
    add_damage_notice (input, (gsize) summed->end_offset);
  else if (counts->n_damaged > 0)
    add_damage_notice (input, counts->first_damage);
  if (summed->is_cut || counts->is_cut || (lacks_chunks && counts->n_damaged == 0))
    add_cut_notice (input);
  if (is_from_wick && !counts->file.sealed && (counts->has_file_record || counts->n_damaged == 0))
    wick_profile_builder_add_notice (
        input->builder, WICK_NOTICE_UNSEALED, WICK_NONE,
        _ ("%s: The recording is unfinished: it still runs, or its program was killed."),
        input->name);
}

static void
add_summed_record (WickInput *input, const WickCursor *cursor, guint32 stack)
{
  guint64 count = cursor->summed.count;
  WickSample sample = {
    .stack = stack,
    .thread = wick_profile_builder_get_default_thread (input->builder),
    .amount.n_taken = count,
  };

  if (!g_uint64_checked_mul (&sample.amount.weight, count, cursor->header.period_us * 1000))
    sample.amount.weight = G_MAXUINT64;
  wick_profile_builder_add_sample (input->builder, &sample);
}

static void
go_to_first_summed_record (WickCursor *cursor, WickBytes file)
{
  wick_cursor_init (cursor, file);
  wick_cursor_read_header (cursor);
}

/* The cursor starts at the text. One pass over the records collects their addresses, so that they
 * can be named all at once, and a second pass adds the samples. */
static gboolean
read_summed_records (WickInput *input, WickCursor *cursor, gsize n_records, gboolean is_from_wick,
                     WickAddresses *addresses, GError **error)
{
  g_autoptr (WickMemoryMap) map = wick_memory_map_new (cursor->rest, addresses);
  const WickChains *chains;
  WickHandlerFrames handler = { 0 };

  wick_profile_builder_set_clock (input->builder, WICK_CLOCK_CPU, cursor->header.period_us * 1000);
  go_to_first_summed_record (cursor, input->bytes);
  while (wick_cursor_next_summed (cursor))
    for (gsize level = 0; level < cursor->summed.depth; level++)
      wick_summed_record_get_address (cursor, map, level);
  go_to_first_summed_record (cursor, input->bytes);
  if (!is_from_wick)
    handler = wick_handler_frames_find_candidates (cursor, map);
  if (!wick_addresses_resolve (addresses, 0.2, 0.6, error))
    return FALSE;

  chains = wick_addresses_get_chains (addresses);
  wick_handler_frames_confirm (&handler, chains);
  for (gsize n_read = 1; wick_cursor_next_summed (cursor); n_read++)
    {
      if (n_read % RECORDS_PER_PROGRESS == 0
          && !wick_input_advance (input, NULL, 0.6 + 0.4 * n_read / n_records, error))
        return FALSE;
      add_summed_record (
          input, cursor,
          wick_summed_record_add_stack (cursor, is_from_wick ? NULL : &handler, map, chains));
    }
  return TRUE;
}

static gboolean
check_anything_whole (const WickInput *input, const WickSummedPart *summed,
                      const ChunkCounts *counts, GError **error)
{
  if (summed->n_records > 0)
    return TRUE;
  if (summed->is_damaged || counts->n_damaged > 0)
    g_set_error (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                 _ ("The file is damaged at byte %zu, and no sample in it is whole."),
                 summed->is_damaged ? (gsize) summed->end_offset : counts->first_damage);
  else if (summed->is_cut || counts->is_cut)
    g_set_error (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                 _ ("The file is cut off at byte %zu, before its first sample."),
                 input->bytes.size);
  else
    return TRUE;
  return FALSE;
}

static gboolean
read_cpuprofile (WickInput *input, GError **error)
{
  g_autoptr (WickCursor) cursor = wick_cursor_new (input->bytes);
  g_autoptr (WickAddresses) addresses = NULL;
  g_autoptr (WickRecording) recording = NULL;
  g_autoptr (WickAttachmentReader) attachments = wick_attachment_reader_new (input->builder);
  ChunkCounts counts = { 0 };
  GBytes *tables;
  gboolean has_processes;
  WickSummedPart summed;

  if (!read_header (cursor, error))
    return FALSE;
  summed = wick_cursor_skip_summed (cursor);

  addresses = wick_addresses_new (input);
  recording = wick_recording_new (input, addresses, cursor->header.period_us * 1000);
  if (!read_chunks (input, cursor->rest, recording, attachments, &counts, error))
    return FALSE;
  has_processes = !wick_recording_is_empty (recording);
  add_notices (input, &summed, &counts, has_processes || counts.has_file_record);

  if (!has_processes && wick_attachment_reader_get_tables (attachments, &tables))
    return wick_read_tables (input, tables, error);
  wick_profile_builder_mark_as_cpuprofile (input->builder);
  if (has_processes)
    return wick_recording_finish (recording, error);
  return check_anything_whole (input, &summed, &counts, error)
         && read_summed_records (input, cursor, summed.n_records, counts.has_file_record, addresses,
                                 error);
}

const WickReader wick_cpuprofile_reader = { recognize, read_cpuprofile };
