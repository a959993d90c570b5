/* Walks the lines of a text file in memory, for the readers of text formats. */
#pragma once

#include "core/formats/common/reader.h"
#include "core/formats/common/span.h"

/* A copy of the struct is a bookmark. */
typedef struct
{
  WickBytes file;
  WickBytes rest;
  char line_end;  /* CR only in a file without any LF */
  WickBytes line; /* the current one, without white space at its end */
  gsize number;   /* from 1 */
  gsize n_bad;
  gsize first_bad_number;
  WickBytes first_bad_line;
} WickLines;

/* Starts before the first line, after a byte order mark. */
WickLines wick_lines_of (WickBytes file);
/* Moves to the next line that is neither blank nor a `#` comment. */
gboolean wick_lines_next (WickLines *lines);
/* wick_input_advance() now and then. */
gboolean wick_lines_advance (WickLines *lines, WickInput *input, GError **error);
/* Notes that the current line is skipped, for the one notice that _report() adds. */
void wick_lines_reject (WickLines *lines);
void wick_lines_report (WickLines *lines, WickInput *input);
