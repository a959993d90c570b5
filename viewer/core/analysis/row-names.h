/* The names by which a command line picks functions, modules, threads and processes.
 *
 * A name stands for every row that has it: overloads share a short name, and a program that called
 * exec shares its pid with the next one. To pick one of them, `NAME#2` stands for the second, in
 * the order of the profile. A row that is really called `NAME#2` goes first. */
#pragma once

#include "core/profile/profile.h"

G_BEGIN_DECLS

typedef enum
{
  WICK_ROW_FUNCTION, /* by short or full name */
  WICK_ROW_MODULE,   /* by name or path */
  WICK_ROW_THREAD,   /* by name or tid */
  WICK_ROW_PROCESS,  /* by name or pid */
} WickRowKind;

/* Returns the rows, as guint32 in ascending order. There may be none. */
GArray *wick_find_named_rows (const WickProfile *profile, WickRowKind kind, const char *wanted);
/* Returns a name that stands for this row alone. */
char *wick_name_one_row (const WickProfile *profile, WickRowKind kind, guint32 row);

G_END_DECLS
