#include "format/wait-records.h"

uint8_t *
wick_encode_wait (uint8_t *at, const WickWireWait *wait)
{
  at = wick_encode_uint (at, wait->node);
  at = wick_encode_uint (at, wait->kind);
  at = wick_encode_uint (at, (uint64_t) wait->text << 1 | wait->is_symbol);
  at = wick_encode_uint (at, wait->offset);
  at = wick_encode_uint (at, wait->lock);
  return wick_encode_uint (at, wait->thread);
}

bool
wick_decode_next_wait (WickDecoder *body, WickWireWait *wait)
{
  uint32_t kind, text;

  if (!wick_decoder_has_more (body))
    return false;
  wait->node = wick_decode_uint32 (body);
  kind = wick_decode_uint32 (body);
  wait->kind = kind < WICK_N_WAIT_KINDS ? kind : WICK_WAITS_FOR_OTHER;
  text = wick_decode_uint32 (body);
  wait->text = text >> 1;
  wait->is_symbol = text & 1;
  wait->offset = wick_decode_uint (body);
  wait->lock = wick_decode_uint (body);
  wait->thread = wick_decode_uint32 (body);
  return !body->failed;
}

uint8_t *
wick_encode_hold (uint8_t *at, const WickWireHold *hold, const WickWireHold *previous)
{
  at = wick_encode_uint (at, hold->kind);
  at = wick_encode_int (at, (int64_t) (hold->lock - previous->lock));
  at = wick_encode_uint (at, hold->thread);
  at = wick_encode_uint (at, hold->node);
  at = wick_encode_int (at, (int64_t) (hold->start_us - previous->start_us));
  return wick_encode_uint (at, hold->length_us);
}

bool
wick_decode_next_hold (WickDecoder *body, WickWireHold *hold)
{
  if (!wick_decoder_has_more (body))
    return false;
  hold->kind = wick_decode_uint32 (body);
  hold->lock += (uint64_t) wick_decode_int (body);
  hold->thread = wick_decode_uint32 (body);
  hold->node = wick_decode_uint32 (body);
  hold->start_us += (uint64_t) wick_decode_int (body);
  hold->length_us = wick_decode_uint (body);
  return !body->failed;
}
