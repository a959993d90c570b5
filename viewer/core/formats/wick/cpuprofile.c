#include "core/formats/wick/cpuprofile.h"

#include "core/formats/wick/memory-map.h"
#include "core/formats/wick/recording.h"
#include "core/util/columns.h"
#include "core/util/parallel.h"
#include "format/file.h"

#include <glib/gi18n.h>

#define JAVA_VERSION 1
#define MAX_PERIOD_US G_GUINT64_CONSTANT (3600000000)
/* Far more than any recorder writes. A record that claims more is damaged, not cut off. */
#define MAX_DEPTH 1000000
#define MAX_COUNT (G_GUINT64_CONSTANT (1) << 40)
#define RECORDS_PER_PROGRESS 4096
#define BATCH_LINES 16

typedef struct
{
  WickBytes bytes;
  guint slot_size;
  gboolean is_big_endian;
  gsize n_slots;

  guint64 period_ns;
  gsize records_end; /* the slot after the last whole record */
  gsize n_records;
  gboolean is_cut, is_damaged; /* at `records_end` */
  WickBytes text;
} Layout;

typedef struct
{
  WickFileRecord file;
  gboolean has_file_record;
  guint64 n_chunks;
  guint64 n_damaged;
  gsize first_damage; /* a byte offset */
  gboolean is_cut;
} ChunkCounts;

typedef struct
{
  WickBytes rest; /* the text after its lines */
  guint n_lines;
  WickLineKind kinds[BATCH_LINES];
  WickChunk chunks[BATCH_LINES];
} Batch;

typedef struct
{
  WickBytes file;
  WickRecording *recording;
  ChunkCounts *counts;
  Batch *batch;
  gboolean gap_is_counted;
} ChunkReader;

static inline guint64
get_slot (const Layout *layout, gsize index)
{
  const char *at = layout->bytes.data + index * layout->slot_size;
  guint64 wide;
  guint32 narrow;

  if (layout->slot_size == sizeof wide)
    {
      memcpy (&wide, at, sizeof wide);
      return layout->is_big_endian ? GUINT64_FROM_BE (wide) : GUINT64_FROM_LE (wide);
    }
  memcpy (&narrow, at, sizeof narrow);
  return layout->is_big_endian ? GUINT32_FROM_BE (narrow) : GUINT32_FROM_LE (narrow);
}

/* The header starts with the slots 0 and 3, which tells their size and byte order. */
static gboolean
find_slots (WickBytes bytes, Layout *layout)
{
  for (guint i = 0; i < 4; i++)
    {
      guint slot_size = i < 2 ? 8 : 4;

      *layout = (Layout){ bytes, slot_size, i % 2, .n_slots = bytes.size / slot_size };
      if (layout->n_slots >= 2 && get_slot (layout, 0) == 0 && get_slot (layout, 1) == 3)
        return TRUE;
    }
  return FALSE;
}

static gboolean
recognize (WickBytes bytes)
{
  static const char start[16] = { [8] = 3 };
  Layout layout;

  return find_slots (bytes, &layout) || memcmp (bytes.data, start, MIN (bytes.size, 16)) == 0;
}

static gboolean
read_header (WickBytes bytes, Layout *layout, GError **error)
{
  if (!find_slots (bytes, layout) || layout->n_slots < WICK_HEADER_SLOTS)
    g_set_error_literal (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                         _ ("The file is cut off inside its header."));
  else if (get_slot (layout, 2) == JAVA_VERSION)
    g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FOREIGN,
                         _ ("This is the Java dialect of a cpuprofile, which Wick does not read. "
                            "Convert it with “pprof -proto”."));
  else if (get_slot (layout, 2) != 0 || get_slot (layout, 3) - 1 >= MAX_PERIOD_US)
    g_set_error_literal (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                         _ ("The header is damaged: its version or period is impossible."));
  else
    layout->period_ns = get_slot (layout, 3) * 1000;
  return layout->period_ns != 0;
}

static gboolean
is_trailer (const Layout *layout, gsize at)
{
  return layout->n_slots - at >= WICK_TRAILER_SLOTS && get_slot (layout, at) == 0
         && get_slot (layout, at + 1) == 1 && get_slot (layout, at + 2) == 0;
}

