/* Walks the lines of a text file in memory, for the readers of text formats. */
#pragma once

#include "core/formats/common/reader.h"
#include "core/formats/common/span.h"

/* To return to a line later, keep a copy of the struct. */
typedef struct
{
  WickBytes file;
  WickBytes rest;
  char line_end;         /* CR only in a file without any LF */
  gboolean keeps_stacks; /* a line such as `#<Class:A>#run;b 1` is no comment; FALSE at first */
  WickBytes line;        /* the current one, without white space at its end */
  gsize number;          /* from 1 */
  gsize n_bad;
  gsize first_bad_number;
  WickBytes first_bad_line;
} WickLines;

/* Starts before the first line, after a byte order mark. */
WickLines wick_lines_of (WickBytes file);
/* Moves to the next line that is neither blank nor a `#` comment. */
gboolean wick_lines_next (WickLines *lines);
/* Calls wick_input_advance() once for every 64 KiB of the file. */
gboolean wick_lines_advance (WickLines *lines, WickInput *input, GError **error);
/* Counts the current line as unreadable. wick_lines_report() adds one notice for all such lines. */
void wick_lines_reject (WickLines *lines);
void wick_lines_report (WickLines *lines, WickInput *input);
