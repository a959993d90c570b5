/* The records that say what threads waited for, and who held the locks. docs/file-format.md gives
 * their meaning. */
#pragma once

#include "format/wire.h"

/* The numbers are in the file. */
typedef enum
{
  WICK_WAITS_FOR_OTHER,
  WICK_WAITS_FOR_LOCK,
  WICK_WAITS_FOR_CONDITION,
  WICK_WAITS_FOR_FILE,
  WICK_WAITS_FOR_PIPE,
  WICK_WAITS_FOR_SOCKET,
  WICK_WAITS_FOR_POLL,
  WICK_WAITS_FOR_SLEEP,
  WICK_WAITS_FOR_CHILD,
  WICK_WAITS_FOR_THREAD,
  WICK_WAITS_FOR_CPU,
} WickWaitKind;
#define WICK_N_WAIT_KINDS 11

/* What the blocked samples at one node waited for. Such a node is a copy of another node, with the
 * same parent and frame. */
typedef struct
{
  uint32_t node;
  WickWaitKind kind;
  uint32_t text;   /* a string id that names the object, or 0 */
  bool is_symbol;  /* the text is a symbol as the object file has it */
  uint64_t offset; /* from that symbol */
  uint64_t lock;   /* the address by which WickWireHold names the lock, or 0 */
  uint32_t thread; /* the serial of the thread that is waited for, or 0 */
} WickWireWait;

typedef enum
{
  /* At that moment some thread waited for the lock. `thread` held it, and is 0 if the lock does not
   * name its holder. */
  WICK_HOLD_CONTENDED,
  WICK_HOLD_THROUGHOUT, /* `thread` held the lock for all of that time */
  WICK_HOLD_BLOCKED,    /* it also was blocked at `node` */
} WickHoldKind;

typedef struct
{
  uint32_t kind; /* a WickHoldKind; readers skip one that they do not know */
  uint64_t lock;
  uint32_t thread;
  uint32_t node; /* 0 if the stack is not known */
  uint64_t start_us;
  uint64_t length_us;
} WickWireHold;

/* Use these as the decoders of lists in records.h. */
bool wick_decode_next_wait (WickDecoder *body, WickWireWait *wait);
bool wick_decode_next_hold (WickDecoder *body, WickWireHold *hold);

/* Each writes at most 7 numbers. `previous` is zeroed for the first item of a record. */
uint8_t *wick_encode_wait (uint8_t *at, const WickWireWait *wait);
uint8_t *wick_encode_hold (uint8_t *at, const WickWireHold *hold, const WickWireHold *previous);