static void
find_records_and_text (Layout *layout)
{
  gsize at = WICK_HEADER_SLOTS, text_offset = layout->bytes.size;
  const char *chunk;

  for (; layout->n_slots - at >= 2; at += 2 + get_slot (layout, at + 1), layout->n_records++)
    {
      guint64 count = get_slot (layout, at), depth = get_slot (layout, at + 1);

      /* Each record's place depends on the one before, so the processor does not read ahead. */
      for (gsize ahead = 0; ahead < 6; ahead++)
        __builtin_prefetch (layout->bytes.data + at * layout->slot_size + 2048 + 64 * ahead);
      layout->is_damaged = count > MAX_COUNT || depth - 1 >= MAX_DEPTH;
      if (layout->is_damaged || depth > layout->n_slots - at - 2 || count == 0)
        break;
    }
  layout->records_end = at;

  /* After damage, the text can still be found by the trailer or by a chunk. */
  while (at < layout->n_slots && !is_trailer (layout, at))
    at++;
  if (at < layout->n_slots)
    text_offset = (at + WICK_TRAILER_SLOTS) * layout->slot_size;
  else if ((chunk = memmem (layout->bytes.data, layout->bytes.size, WICK_CHUNK_PREFIX,
                            strlen (WICK_CHUNK_PREFIX)))
           != NULL)
    text_offset = chunk - layout->bytes.data;

  if (at == layout->n_slots && text_offset == layout->bytes.size)
    layout->is_cut = !layout->is_damaged;
  else
    layout->is_damaged = at != layout->records_end;
  layout->text = (WickBytes){ layout->bytes.data + text_offset, layout->bytes.size - text_offset };
}

static gboolean
read_file_record (WickChunk *chunk, WickFileRecord *record)
{
  WickDecoder body;
  unsigned tag;

  return wick_chunk_next_record (chunk, &tag, &body) && tag == WICK_TAG_FILE
         && wick_decode_file (&body, record);
}

static void
decode_batch (gpointer data)
{
  Batch *batch = data;

  for (batch->n_lines = 0; batch->n_lines < BATCH_LINES && batch->rest.size > 0; batch->n_lines++)
    batch->kinds[batch->n_lines] = wick_chunk_read (&batch->rest, &batch->chunks[batch->n_lines]);
}

static void
read_line (ChunkReader *reader, WickLineKind kind, WickChunk *chunk)
{
  ChunkCounts *counts = reader->counts;
  gsize offset = chunk->line.data - reader->file.data;
  WickChunkResult result = kind == WICK_LINE_DAMAGED ? WICK_CHUNK_DAMAGED : WICK_CHUNK_READ;

  if (kind == WICK_LINE_CHUNK && chunk->id.stream == 0)
    {
      if (!counts->has_file_record && counts->n_chunks == 0)
        counts->has_file_record = read_file_record (chunk, &counts->file);
    }
  else if (kind == WICK_LINE_CHUNK)
    {
      result = wick_recording_add_chunk (reader->recording, chunk);
      counts->n_chunks++;
    }

  counts->is_cut = kind == WICK_LINE_CUT
                   || (kind == WICK_LINE_OTHER && offset + chunk->line.size == reader->file.size);
  if (result == WICK_CHUNK_DAMAGED || (result == WICK_CHUNK_AFTER_GAP && !reader->gap_is_counted))
    {
      if (counts->n_damaged++ == 0)
        counts->first_damage = offset;
      reader->gap_is_counted = kind == WICK_LINE_DAMAGED;
    }
}

static void
read_batch (gpointer data)
{
  ChunkReader *reader = data;

  for (guint i = 0; i < reader->batch->n_lines; i++)
    read_line (reader, reader->batch->kinds[i], &reader->batch->chunks[i]);
}

