/* The jitdump that libwick-jit.so keeps for its process. It is a memfd, so it needs no writable
 * folder and leaves nothing behind. Any thread may add to it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

/* A process has only one. Returns its descriptor, which stays open, or -1. */
int wick_memory_dump_open (void);
bool wick_memory_dump_exists (void);

/* Announces code that is there from now on. `places` is its PLACES record, or empty. */
void wick_memory_dump_add_code (const char *name, uintptr_t address, uint64_t size,
                                struct iovec places);
void wick_memory_dump_remove_code (uintptr_t address);
