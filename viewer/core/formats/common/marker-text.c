#include "core/formats/common/marker-text.h"

#define MAX_TEXT_BYTES 255
#define MAX_LEVELS 3

static void
append_cut (GString *text, const char *more)
{
  gsize size;

  if (text->len > MAX_TEXT_BYTES)
    return;
  size = strnlen (more, MAX_TEXT_BYTES - text->len);
  if (more[size] == '\0')
    {
      g_string_append_len (text, more, size);
      return;
    }
  /* The rest of the last character stays, so that the text ends past the limit. */
  for (guint i = 0; i < 3 && (more[size] & 0xc0) == 0x80; i++)
    size++;
  g_string_append (g_string_append_len (text, more, size), "…");
}

static const char *
format_scalar (const WickJson *value, char digits[G_ASCII_DTOSTR_BUF_SIZE])
{
  double number;

  if (wick_json_get_type (value) == WICK_JSON_BOOLEAN)
    return wick_json_is_true (value) ? "true" : "false";
  if (wick_json_get_type (value) == WICK_JSON_NUMBER && wick_json_to_double (value, &number))
    return g_ascii_formatd (digits, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", number);
  return wick_json_to_string (value);
}

static void
add_scalar (GString *text, const char *key, const WickJson *value)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  const char *shown = text->len < MAX_TEXT_BYTES ? format_scalar (value, digits) : NULL;

  if (shown == NULL || *shown == '\0')
    return;
  append_cut (text, text->len > 0 ? ", " : "");
  append_cut (text, key);
  append_cut (text, ": ");
  append_cut (text, shown);
}

void
wick_marker_text_add (GString *text, const char *key, const WickJson *value)
{
  const WickJson *keys[MAX_LEVELS] = { wick_json_first_key (value) }; /* the next of each level */

  add_scalar (text, key, value);
  for (int level = 0; level >= 0 && text->len < MAX_TEXT_BYTES;)
    {
      const WickJson *member = wick_json_next (keys[level]);

      if (member == NULL)
        {
          level--;
          continue;
        }
      add_scalar (text, wick_json_to_string (keys[level]), member);
      keys[level] = wick_json_next (member);
      if (level + 1 < MAX_LEVELS)
        keys[++level] = wick_json_first_key (member);
    }
}
