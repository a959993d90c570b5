#include "core/formats/common/lines.h"

#include <glib/gi18n.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define EXCERPT_BYTES 60

WickLines
wick_lines_of (WickBytes file)
{
  WickLines lines = { .file = file,
                      .rest = file,
                      .line_end = wick_span_find (file, "\n") != NULL ? '\n' : '\r' };

  if (file.size >= 3 && memcmp (file.data, BYTE_ORDER_MARK, 3) == 0)
    lines.rest = (WickBytes){ file.data + 3, file.size - 3 };
  return lines;
}

static gboolean
is_comment (const WickLines *lines, WickBytes text)
{
  return *text.data == '#'
         && !(lines->keeps_stacks && text.size > 1 && text.data[1] != ' '
              && (text.data[1] == '<' || wick_span_find (text, ";") != NULL)
              && g_ascii_isdigit (text.data[text.size - 1]));
}

gboolean
wick_lines_next (WickLines *lines)
{
  while (lines->rest.size > 0)
    {
      const char *start = lines->rest.data;
      const char *end = start + lines->rest.size;
      const char *newline =
          *start == lines->line_end ? start : memchr (start, lines->line_end, lines->rest.size);
      WickBytes text = wick_span_trim (wick_span_between (start, newline != NULL ? newline : end));

      lines->rest = wick_span_between (newline != NULL ? newline + 1 : end, end);
      lines->number++;
      if (text.size > 0 && !is_comment (lines, text))
        {
          lines->line = wick_span_between (start, text.data + text.size);
          return TRUE;
        }
    }
  return FALSE;
}

gboolean
wick_lines_advance (WickLines *lines, WickInput *input, GError **error)
{
  gsize done = lines->file.size - lines->rest.size;
  gsize line_start = lines->line.data - lines->file.data;

  return done >> 16 == line_start >> 16
         || wick_input_advance (input, NULL, (double) done / (double) lines->file.size, error);
}

void
wick_lines_reject (WickLines *lines)
{
  if (lines->n_bad++ > 0)
    return;
  lines->first_bad_number = lines->number;
  lines->first_bad_line = wick_span_trim (lines->line);
}

void
wick_lines_report (WickLines *lines, WickInput *input)
{
  if (lines->n_bad == 0)
    return;

  g_autofree char *excerpt = g_utf8_make_valid (lines->first_bad_line.data,
                                                MIN (lines->first_bad_line.size, EXCERPT_BYTES));
  wick_profile_builder_add_notice (
      input->builder, WICK_NOTICE_DAMAGED, WICK_NONE,
      ngettext ("%1$s: Skipped %2$lu line that cannot be read, line %3$lu: “%4$s”.",
                "%1$s: Skipped %2$lu lines that cannot be read, first line %3$lu: “%4$s”.",
                lines->n_bad),
      input->name, (gulong) lines->n_bad, (gulong) lines->first_bad_number, excerpt);
}
