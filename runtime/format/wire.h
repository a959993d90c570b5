/* Encodes and decodes the fields that all records consist of. Numbers are LEB128: seven bits in
 * each byte, lowest first, with the top bit set in every byte but the last. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define WICK_UINT_MAX_BYTES 10

/* Borrowed bytes, not NUL-terminated and in no particular encoding. */
typedef struct
{
  const char *data;
  size_t size;
} WickBytes;

/* Reading past the end sets `failed` and yields zeros, so one check can follow many reads. */
typedef struct
{
  const uint8_t *at;
  const uint8_t *end;
  bool failed;
} WickDecoder;

static inline WickBytes
wick_bytes_of (const char *text)
{
  return (WickBytes){ text, text != NULL ? strlen (text) : 0 };
}

/* Encoders write at `at`, where the caller has made room, and return the new end. */
static inline uint8_t *
wick_encode_uint (uint8_t *at, uint64_t value)
{
  for (; value >= 0x80; value >>= 7)
    *at++ = (uint8_t) (value | 0x80);
  *at++ = (uint8_t) value;
  return at;
}

static inline uint8_t *
wick_encode_int (uint8_t *at, int64_t value)
{
  return wick_encode_uint (at, ((uint64_t) value << 1) ^ (uint64_t) (value >> 63));
}

/* Writes only the first `limit` bytes. */
static inline uint8_t *
wick_encode_bytes (uint8_t *at, WickBytes bytes, size_t limit)
{
  size_t size = bytes.size < limit ? bytes.size : limit;

  at = wick_encode_uint (at, size);
  if (size > 0)
    memcpy (at, bytes.data, size);
  return at + size;
}

/* The bytes are swapped because the low bits of a round number are zero, and LEB128 leaves out only
 * high zeros. */
static inline uint8_t *
wick_encode_double (uint8_t *at, double value)
{
  uint64_t bits;

  memcpy (&bits, &value, sizeof bits);
  return wick_encode_uint (at, __builtin_bswap64 (bits));
}

static inline bool
wick_decoder_has_more (const WickDecoder *decoder)
{
  return decoder->at < decoder->end;
}

static inline void
wick_decoder_fail (WickDecoder *decoder)
{
  decoder->failed = true;
  decoder->at = decoder->end;
}

static inline uint64_t
wick_decode_uint (WickDecoder *decoder)
{
  uint64_t value = 0, word = UINT64_MAX, ends;

  /* The length of a number is unpredictable, so a branch for each byte would often be mispredicted.
   * A number of up to eight bytes is therefore decoded from one word, without a loop. */
  if (decoder->end - decoder->at >= (ptrdiff_t) sizeof word)
    memcpy (&word, decoder->at, sizeof word);
  word = le64toh (word);
  ends = ~word & 0x8080808080808080;
  if (ends != 0)
    {
      decoder->at += __builtin_ctzll (ends) / 8 + 1;
      word &= ends ^ (ends - 1);
      word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
      word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
      return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
    }

  for (unsigned shift = 0; shift < 64 && decoder->at < decoder->end; shift += 7)
    {
      uint8_t byte = *decoder->at++;

      value |= (uint64_t) (byte & 0x7f) << shift;
      if (byte < 0x80)
        return value;
    }
  wick_decoder_fail (decoder);
  return 0;
}

static inline uint32_t
wick_decode_uint32 (WickDecoder *decoder)
{
  uint64_t value = wick_decode_uint (decoder);

  if (value <= UINT32_MAX)
    return (uint32_t) value;
  wick_decoder_fail (decoder);
  return 0;
}

static inline int64_t
wick_decode_int (WickDecoder *decoder)
{
  uint64_t value = wick_decode_uint (decoder);

  return (int64_t) ((value >> 1) ^ -(value & 1));
}

static inline WickBytes
wick_decode_bytes (WickDecoder *decoder)
{
  uint64_t size = wick_decode_uint (decoder);
  WickBytes bytes = { (const char *) decoder->at, 0 };

  if (size > (uint64_t) (decoder->end - decoder->at))
    {
      wick_decoder_fail (decoder);
      return bytes;
    }
  bytes.size = size;
  decoder->at += size;
  return bytes;
}

static inline double
wick_decode_double (WickDecoder *decoder)
{
  uint64_t bits = __builtin_bswap64 (wick_decode_uint (decoder));
  double value;

  memcpy (&value, &bits, sizeof value);
  return value;
}
