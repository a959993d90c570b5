/* Adds up equal stacks and writes them as the summed records of a cpuprofile.
 *
 * A stack may appear in several records of a file. The table therefore needs only a fixed amount of
 * memory: when it is full, it writes its records out and starts again. Only one thread at a time
 * may use it. Functions that return an int return 0 or -errno. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define WICK_RECORD_MAX_FRAMES 254

typedef struct
{
  bool enabled;
  time_t start_time;
  uint64_t samples_gathered; /* the sum of all counts added */
  uint64_t n_evictions;
} WickRecordTableState;

/* A zeroed struct is a stopped table. */
typedef struct
{
  WickRecordTableState state;
  int fd;
  int error;
  uint64_t *slots; /* the records that are not written yet */
  size_t n_slots;
  GHashTable *records; /* a set of pointers into `slots`, compared by their stacks */
} WickRecordTable;

/* Writes the header to `fd`, which the caller keeps open. Returns -EALREADY if it is started. */
int wick_record_table_start (WickRecordTable *table, int fd, uint64_t period_us);
/* `pcs` is leaf first; frames past WICK_RECORD_MAX_FRAMES are left out. Does nothing
 * when stopped. */
void wick_record_table_add (WickRecordTable *table, const uint64_t *pcs, size_t depth,
                            uint64_t count);
/* Writes what the table holds. Reports the first write error since the start. */
int wick_record_table_flush (WickRecordTable *table);
/* Flushes and writes the trailer. */
int wick_record_table_stop (WickRecordTable *table);
/* Stops, discarding what has not been written. */
void wick_record_table_reset (WickRecordTable *table);
WickRecordTableState wick_record_table_get_state (const WickRecordTable *table);
