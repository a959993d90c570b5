#pragma once

#include <glib.h>

/* The binary part of a cpuprofile, read without the code under test. */
typedef struct
{
  guint64 period_us;
  GHashTable *counts; /* by the addresses in hexadecimal, leaf first, each followed by a space */
  guint n_records;
  guint64 total;
  char *text; /* what follows the trailer, or NULL without one */
} Records;

Records *records_read (int fd);
void records_free (Records *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Records, records_free)

guint64 records_count (const Records *records, const char *stack);

void add_chunk_tests (void);
void add_cursor_tests (void);
void add_record_table_tests (void);
void add_seal_tests (void);
