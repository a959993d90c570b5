/* The JIT_CODE record, which names the sampled addresses in one piece of generated code.
 * docs/file-format.md gives its meaning. */
#pragma once

#include "format/wire.h"

#define WICK_MAX_JIT_TEXT_BYTES 4096
#define WICK_MAX_JIT_INLINED 63

/* The code came to its addresses at some moment from `earliest_ns` to `latest_ns`. */
typedef struct
{
  uint64_t earliest_ns;
  uint64_t latest_ns;
  WickBytes name; /* empty if the addresses hold no code from then on */
  WickBytes file; /* of the function's first line, or empty */
} WickJitCodeRecord;

/* A function that is inlined at an address. */
typedef struct
{
  WickBytes name;
  WickBytes file; /* or empty */
  uint32_t line;  /* or 0 */
} WickWireJitInlined;

typedef struct
{
  uint64_t address;
  uint32_t line;  /* or 0 */
  WickBytes file; /* empty if it is that of the record */
  uint32_t n_inlined;
  WickWireJitInlined inlined[WICK_MAX_JIT_INLINED]; /* the outermost first */
} WickWireJitAddress;

/* The most that one address takes. Inner functions that do not fit are left out. */
#define WICK_MAX_JIT_ADDRESS_BYTES 24000

uint8_t *wick_encode_jit_code (uint8_t *at, const WickJitCodeRecord *record);
uint8_t *wick_encode_jit_address (uint8_t *at, const WickWireJitAddress *address,
                                  uint64_t previous_address);

bool wick_decode_jit_code (WickDecoder *body, WickJitCodeRecord *record);
/* Start with a zeroed struct, and pass the same one each time. */
bool wick_decode_next_jit_address (WickDecoder *body, WickWireJitAddress *address);
