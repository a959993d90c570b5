#include "core/util/text.h"

#include <glib/gi18n.h>
#include <math.h>

/* How many give three significant digits. */
static int
count_decimals (double value)
{
  return fabs (value) >= 99.95 ? 0 : fabs (value) >= 9.995 ? 1 : 2;
}

char *
wick_format_duration (double ns)
{
  /* Translators: durations; the first value is the number of decimals. */
  const char *const formats[] = { _ ("%.*f ns"), _ ("%.*f µs"), _ ("%.*f ms"), _ ("%.*f s") };
  double value = ns;
  guint unit = 0;

  if (ns == 0)
    return g_strdup_printf (formats[2], 0, 0.0);
  for (; unit + 1 < G_N_ELEMENTS (formats) && fabs (value) >= 999.5; unit++)
    value /= 1000;
  return g_strdup_printf (formats[unit], unit == 0 ? 0 : count_decimals (value), value);
}

char *
wick_format_bytes (guint64 bytes)
{
  /* Translators: sizes; the first value is the number of decimals. */
  const char *const formats[] = { _ ("%.*f B"), _ ("%.*f KiB"), _ ("%.*f MiB"), _ ("%.*f GiB"),
                                  _ ("%.*f TiB") };
  double value = (double) bytes;
  guint unit = 0;

  for (; unit + 1 < G_N_ELEMENTS (formats) && value >= 1023.5; unit++)
    value /= 1024;
  return g_strdup_printf (formats[unit], unit == 0 ? 0 : count_decimals (value), value);
}

char *
wick_format_count (guint64 count)
{
  return g_strdup_printf ("%'" G_GUINT64_FORMAT, count);
}

char *
wick_format_share (double share)
{
  /* Translators: a percentage. */
  return g_strdup_printf (_ ("%.1f%%"), 100 * share);
}

char *
wick_escape_controls (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  GString *escaped = g_string_new (NULL);

  for (const char *at = valid; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);

      if (g_unichar_iscntrl (c))
        g_string_append_printf (escaped, "\\x%02x", c);
      else
        g_string_append_unichar (escaped, c);
    }
  return g_string_free (escaped, FALSE);
}
