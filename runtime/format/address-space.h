/* Gives the modules of all processes their places in one address space.
 *
 * pprof expects a profile to have one memory map, but different processes can have different
 * modules at the same address. A module keeps the address at which it was first seen, unless
 * another module is already there. In that case it is moved to an unused range. */
#pragma once

#include "format/records.h"

typedef struct WickAddressSpace WickAddressSpace;

WickAddressSpace *wick_address_space_new (void);
void wick_address_space_free (WickAddressSpace *space);

/* Returns the bias that turns the module's ELF addresses into addresses of this space. */
uint64_t wick_address_space_place (WickAddressSpace *space, const WickModuleRecord *module);
/* Writes the modules in the form of /proc/PID/maps. Returns 0 or -errno. */
int wick_address_space_write (const WickAddressSpace *space, int fd);
