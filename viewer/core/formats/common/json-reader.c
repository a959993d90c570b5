#include "core/formats/common/json-reader.h"

#include <glib/gi18n.h>

#define STEPS_PER_PROGRESS 4096
/* The rest is left for finding symbols. */
#define READING_SHARE 0.3

gboolean
wick_json_proceed (WickJsonReader *reader, const WickJson *value)
{
  if (reader->error != NULL || ++reader->n_steps % STEPS_PER_PROGRESS != 0)
    return reader->error == NULL;
  if (value != NULL)
    {
      double share = (double) ((const char *) value - (const char *) reader->document->root)
                     / (double) reader->document->size;

      reader->progress = MAX (reader->progress, WICK_JSON_PARSE_SHARE + READING_SHARE * share);
    }
  return wick_input_advance (reader->input, NULL, reader->progress, &reader->error);
}

void
wick_json_fail (WickJsonReader *reader, WickError code, const char *format, ...)
{
  va_list arguments;

  if (reader->error != NULL)
    return;
  va_start (arguments, format);
  reader->error = g_error_new_valist (WICK_ERROR, code, format, arguments);
  va_end (arguments);
}

void
wick_json_fail_type (WickJsonReader *reader, const char *key)
{
  wick_json_fail (reader, WICK_ERROR_CORRUPT, _ ("“%s” is missing or has the wrong type."), key);
}

void
wick_json_fail_reference (WickJsonReader *reader, const char *key)
{
  wick_json_fail (reader, WICK_ERROR_CORRUPT, _ ("“%s” refers to an entry that does not exist."),
                  key);
}

void
wick_json_fail_lengths (WickJsonReader *reader, const char *key, const char *other_key)
{
  wick_json_fail (reader, WICK_ERROR_CORRUPT, _ ("“%s” and “%s” differ in length."), key,
                  other_key);
}

const WickJson *
wick_json_need (WickJsonReader *reader, const WickJson *object, const char *key, WickJsonType type)
{
  const WickJson *value = wick_json_get (object, key);

  if (wick_json_get_type (value) == type)
    return value;
  wick_json_fail_type (reader, key);
  return NULL;
}

gint64
wick_json_need_scaled (WickJsonReader *reader, const WickJson *value, const char *key, int exponent)
{
  gint64 result = 0;

  if (!wick_json_to_scaled (value, exponent, &result))
    wick_json_fail_type (reader, key);
  return result;
}

gint64
wick_json_need_amount (WickJsonReader *reader, const WickJson *value, const char *key, int exponent)
{
  gint64 amount = wick_json_need_scaled (reader, value, key, exponent);

  if (amount < 0)
    wick_json_fail (reader, WICK_ERROR_CORRUPT, _ ("“%s” has a negative value."), key);
  else if (amount == WICK_MAX_NS - 1)
    wick_json_fail (reader, WICK_ERROR_LIMIT, _ ("“%s” is larger than Wick can add up."), key);
  else
    return amount;
  return 0;
}

guint32
wick_json_need_index (WickJsonReader *reader, const WickJson *value, const char *key,
                      guint32 length)
{
  gint64 index = wick_json_need_scaled (reader, value, key, 0);

  if (index < 0 || index >= length)
    wick_json_fail_reference (reader, key);
  return reader->error == NULL ? (guint32) index : WICK_NONE;
}

guint32
wick_json_take_index (WickJsonReader *reader, const WickJson *value, const char *key,
                      guint32 length)
{
  if (wick_json_is_null (value) || wick_json_scale_or (value, 0, 0) == -1)
    return WICK_NONE;
  return wick_json_need_index (reader, value, key, length);
}

guint32
wick_json_to_id (const WickJson *value)
{
  gint64 id = wick_json_scale_or (value, 0, 0);

  return id > 0 && id <= G_MAXUINT32 ? id : 0;
}
