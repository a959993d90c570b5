/* The list of unwind tables that a program has registered for its generated code. It lies in the
 * program's own memory, so that it outlasts a recording and a child inherits it. The collector
 * reads it from there, and trusts none of it. */
#pragma once

#include "channel/common.h"

#define WICK_MAX_FRAME_TABLES 65536

/* A slot is 0, or a table's address below the low bits of `n_changes`. Those tell a table from an
 * earlier one at the same address. */
#define WICK_FRAME_TABLE_ADDRESS_BITS 48
#define WICK_FRAME_TABLE_ADDRESS(slot) ((slot) & ((1ull << WICK_FRAME_TABLE_ADDRESS_BITS) - 1))

typedef struct
{
  _Atomic uint64_t n_changes; /* grows after each change */
  _Atomic uint64_t n_slots;   /* that have ever been used */
  _Atomic uint64_t slots;     /* the address of WICK_MAX_FRAME_TABLES 64-bit slots, or 0 */
} WickFrameTables;

/* A bit for each slot. The collector sets it when it takes a rule from that table, and the process
 * clears it when it withdraws the table. */
typedef struct
{
  _Atomic uint64_t words[WICK_MAX_FRAME_TABLES / 64];
} WickUsedFrameTables;
