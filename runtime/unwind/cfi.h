/* Reads DWARF call frame information: .eh_frame, .debug_frame and the tables of generated code.
 *
 * libunwind reads only .eh_frame with a search table, and rejects a function that saves a register
 * which it does not track. So each function's entry is copied into one plain form for libunwind,
 * without the instructions about such registers. The tables are untrusted. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct
{
  /* Whether all of it could be read. */
  bool (*read) (void *data, uintptr_t address, void *bytes, size_t size);
  void *data;
  bool is_debug_frame; /* then addresses are offsets into that section */
} WickCfiTable;

/* One function's entry, an FDE. */
typedef struct
{
  uintptr_t start; /* of its code */
  uintptr_t end;
  uintptr_t address;     /* in the table */
  uint32_t table_number; /* for the caller's use */
} WickCfiEntry;

/* False unless an FDE that can be understood is at `address`. */
bool wick_cfi_read_entry (const WickCfiTable *table, uintptr_t address, WickCfiEntry *entry);

/* Appends the entries from `address` up to `end`, or with an `end` of 0 up to the terminator.
 * Returns how many records it has read, which is at most `max_records`. */
size_t wick_cfi_list_entries (const WickCfiTable *table, uintptr_t address, uintptr_t end,
                              uint32_t table_number, size_t max_records, GArray *entries);
void wick_cfi_sort_entries (GArray *entries);
/* In sorted entries. NULL if none holds `pc`. */
const WickCfiEntry *wick_cfi_find_entry (const GArray *entries, uintptr_t pc);

/* Fills `copy` with a search table of one row, then the entry's CIE and FDE in the form of
 * .eh_frame. `bias` is added to addresses of code. The row's start is relative to the function, and
 * its FDE to the copy. The bytes that are read are taken from `n_reads_left`. */
bool wick_cfi_copy_entry (const WickCfiTable *table, uintptr_t address, uintptr_t bias,
                          GByteArray *copy, uint32_t *n_reads_left);
