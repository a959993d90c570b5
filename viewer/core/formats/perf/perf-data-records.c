#include "core/formats/perf/perf-data-records.h"

#include <zstd.h>

#define MAX_RECORD_BYTES 65536
#define BUFFER_BYTES (4 * MAX_RECORD_BYTES)

enum
{
  RECORD_TRACEPOINT_FORMATS = 66, /* this one and the next are followed by data of their own */
  RECORD_HARDWARE_TRACE = 71,
  RECORD_PACKED = 81,
  RECORD_PACKED_WITH_SIZE = 83,
};

WickPerfDataRecords
wick_perf_data_records_of (const WickPerfDataHeader *header)
{
  return (WickPerfDataRecords){ .rest = header->records, .aligned = g_malloc (MAX_RECORD_BYTES) };
}

void
wick_perf_data_records_clear (WickPerfDataRecords *self)
{
  ZSTD_freeDCtx (self->zstd);
  g_free (self->buffer);
  g_free (self->aligned);
}

/* Returns FALSE, and leaves `bytes` as they are, unless they start with a whole record. */
static gboolean
take_record (WickPerfDataRecords *self, WickBytes *bytes, WickPerfDataRecord *record)
{
  WickPerfCursor cursor = { *bytes, FALSE };
  guint16 size;

  record->type = wick_perf_take_u32 (&cursor);
  record->misc = wick_perf_take_u16 (&cursor);
  size = wick_perf_take_u16 (&cursor);
  if (cursor.has_failed)
    return FALSE;
  self->is_damaged = record->type == 0 || size < sizeof (struct perf_event_header)
                     || (record->type < WICK_PERF_FIRST_OWN_RECORD && size % sizeof (guint64) != 0);
  record->body = wick_perf_take (&cursor, size - sizeof (struct perf_event_header), 1);
  if (self->is_damaged || cursor.has_failed)
    return FALSE;
  *bytes = cursor.rest;
  if ((guintptr) record->body.data % sizeof (guint64) != 0)
    {
      record->body.data = memcpy (self->aligned, record->body.data, record->body.size);
      self->is_borrowed = FALSE;
    }
  return TRUE;
}

/* Returns FALSE once zstd needs another piece of its stream. */
static gboolean
unpack_more (WickPerfDataRecords *self)
{
  ZSTD_inBuffer from = { self->packed.data, self->packed.size, 0 };
  ZSTD_outBuffer to = { self->buffer, BUFFER_BYTES, self->unpacked.size };
  gsize size_before = self->unpacked.size;

  if (self->zstd == NULL || self->is_damaged)
    return FALSE;
  self->unpacked.data = memmove (self->buffer, self->unpacked.data, self->unpacked.size);
  /* zstd gives an error if it is called too often with nothing to do. */
  if (from.size == 0 && !self->may_have_output)
    return FALSE;
  self->is_damaged = ZSTD_isError (ZSTD_decompressStream (self->zstd, &to, &from));
  self->may_have_output = to.pos == to.size;
  self->packed = (WickBytes){ self->packed.data + from.pos, from.size - from.pos };
  self->unpacked.size = to.pos;
  return !self->is_damaged && (to.pos > size_before || from.pos > 0);
}

/* `end` is where the record ends in the file. */
static void
begin_piece (WickPerfDataRecords *self, const WickPerfDataRecord *record, const char *end)
{
  WickPerfCursor cursor = { { end - record->body.size, record->body.size }, FALSE };

  if (self->zstd == NULL)
    {
      self->zstd = ZSTD_createDCtx ();
      self->unpacked.data = self->buffer = g_malloc (BUFFER_BYTES);
    }
  self->packed = record->type == RECORD_PACKED
                     ? cursor.rest
                     : wick_perf_take (&cursor, wick_perf_take_u64 (&cursor), 1);
  self->is_damaged = cursor.has_failed || self->zstd == NULL;
}

static void
skip_data_after (WickPerfDataRecords *self, const WickPerfDataRecord *record)
{
  WickPerfCursor body = { record->body, FALSE }, file = { self->rest, FALSE };
  gboolean is_trace = record->type == RECORD_HARDWARE_TRACE;

  wick_perf_take (&file, is_trace ? wick_perf_take_u64 (&body) : wick_perf_take_u32 (&body), 1);
  self->has_trace |= is_trace;
  self->is_cut = file.has_failed;
  self->rest = file.rest;
}

gboolean
wick_perf_data_records_next (WickPerfDataRecords *self, WickPerfDataRecord *record)
{
  while (!self->is_damaged && !self->is_cut)
    {
      self->is_borrowed = FALSE;
      if (take_record (self, &self->unpacked, record))
        return TRUE;
      if (unpack_more (self) || self->is_damaged)
        continue;

      self->is_borrowed = TRUE;
      if (!take_record (self, &self->rest, record))
        {
          self->is_cut = !self->is_damaged && self->rest.size + self->unpacked.size > 0;
          return FALSE;
        }
      if (record->type == RECORD_PACKED || record->type == RECORD_PACKED_WITH_SIZE)
        begin_piece (self, record, self->rest.data);
      else if (record->type == RECORD_TRACEPOINT_FORMATS || record->type == RECORD_HARDWARE_TRACE)
        skip_data_after (self, record);
      else
        return TRUE;
    }
  return FALSE;
}
