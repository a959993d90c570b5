#include "core/formats/common/json-tree.h"

#include "core/formats/common/json-layout.h"
#include "core/profile/builder.h"

#include <math.h>

#define MAX_POWER 18 /* of ten, in 63 bits */
#define MAX_SCALED (WICK_MAX_NS - 1)

static inline const guint8 *
get_bytes (const WickJson *value)
{
  return (const guint8 *) value;
}

static inline guint8
get_tag (const WickJson *value)
{
  return value != NULL ? *get_bytes (value) : WICK_JSON_TAG_NULL;
}

static inline const WickJson *
get_value_at (const guint8 *bytes)
{
  return *bytes != WICK_JSON_TAG_END ? (const WickJson *) bytes : NULL;
}

/* The lowest bit is the sign. */
static inline gint64
take_varint (const guint8 **at)
{
  guint64 bits = 0;

  for (guint shift = 0;; shift += 7)
    {
      guint8 byte = *(*at)++;

      bits |= (guint64) (byte & 0x7f) << shift;
      if (byte < 0x80)
        return bits & 1 ? -(gint64) (bits >> 1) : (gint64) (bits >> 1);
    }
}

static inline const guint8 *
skip (const guint8 *at)
{
  guint8 tag = *at;
  guint32 size;

  if (tag >= WICK_JSON_TAG_SMALL_INTEGER || tag < WICK_JSON_TAG_INTEGER)
    return at + 1;
  if (tag >= WICK_JSON_TAG_SHORT_STRING)
    return at + (tag - WICK_JSON_TAG_SHORT_STRING) + 2;
  if (tag >= WICK_JSON_TAG_ARRAY)
    {
      memcpy (&size, at + 1, sizeof size);
      return at + size;
    }
  at++;
  take_varint (&at);
  if (tag == WICK_JSON_TAG_DECIMAL)
    take_varint (&at);
  return at;
}

WickJsonType
wick_json_get_type (const WickJson *value)
{
  switch (get_tag (value))
    {
    case WICK_JSON_TAG_NULL:
      return WICK_JSON_NULL;
    case WICK_JSON_TAG_FALSE:
    case WICK_JSON_TAG_TRUE:
      return WICK_JSON_BOOLEAN;
    case WICK_JSON_TAG_INTEGER:
    case WICK_JSON_TAG_DECIMAL:
      return WICK_JSON_NUMBER;
    case WICK_JSON_TAG_ARRAY:
    case WICK_JSON_TAG_CUT_ARRAY:
      return WICK_JSON_ARRAY;
    case WICK_JSON_TAG_OBJECT:
    case WICK_JSON_TAG_CUT_OBJECT:
      return WICK_JSON_OBJECT;
    default:
      return get_tag (value) >= WICK_JSON_TAG_SMALL_INTEGER ? WICK_JSON_NUMBER : WICK_JSON_STRING;
    }
}

gboolean
wick_json_is_cut (const WickJson *value)
{
  return get_tag (value) == WICK_JSON_TAG_CUT_ARRAY || get_tag (value) == WICK_JSON_TAG_CUT_OBJECT;
}

const WickJson *
wick_json_first (const WickJson *array)
{
  return wick_json_get_type (array) == WICK_JSON_ARRAY
             ? get_value_at (get_bytes (array) + WICK_JSON_HEADER_BYTES)
             : NULL;
}

const WickJson *
wick_json_first_key (const WickJson *object)
{
  return wick_json_get_type (object) == WICK_JSON_OBJECT
             ? get_value_at (get_bytes (object) + WICK_JSON_HEADER_BYTES)
             : NULL;
}

const WickJson *
wick_json_next (const WickJson *value)
{
  return value != NULL ? get_value_at (skip (get_bytes (value))) : NULL;
}

guint32
wick_json_count (const WickJson *array)
{
  guint32 count = 0;

  WICK_JSON_FOR_EACH (item, array)
    count++;
  return count;
}