/* While one batch of lines is read, another thread takes the base64 off the next and checks it. */
static gboolean
read_chunks (WickInput *input, WickBytes text, WickRecording *recording, ChunkCounts *counts,
             GError **error)
{
  g_autofree Batch *batches = wick_column_new (Batch, 2);
  ChunkReader reader = { input->bytes, recording, counts, batches, FALSE };

  batches->rest = text;
  for (decode_batch (batches); reader.batch->n_lines > 0;)
    {
      Batch *next = &batches[reader.batch == batches];
      gsize offset = reader.batch->rest.data - input->bytes.data;

      next->rest = reader.batch->rest;
      /* The next batch is likely as long as this one. */
      wick_run_both (next->rest.data - reader.batch->chunks[0].line.data, read_batch, &reader,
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
notice_cut (WickInput *input)
{
  wick_profile_builder_add_notice (
      input->builder, WICK_NOTICE_CUT_OFF, WICK_NONE,
      _ ("%s: The file is cut off at byte %zu; whatever is whole before that is shown."),
      input->name, input->bytes.size);
}

static void
notice_damage (WickInput *input, gsize offset)
{
  wick_profile_builder_add_notice (
      input->builder, WICK_NOTICE_DAMAGED, WICK_NONE,
      _ ("%s: The file is damaged, first at byte %zu; whatever is whole in it is shown."),
      input->name, offset);
}

static void
add_notices (WickInput *input, const Layout *layout, const ChunkCounts *counts, gboolean is_ours)
{
  gboolean lacks_chunks = counts->n_chunks + counts->n_damaged < counts->file.n_chunks;

  if (layout->is_damaged)
    notice_damage (input, layout->records_end * layout->slot_size);
  else if (counts->n_damaged > 0)
    notice_damage (input, counts->first_damage);
  if (layout->is_cut || counts->is_cut || (lacks_chunks && counts->n_damaged == 0))
    notice_cut (input);
  if (is_ours && !counts->file.sealed && (counts->has_file_record || counts->n_damaged == 0))
    wick_profile_builder_add_notice (
        input->builder, WICK_NOTICE_UNSEALED, WICK_NONE,
        _ ("%s: The recording is unfinished: it still runs, or its program was killed."),
        input->name);
}

/* Callers are recorded by their return address, which lies after the call. */
static guint32
get_address (const Layout *layout, WickMemoryMap *map, gsize record, gsize level)
{
  return wick_memory_map_add_address (map, get_slot (layout, record + 2 + level) - (level > 0));
}

static void
add_record (WickInput *input, const Layout *layout, WickAddresses *addresses, WickMemoryMap *map,
            gsize record)
{
  guint64 count = get_slot (layout, record);
  WickSample sample = {
    .stack = WICK_NONE,
    .thread = wick_profile_builder_get_default_thread (input->builder),
    .amount.n_taken = count,
  };

  if (!g_uint64_checked_mul (&sample.amount.weight, count, layout->period_ns))
    sample.amount.weight = G_MAXUINT64;
  for (gsize level = get_slot (layout, record + 1); level-- > 0;)
    sample.stack = wick_chains_push (wick_addresses_get_chains (addresses), sample.stack,
                                     get_address (layout, map, record, level), 0);
  wick_profile_builder_add_sample (input->builder, &sample);
}

static gboolean
read_records (WickInput *input, const Layout *layout, WickAddresses *addresses, GError **error)
{
  g_autoptr (WickMemoryMap) map = wick_memory_map_new (layout->text, addresses);
  gsize end = layout->records_end, n_added = 0;

  wick_profile_builder_set_clock (input->builder, WICK_CLOCK_CPU, layout->period_ns);
  for (gsize at = WICK_HEADER_SLOTS; at < end; at += 2 + get_slot (layout, at + 1))
    for (gsize level = 0, depth = get_slot (layout, at + 1); level < depth; level++)
      get_address (layout, map, at, level);
  if (!wick_addresses_resolve (addresses, 0.2, 0.6, error))
    return FALSE;

  for (gsize at = WICK_HEADER_SLOTS; at < end; at += 2 + get_slot (layout, at + 1))
    {
      if (++n_added % RECORDS_PER_PROGRESS == 0
          && !wick_input_advance (input, NULL, 0.6 + 0.4 * at / end, error))
        return FALSE;
      add_record (input, layout, addresses, map, at);
    }
  return TRUE;
}

static gboolean
check_anything_whole (const Layout *layout, const ChunkCounts *counts, GError **error)
{
  if (layout->n_records > 0)
    return TRUE;
  if (layout->is_damaged || counts->n_damaged > 0)
    g_set_error (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                 _ ("The file is damaged at byte %zu, and no sample in it is whole."),
                 layout->is_damaged ? layout->records_end * layout->slot_size
                                    : counts->first_damage);
  else if (layout->is_cut || counts->is_cut)
    g_set_error (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                 _ ("The file is cut off at byte %zu, before its first sample."),
                 layout->bytes.size);
  else
    return TRUE;
  return FALSE;
}

static gboolean
read_cpuprofile (WickInput *input, GError **error)
{
  g_autoptr (WickAddresses) addresses = NULL;
  g_autoptr (WickRecording) recording = NULL;
  ChunkCounts counts = { 0 };
  gboolean has_processes;
  Layout layout;

  if (!read_header (input->bytes, &layout, error))
    return FALSE;
  find_records_and_text (&layout);

  addresses = wick_addresses_new (input);
  recording = wick_recording_new (input, addresses, layout.period_ns);
  if (!read_chunks (input, layout.text, recording, &counts, error))
    return FALSE;
  has_processes = !wick_recording_is_empty (recording);
  add_notices (input, &layout, &counts, has_processes || counts.has_file_record);

  if (has_processes)
    return wick_recording_finish (recording, error);
  return check_anything_whole (&layout, &counts, error)
         && read_records (input, &layout, addresses, error);
}

const WickReader wick_cpuprofile_reader = { recognize, read_cpuprofile };
