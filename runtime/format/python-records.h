/* The records about Python. docs/file-format.md gives their meaning. */
#pragma once

#include "format/chunk.h"
#include "format/records.h"

/* Makes a Python frame of a label frame that has not been defined yet. */
typedef struct
{
  uint32_t frame;
  uint32_t file; /* a string id */
  uint32_t first_line;
  uint32_t line; /* or 0 */
} WickPythonFrameRecord;

typedef enum
{
  WICK_NO_PYTHON_UNKNOWN_VERSION = 1,
  WICK_NO_PYTHON_UNKNOWN_BUILD, /* such as one without the GIL */
  WICK_NO_PYTHON_UNREADABLE,
  WICK_NO_PYTHON_UNTRACED, /* it is recorded from outside, and the tracer was refused */
} WickNoPythonReason;

/* The process has an interpreter, but its stacks have no Python frames. */
typedef struct
{
  uint32_t reason; /* a WickNoPythonReason */
  uint32_t major;  /* this and the next are 0 if unknown */
  uint32_t minor;
} WickNoPythonRecord;

void wick_write_python_frame (WickChunkWriter *writer, const WickPythonFrameRecord *record);
void wick_write_no_python (WickChunkWriter *writer, const WickNoPythonRecord *record);
bool wick_decode_python_frame (WickDecoder *body, WickPythonFrameRecord *record);
bool wick_decode_no_python (WickDecoder *body, WickNoPythonRecord *record);
