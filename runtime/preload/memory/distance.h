/* Draws the number of bytes until the next sample.
 *
 * The distance is exponentially distributed, so every byte has the same chance whatever came
 * before it, and no pattern of allocations can stay in step with the samples. Only integers are
 * used: the program may trap on floating-point exceptions, and may not have libm. */
#pragma once

#include <stdint.h>

#define WICK_LOG_FRACTION_BITS 24
#define WICK_LN_2_TIMES_2_TO_32 2977044472u

/* SplitMix64. Any value will do as the first `state`. */
static inline uint64_t
wick_draw_random (uint64_t *state)
{
  uint64_t bits = *state += 0x9e3779b97f4a7c15;

  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/* Returns -ln (random / 2^64) × mean, rounded down. */
static inline uint64_t
wick_get_distance (uint64_t random, uint32_t mean)
{
  unsigned n_zeros = __builtin_clzll (random | 1);
  uint64_t mantissa = (random | 1) << n_zeros >> 32; /* from 1 to 2, with 31 bits of fraction */
  uint64_t minus_log2 = (uint64_t) (n_zeros + 1) << WICK_LOG_FRACTION_BITS;

  /* Squaring doubles the logarithm, and so brings its next bit before the point. */
  for (unsigned bit = WICK_LOG_FRACTION_BITS; bit-- > 0;)
    {
      uint64_t square = mantissa * mantissa, is_two_or_more = square >> 63;

      minus_log2 -= is_two_or_more << bit;
      mantissa = square >> (31 + is_two_or_more);
    }
  return (minus_log2 * WICK_LN_2_TIMES_2_TO_32 >> 32) * mean >> WICK_LOG_FRACTION_BITS;
}
