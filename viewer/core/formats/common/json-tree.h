/* The values of a parsed JSON document. json-parse.h makes one.
 *
 * Every function takes NULL, which stands for a value that is absent, and a value of the wrong
 * type. So calls can be chained, and only the last result needs a check. */
#pragma once

#include <glib.h>

/* Values that come later in the text have higher addresses. */
typedef struct _WickJson WickJson;

typedef enum
{
  WICK_JSON_NULL, /* or absent */
  WICK_JSON_BOOLEAN,
  WICK_JSON_NUMBER,
  WICK_JSON_STRING,
  WICK_JSON_ARRAY,
  WICK_JSON_OBJECT,
} WickJsonType;

WickJsonType wick_json_get_type (const WickJson *value);
/* Whether it is an array or object in which the text ended. Its last value may be incomplete. */
gboolean wick_json_is_cut (const WickJson *value);

static inline gboolean
wick_json_is_null (const WickJson *value)
{
  return wick_json_get_type (value) == WICK_JSON_NULL;
}

/* These return NULL at the end. The value after a key is the one that the key names. */
const WickJson *wick_json_first (const WickJson *array);
const WickJson *wick_json_first_key (const WickJson *object);
const WickJson *wick_json_next (const WickJson *value);

#define WICK_JSON_FOR_EACH(item, array)                                                            \
  for (const WickJson *(item) = wick_json_first (array); (item) != NULL;                           \
       (item) = wick_json_next (item))
#define WICK_JSON_FOR_EACH_KEY(key, object)                                                        \
  for (const WickJson *(key) = wick_json_first_key (object); (key) != NULL;                        \
       (key) = wick_json_next (wick_json_next (key)))

/* These three look at each member in turn, so keep them out of loops over the same container. */
guint32 wick_json_count (const WickJson *array);
const WickJson *wick_json_get (const WickJson *object, const char *key);
/* Gets a value for each of the NULL-terminated keys, in one pass. */
void wick_json_pick (const WickJson *object, const char *const *keys, const WickJson **values);
/* The elements, for access by index. */
GPtrArray *wick_json_list (const WickJson *array);

/* NULL unless it is a string. It need not be UTF-8. */
const char *wick_json_to_string (const WickJson *value);
gboolean wick_json_is_true (const WickJson *value);
/* The next two take a number, or a string that holds only a number. This one multiplies it by
 * 10^exponent without error, and rounds. The result is clamped to lie between ±WICK_MAX_NS, so
 * that two can be added, and the builder refuses a clamped time. */
gboolean wick_json_to_scaled (const WickJson *value, int exponent, gint64 *result);
gboolean wick_json_to_double (const WickJson *value, double *result);

static inline const char *
wick_json_get_string (const WickJson *object, const char *key)
{
  return wick_json_to_string (wick_json_get (object, key));
}

/* The scaled number, or `fallback` if the value is none. */
static inline gint64
wick_json_scale_or (const WickJson *value, int exponent, gint64 fallback)
{
  gint64 result;

  return wick_json_to_scaled (value, exponent, &result) ? result : fallback;
}

/* For numbers that only need to be told apart, such as ids of 64 bits, which scaling would clamp.
 * It is 0 for a value that is no number. */
guint64 wick_json_to_key (const WickJson *value);
