/* A fast hash for numbers. It does not resist an attacker who looks for collisions. */
#pragma once

#include <stdint.h>

/* Mixes `value` into `hash`. */
static inline uint64_t
wick_hash_step (uint64_t hash, uint64_t value)
{
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 29);
}
