/* Reads the table that every Go program carries for its own stack traces, .gopclntab.
 *
 * Stripping leaves this table in place. It has each function's name, and for each instruction the
 * file, the line, the inlined call and the size of the frame. Linkers often merge it into another
 * section, so it is found through the runtime's `moduledata`, a variable that points to its parts.
 * The layouts of Go 1.16 and later are known, for 64-bit processors. The table is untrusted: every
 * read is checked, and every loop has a limit. All addresses are ELF virtual addresses. */
#pragma once

#include "unwind/go-module.h"

typedef struct WickGoTable WickGoTable;

typedef struct
{
  uintptr_t start;
  uintptr_t end; /* the start of the next function */
  uint32_t name; /* for wick_go_table_get_name() */
  uint32_t line; /* of its declaration; 0 before Go 1.20 */
  /* Both are false before Go 1.17. */
  bool is_outermost; /* Go's own traces end here */
  bool writes_sp;    /* it changes the stack pointer in a way that the table cannot describe */
  bool is_assembly;  /* false before Go 1.18 */

  /* Private. */
  uint32_t sp_values, file_values, line_values, first_file;
  uint32_t n_value_tables, n_data;
  uintptr_t value_tables;
} WickGoFunction;

/* A value, and the instructions around an address that share it. */
typedef struct
{
  int32_t value;
  uintptr_t start;
  uintptr_t end;
} WickGoValue;

/* A place in a function, which may be an inlined one. Files may be NULL, and lines 0. */
typedef struct
{
  const char *name;
  const char *file;
  const char *function_file; /* it and its line are the same for all places in that function */
  uint32_t function_line;
  uint32_t line;
} WickGoFrame;

/* Returns NULL if the file has no table in a known layout. What `file` points to must outlive the
 * table. */
WickGoTable *wick_go_table_new (const WickGoFile *file);
void wick_go_table_free (WickGoTable *table);

/* Returns false for C code, and for the padding between functions. */
bool wick_go_table_find_function (WickGoTable *table, uintptr_t address, WickGoFunction *function);

/* Finds how many bytes the stack pointer lies below where it was on entry to the function. */
bool wick_go_table_find_frame_size (WickGoTable *table, const WickGoFunction *function,
                                    uintptr_t address, WickGoValue *size);

/* Fills `frames` from `function` itself to the innermost function that is inlined at `address`, and
 * returns their number. Returns 0 if the table is damaged there, or if there are too many. */
size_t wick_go_table_find_frames (WickGoTable *table, const WickGoFunction *function,
                                  uintptr_t address, WickGoFrame *frames, size_t max_frames);

/* Whether the name of any function, inlined or not, contains `text`. */
bool wick_go_table_has_name_with (const WickGoTable *table, const char *text);

/* Returns NULL if there is no such string. All strings last as long as the table. */
const char *wick_go_table_get_name (WickGoTable *table, uint32_t name);
