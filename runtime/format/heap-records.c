#include "format/heap-records.h"

uint8_t *
wick_encode_heap (uint8_t *at, const WickHeapRecord *record)
{
  at = wick_encode_uint (at, record->interval);
  at = wick_encode_uint (at, record->allocator);
  return wick_encode_uint (at, record->n_lost);
}

bool
wick_decode_heap (WickDecoder *body, WickHeapRecord *record)
{
  record->interval = wick_decode_uint32 (body);
  record->allocator = wick_decode_uint32 (body);
  record->n_lost = wick_decode_uint (body);
  return !body->failed && record->interval > 0;
}

uint8_t *
wick_encode_heap_event (uint8_t *at, const WickWireHeapEvent *event,
                        const WickWireHeapEvent *previous)
{
  at = wick_encode_uint (at, event->is_free ? 0 : event->node);
  at = wick_encode_int (at, (int64_t) (event->serial - previous->serial));
  at = wick_encode_int (at, (int64_t) (event->time_ns - previous->time_ns));
  return event->is_free ? at : wick_encode_uint (wick_encode_uint (at, event->thread), event->size);
}

bool
wick_decode_next_heap_event (WickDecoder *body, WickWireHeapEvent *event)
{
  if (!wick_decoder_has_more (body))
    return false;
  event->node = wick_decode_uint32 (body);
  event->is_free = event->node == 0;
  event->serial += (uint64_t) wick_decode_int (body);
  event->time_ns += (uint64_t) wick_decode_int (body);
  event->thread = event->is_free ? 0 : wick_decode_uint32 (body);
  event->size = event->is_free ? 0 : wick_decode_uint (body);
  return !body->failed;
}

uint8_t *
wick_encode_kept_block (uint8_t *at, const WickWireKeptBlock *block)
{
  return wick_encode_uint (wick_encode_uint (at, block->serial), block->measures);
}

bool
wick_decode_next_kept_block (WickDecoder *body, WickWireKeptBlock *block)
{
  if (!wick_decoder_has_more (body))
    return false;
  block->serial = wick_decode_uint (body);
  block->measures = wick_decode_uint32 (body);
  return !body->failed;
}
