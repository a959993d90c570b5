#include "format/python-records.h"

#define MAX_FIELDS 4

static void
write_fields (WickChunkWriter *writer, WickTag tag, const uint32_t *fields, size_t n_fields)
{
  uint8_t body[MAX_FIELDS * WICK_UINT_MAX_BYTES], *at = body;

  for (size_t i = 0; i < n_fields; i++)
    at = wick_encode_uint (at, fields[i]);
  wick_chunk_writer_add (writer, tag, body, at - body);
}

void
wick_write_python_frame (WickChunkWriter *writer, const WickPythonFrameRecord *record)
{
  write_fields (writer, WICK_TAG_PYTHON_FRAME,
                (uint32_t[]){ record->frame, record->file, record->first_line, record->line }, 4);
}

void
wick_write_no_python (WickChunkWriter *writer, const WickNoPythonRecord *record)
{
  write_fields (writer, WICK_TAG_NO_PYTHON,
                (uint32_t[]){ record->reason, record->major, record->minor }, 3);
}

bool
wick_decode_python_frame (WickDecoder *body, WickPythonFrameRecord *record)
{
  record->frame = wick_decode_uint32 (body);
  record->file = wick_decode_uint32 (body);
  record->first_line = wick_decode_uint32 (body);
  record->line = wick_decode_uint32 (body);
  return !body->failed;
}

bool
wick_decode_no_python (WickDecoder *body, WickNoPythonRecord *record)
{
  record->reason = wick_decode_uint32 (body);
  record->major = wick_decode_uint32 (body);
  record->minor = wick_decode_uint32 (body);
  return !body->failed;
}
