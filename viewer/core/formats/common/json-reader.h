/* What the readers of JSON formats share: checked access to values, and progress.
 *
 * The first check that fails becomes the reader's error. Later calls go on returning harmless
 * values, so a reader needs to look for the error only in its loops, with wick_json_proceed(). */
#pragma once

#include "core/formats/common/json-parse.h"

/* Powers of ten that turn these units into nanoseconds. */
#define WICK_JSON_US 3
#define WICK_JSON_MS 6
#define WICK_JSON_S 9

typedef struct
{
  WickInput *input;
  WickProfileBuilder *builder;
  const WickJsonDocument *document;
  GHashTable *columns; /* for wick_add_script_function() */
  GError *error;
  guint n_steps;
  double progress;
} WickJsonReader;

typedef struct
{
  const char *name;   /* marked with N_(); errors start with it */
  gboolean reads_cut; /* whether `read` can use a document that ends early */
  /* The document may end early. */
  gboolean (*recognize) (const WickJson *root);
  void (*read) (WickJsonReader *reader, const WickJson *root);
} WickJsonFormat;

/* FALSE once there is an error, the load is cancelled, or the builder is past a limit. Call it for
 * each row, with the value that is being read or NULL. */
gboolean wick_json_proceed (WickJsonReader *reader, const WickJson *value);

void wick_json_fail (WickJsonReader *reader, WickError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
/* In all that follow, `key` names the value in the error. */
void wick_json_fail_type (WickJsonReader *reader, const char *key);
void wick_json_fail_reference (WickJsonReader *reader, const char *key);
void wick_json_fail_lengths (WickJsonReader *reader, const char *key, const char *other_key);

/* The member of `object`, which must have that type. */
const WickJson *wick_json_need (WickJsonReader *reader, const WickJson *object, const char *key,
                                WickJsonType type);
/* As wick_json_to_scaled(). An amount must not be negative. */
gint64 wick_json_need_scaled (WickJsonReader *reader, const WickJson *value, const char *key,
                              int exponent);
gint64 wick_json_need_amount (WickJsonReader *reader, const WickJson *value, const char *key,
                              int exponent);
/* An index below `length`, or WICK_NONE after an error. */
guint32 wick_json_need_index (WickJsonReader *reader, const WickJson *value, const char *key,
                              guint32 length);
/* The same, but null and -1 are allowed, and give WICK_NONE. */
guint32 wick_json_take_index (WickJsonReader *reader, const WickJson *value, const char *key,
                              guint32 length);

/* A line, process id or the like. It is 0 if the value is none or out of range. */
guint32 wick_json_to_id (const WickJson *value);
/* Adds two results of wick_json_to_scaled(), and clamps the sum in the same way. */
static inline gint64
wick_add_times (gint64 a, gint64 b)
{
  return CLAMP (a + b, 1 - WICK_MAX_NS, WICK_MAX_NS - 1);
}
