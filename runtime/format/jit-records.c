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
  size_t size = WICK_MAX_JIT_TEXT_BYTES + 4 * WICK_UINT_MAX_BYTES;
  uint32_t n_inlined = 0;

  for (; n_inlined < address->n_inlined; n_inlined++)
    {
      size += address->inlined[n_inlined].name.size + address->inlined[n_inlined].file.size
              + 3 * WICK_UINT_MAX_BYTES;
      if (size > WICK_MAX_JIT_ADDRESS_BYTES)
        break;
    }
  at = wick_encode_uint (at, address->address - previous_address);
  at = wick_encode_uint (at, address->line);
  at = wick_encode_bytes (at, address->file, WICK_MAX_JIT_TEXT_BYTES);
  at = wick_encode_uint (at, n_inlined);
  for (uint32_t i = 0; i < n_inlined; i++)
    {
      at = wick_encode_bytes (at, address->inlined[i].name, WICK_MAX_JIT_TEXT_BYTES);
      at = wick_encode_bytes (at, address->inlined[i].file, WICK_MAX_JIT_TEXT_BYTES);
      at = wick_encode_uint (at, address->inlined[i].line);
    }
  return at;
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
  address->n_inlined = wick_decode_uint32 (body);
  if (address->n_inlined > WICK_MAX_JIT_INLINED)
    wick_decoder_fail (body);
  for (uint32_t i = 0; i < address->n_inlined && !body->failed; i++)
    {
      address->inlined[i].name = wick_decode_bytes (body);
      address->inlined[i].file = wick_decode_bytes (body);
      address->inlined[i].line = wick_decode_uint32 (body);
    }
  return !body->failed;
}
