/* The strings, frames and stacks of a Firefox profile. Newer versions of the processed format have
 * one set of these tables. In the others each thread has its own.
 *
 * Addresses are named all at once, so a set is read in two steps: its frames before that, and its
 * stacks after. */
#pragma once

#include "core/formats/firefox/libraries.h"

/* What the whole profile gives to each set. */
typedef struct
{
  WickJsonReader *reader;
  WickAddresses *addresses;
  WickLibraries *libraries;
  GPtrArray *strings;      /* of JSON values; empty unless threads share them */
  GPtrArray *source_files; /* of strings or NULL */
  gboolean is_from_wick;
} WickSharedTables;

typedef struct _WickStackTables WickStackTables;

/* `owner` is the thread, or `shared`. `libs` is the list that its frames refer to. */
WickStackTables *wick_stack_tables_new (const WickSharedTables *shared, const WickJson *owner,
                                        const WickJson *libs);
void wick_stack_tables_free (WickStackTables *tables);

const GPtrArray *wick_stack_tables_get_strings (const WickStackTables *tables);
/* The builder's stack for the index that `value` holds, or WICK_NONE if it is null. Call it only
 * once the addresses are resolved. */
guint32 wick_stack_tables_get_stack (WickStackTables *tables, const WickJson *value);
