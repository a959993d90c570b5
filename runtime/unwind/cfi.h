/* Reads DWARF call frame information (CFI) from .eh_frame, .debug_frame and the tables of generated
 * code. A table has an entry for each function (an FDE), which refers to a shared entry (a CIE).
 *
 * libunwind reads only an .eh_frame that has a search table, and it rejects a function that saves a
 * register which it does not track. So this module copies each function's entry into one plain form
 * for libunwind, and leaves out the instructions about such registers. The tables come from the
 * program, so every length and offset in them is checked. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct
{
  /* Returns whether it could read all `size` bytes. */
  bool (*read) (void *data, uintptr_t address, void *bytes, size_t size);
  void *data;
  bool is_debug_frame; /* if so, addresses in the table are offsets into that section */
} WickCfiTable;

/* One function's entry, an FDE. */
typedef struct
{
  uintptr_t start; /* of its code */
  uintptr_t end;
  uintptr_t address;     /* in the table */
  uint32_t table_number; /* for the caller's use */
} WickCfiEntry;

/* Returns false unless a valid FDE is at `address`. */
bool wick_cfi_read_entry (const WickCfiTable *table, uintptr_t address, WickCfiEntry *entry);

/* Appends the entries from `address` up to `end`, or with an `end` of 0 up to the terminator.
 * Returns how many records it has read, which is at most `max_records`. */
size_t wick_cfi_list_entries (const WickCfiTable *table, uintptr_t address, uintptr_t end,
                              uint32_t table_number, size_t max_records, GArray *entries);
void wick_cfi_sort_entries (GArray *entries);
/* `entries` must be sorted. Returns NULL if none of them covers `pc`. */
const WickCfiEntry *wick_cfi_find_entry (const GArray *entries, uintptr_t pc);

/* Fills `copy` with a search table of one row, followed by the entry's CIE and FDE in the form of
 * .eh_frame. `bias` is added to addresses of code. The row's start is relative to the function, and
 * its FDE offset is relative to the copy. The size of the entry is subtracted from `n_reads_left`,
 * and the call fails if that is too small. */
bool wick_cfi_copy_entry (const WickCfiTable *table, uintptr_t address, uintptr_t bias,
                          GByteArray *copy, uint32_t *n_reads_left);
