/* A thread of a Firefox profile, as the readers of its samples and markers get it. */
#pragma once

#include "core/formats/firefox/stack-tables.h"

typedef struct
{
  const WickJson *json;
  WickStackTables *tables;
  guint32 index;    /* in the builder */
  gint64 origin_ns; /* of its times, which in a Gecko profile count from the start of its process */
} WickFirefoxThread;

/* The time that `value` holds, on the clock of the whole profile. */
static inline gint64
wick_firefox_need_time (WickJsonReader *reader, gint64 origin_ns, const WickJson *value,
                        const char *key)
{
  return wick_add_times (origin_ns, wick_json_need_scaled (reader, value, key, WICK_JSON_MS));
}