const char *
wick_json_to_string (const WickJson *value)
{
  guint8 tag = get_tag (value);

  if (tag < WICK_JSON_TAG_LONG_STRING || tag >= WICK_JSON_TAG_SMALL_INTEGER)
    return NULL;
  return (const char *) value + (tag == WICK_JSON_TAG_LONG_STRING ? WICK_JSON_HEADER_BYTES : 1);
}

void
wick_json_pick (const WickJson *object, const char *const *keys, const WickJson **values)
{
  guint n_missing = 0;

  for (; keys[n_missing] != NULL; n_missing++)
    values[n_missing] = NULL;
  WICK_JSON_FOR_EACH_KEY (key, object)
    {
      const char *name = wick_json_to_string (key);

      for (guint i = 0; keys[i] != NULL; i++)
        if (values[i] == NULL && *name == *keys[i] && strcmp (name, keys[i]) == 0)
          {
            values[i] = wick_json_next (key);
            if (--n_missing == 0)
              return;
          }
    }
}

const WickJson *
wick_json_get (const WickJson *object, const char *key)
{
  const WickJson *value = NULL;

  wick_json_pick (object, (const char *const[]){ key, NULL }, &value);
  return value;
}

GPtrArray *
wick_json_list (const WickJson *array)
{
  GPtrArray *list = g_ptr_array_new ();

  WICK_JSON_FOR_EACH (item, array)
    g_ptr_array_add (list, (gpointer) item);
  return list;
}

gboolean
wick_json_is_true (const WickJson *value)
{
  return get_tag (value) == WICK_JSON_TAG_TRUE;
}

static inline gboolean
to_decimal (const WickJson *value, WickDecimal *number)
{
  guint8 tag = get_tag (value);
  const char *text;

  if (tag >= WICK_JSON_TAG_SMALL_INTEGER)
    {
      *number = (WickDecimal){ tag - WICK_JSON_TAG_SMALL_INTEGER, 0 };
      return TRUE;
    }
  if (tag == WICK_JSON_TAG_INTEGER || tag == WICK_JSON_TAG_DECIMAL)
    {
      const guint8 *at = get_bytes (value) + 1;

      number->digits = take_varint (&at);
      number->exponent = tag == WICK_JSON_TAG_DECIMAL ? take_varint (&at) : 0;
      return TRUE;
    }
  text = wick_json_to_string (value);
  return text != NULL && wick_decimal_parse (text, strlen (text), number);
}

static guint64
get_power_of_ten (gint64 exponent)
{
  guint64 power = 1;

  while (exponent-- > 0)
    power *= 10;
  return power;
}

gboolean
wick_json_to_scaled (const WickJson *value, int exponent, gint64 *result)
{
  WickDecimal number;
  guint64 size;

  if (!to_decimal (value, &number))
    return FALSE;
  number.exponent += exponent;
  size = ABS (number.digits);
  if (size == 0 || number.exponent < -MAX_POWER - 1)
    size = 0;
  else if (number.exponent < 0)
    size = (size / get_power_of_ten (-number.exponent - 1) + 5) / 10;
  else if (number.exponent > MAX_POWER
           || !g_uint64_checked_mul (&size, size, get_power_of_ten (number.exponent)))
    size = MAX_SCALED;
  *result = (number.digits < 0 ? -1 : 1) * (gint64) MIN (size, MAX_SCALED);
  return TRUE;
}

gboolean
wick_json_to_double (const WickJson *value, double *result)
{
  WickDecimal number;
  long double power;

  if (!to_decimal (value, &number))
    return FALSE;
  power = number.exponent != 0 ? powl (10, ABS (number.exponent)) : 1;
  *result = (double) (number.exponent < 0 ? number.digits / power : number.digits * power);
  return TRUE;
}

guint64
wick_json_to_key (const WickJson *value)
{
  WickDecimal number;

  return to_decimal (value, &number) ? (guint64) number.digits ^ (guint64) number.exponent << 56
                                     : 0;
}
