/* The list of unwind tables that a program has registered for its generated code. The list lies in
 * the program's own memory and not in the channel, so that it outlasts a recording and a child
 * inherits it. The collector reads the list from there, and trusts none of it. */
#pragma once

#include "channel/common.h"

#define WICK_MAX_FRAME_TABLES 65536

/* A slot is 0 when free. Otherwise its low 48 bits are a table's address, and its high 16 bits are
 * the low bits of `n_changes`, which distinguish the table from an earlier one at that address. */
#define WICK_FRAME_TABLE_ADDRESS_BITS 48
#define WICK_FRAME_TABLE_ADDRESS(slot) ((slot) & ((1ull << WICK_FRAME_TABLE_ADDRESS_BITS) - 1))

typedef struct
{
  _Atomic uint64_t n_changes; /* grows after each change */
  _Atomic uint64_t n_slots;   /* how many slots have ever been used */
  _Atomic uint64_t slots;     /* the address of WICK_MAX_FRAME_TABLES 64-bit slots, or 0 */
} WickFrameTables;

/* One bit for each slot. The collector sets the bit when it takes a rule from the slot's table, and
 * the process clears the bit when it withdraws the table. */
typedef struct
{
  _Atomic uint64_t words[WICK_MAX_FRAME_TABLES / 64];
} WickUsedFrameTables;
