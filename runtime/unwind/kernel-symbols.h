/* The names of the running kernel's functions, from /proc/kallsyms. Needs only GLib.
 *
 * The list gives the start of each symbol and no size, so a function is taken to reach up to the
 * next symbol. Modules and BPF programs lie far apart, with unnamed code between them. An address
 * that is too far from the last symbol before it therefore gets no name. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define WICK_KERNEL_SYMBOLS_PATH "/proc/kallsyms"

typedef struct WickKernelSymbols WickKernelSymbols;

typedef struct
{
  uint64_t start;
  const char *name;
  const char *module; /* such as "ext4"; NULL for the kernel itself */
} WickKernelSymbol;

/* Returns NULL if the file cannot be read, or if the kernel hides the addresses from this user. It
 * takes about 50 ms, so call it only once there is an address to name. */
WickKernelSymbols *wick_kernel_symbols_read (const char *path);
void wick_kernel_symbols_free (WickKernelSymbols *symbols);

/* Returns the function that holds `address`, or NULL. It lasts as long as `symbols`. */
const WickKernelSymbol *wick_kernel_symbols_find (const WickKernelSymbols *symbols,
                                                  uint64_t address);
/* Returns the address of the kernel's own symbol with that name, or 0. */
uint64_t wick_kernel_symbols_get_address (const WickKernelSymbols *symbols, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickKernelSymbols, wick_kernel_symbols_free)
