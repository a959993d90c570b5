#include "core/formats/common/span.h"

#include "core/profile/builder.h"

WickBytes
wick_span_trim (WickBytes text)
{
  while (text.size > 0 && g_ascii_isspace (text.data[text.size - 1]))
    text.size--;
  while (text.size > 0 && g_ascii_isspace (*text.data))
    text = (WickBytes){ text.data + 1, text.size - 1 };
  return text;
}

gboolean
wick_span_equal (WickBytes a, WickBytes b)
{
  return a.size == b.size && (a.size == 0 || memcmp (a.data, b.data, a.size) == 0);
}

const char *
wick_span_find (WickBytes text, const char *needle)
{
  return text.size > 0 ? memmem (text.data, text.size, needle, strlen (needle)) : NULL;
}

WickBytes
wick_span_take_first_word (WickBytes *text)
{
  WickBytes word = { text->data, 0 };

  while (word.size < text->size && !g_ascii_isspace (word.data[word.size]))
    word.size++;
  *text = wick_span_trim ((WickBytes){ word.data + word.size, text->size - word.size });
  return word;
}

WickBytes
wick_span_take_last_word (WickBytes *text)
{
  gsize start = text->size;

  while (start > 0 && !g_ascii_isspace (text->data[start - 1]))
    start--;

  WickBytes word = { text->data + start, text->size - start };
  *text = wick_span_trim ((WickBytes){ text->data, start });
  return word;
}

gboolean
wick_span_take_suffix (WickBytes *text, const char *suffix)
{
  gsize size = strlen (suffix);

  if (text->size < size || memcmp (text->data + text->size - size, suffix, size) != 0)
    return FALSE;
  text->size -= size;
  return TRUE;
}

gboolean
wick_span_to_number (WickBytes text, guint base, guint64 *number)
{
  guint64 value = 0;

  for (gsize i = 0; i < text.size; i++)
    {
      guint digit = g_ascii_xdigit_value (text.data[i]);

      if (digit >= base || !g_uint64_checked_mul (&value, value, base)
          || !g_uint64_checked_add (&value, value, digit))
        return FALSE;
    }
  if (text.size > 0)
    *number = value;
  return text.size > 0;
}

gboolean
wick_span_to_scaled (WickBytes text, guint64 unit, guint64 *number)
{
  const char *end = text.data + text.size;
  const char *point = wick_span_find (text, ".");

  if (!wick_span_to_number (wick_span_between (text.data, point != NULL ? point : end), 10, number)
      || *number >= WICK_MAX_NS / unit)
    return FALSE;
  *number *= unit;
  for (const char *digit = point != NULL ? point + 1 : end; digit < end; digit++)
    {
      if (!g_ascii_isdigit (*digit))
        return FALSE;
      unit /= 10;
      *number += unit * (*digit - '0');
    }
  return TRUE;
}
