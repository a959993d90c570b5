#include "format/jit-records.h"

uint8_t *
wick_encode_jit_code (uint8_t *at, const WickJitCodeRecord *record)
{
  at = wick_encode_uint (at, record->earliest_ns);
  at = wick_encode_uint (at, record->latest_ns - record->earliest_ns);
  at = wick_encode_bytes (at, record->name, WICK_MAX_JIT_TEXT_BYTES);
  return wick_encode_bytes (at, record->file, WICK_MAX_JIT_TEXT_BYTES);
}

uint8_t *
wick_encode_jit_address (uint8_t *at, const WickWireJitAddress *address, uint64_t previous_address)
{
  at = wick_encode_uint (at, address->address - previous_address);
  at = wick_encode_uint (at, address->line);
  return wick_encode_bytes (at, address->file, WICK_MAX_JIT_TEXT_BYTES);
}

bool
wick_decode_jit_code (WickDecoder *body, WickJitCodeRecord *record)
{
  record->earliest_ns = wick_decode_uint (body);
  record->latest_ns = record->earliest_ns + wick_decode_uint (body);
  record->name = wick_decode_bytes (body);
  record->file = wick_decode_bytes (body);
  return !body->failed && record->latest_ns >= record->earliest_ns;
}

bool
wick_decode_next_jit_address (WickDecoder *body, WickWireJitAddress *address)
{
  if (!wick_decoder_has_more (body))
    return false;
  address->address += wick_decode_uint (body);
  address->line = wick_decode_uint32 (body);
  address->file = wick_decode_bytes (body);
  return !body->failed;
}
