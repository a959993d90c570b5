/* An image is an ELF file as the unwinder needs it: its segments, its unwind table and the rules
 * derived from that table. All processes that map the same file share one image.
 *
 * Someone may truncate the file while the collector has it open, and reading a mapping of it would
 * then raise SIGBUS. So the file is never mapped, and is read through a small cache instead. */
#pragma once

#include "unwind/maps.h"
#include "unwind/rule-writer.h"

#include <elf.h>

/* Reads a process's memory and returns the size read, which is short where the memory ends. */
typedef size_t (*WickMemoryReader) (void *data, uintptr_t address, void *bytes, size_t size);

/* The images of all processes, and a cache of their bytes. */
typedef struct WickImages WickImages;

/* The offset of the search table in .eh_frame_hdr. Each of its rows is two 32-bit offsets. */
#define WICK_FRAME_TABLE_OFFSET 12

/* Data that another module reads from an image when it is first needed. The image frees it. */
typedef struct
{
  void *data;
  GDestroyNotify free;
} WickImagePart;

/* Addresses are ELF virtual addresses. */
typedef struct
{
  Elf64_Phdr *segments;
  size_t n_segments;
  uintptr_t frame_header;    /* .eh_frame_hdr */
  uintptr_t n_frame_entries; /* 0 if there is none */
  uint8_t build_id[64];
  size_t build_id_size;
  uint64_t file_size; /* 1 if it is read from memory, so that no file on disk matches it */
  uint64_t mtime_ns;  /* for a deleted file without a build ID, just a distinguishing number */
  WickImagePart frame_index; /* see file-frames.h */
  WickImagePart go_table;    /* see go-frames.h */
  WickImagePart symbols;     /* see symbols.h */

  /* Private. */
  WickImages *owner;
  unsigned n_references;
  uint64_t serial;
  int fd; /* -1 if the image is read from `mappings` */
  uint64_t opened_mtime_ns;
  GArray *mappings;
  WickMemoryReader read_memory;
  void *reader_data;
  GHashTable *rules; /* a WickRuleRange for each address that was asked about */
} WickImage;

WickImages *wick_images_new (void);
void wick_images_free (WickImages *images);

/* Each returns a new reference, or NULL if it is not a 64-bit ELF file. */
/* Takes over `fd`. */
WickImage *wick_images_get_file (WickImages *images, int fd);
/* Reads a file that cannot be opened from the memory where the process has mapped it. The reader
 * must outlive the image. */
WickImage *wick_images_get_mapped (WickImages *images, const WickMaps *maps,
                                   const WickMapping *mapping, WickMemoryReader read_memory,
                                   void *reader_data);
/* The kernel gives every process the same vDSO, so this reads the collector's own. */
WickImage *wick_images_get_vdso (WickImages *images);
/* Takes over `fd`. It also returns NULL if that file has a different build ID than `image`. */
WickImage *wick_image_open_debug_file (const WickImage *image, int fd);
/* Returns NULL for NULL. */
WickImage *wick_image_ref (WickImage *image);
void wick_image_unref (WickImage *image);

/* Returns false if the image is read from a process's memory. */
bool wick_image_has_file (const WickImage *image);
/* Whether no path leads to its file any more. Also true if it is read from memory. */
bool wick_image_is_deleted (const WickImage *image);
/* Whether `path` leads to its file, which it may not in another mount namespace. */
bool wick_image_is_at (const WickImage *image, const char *path);
/* Whether its file has been written to since it was opened. */
bool wick_image_has_changed (const WickImage *image);

/* Allocates zeroed memory for a table that is read from the image, with a NUL after it. Returns
 * NULL if `size` is 0, or exceeds the limit for one table or for all tables together. */
GBytes *wick_image_allocate (WickImage *image, uint64_t size, void **data);
/* Reads at a file offset. Returns whether it could read all `size` bytes. */
bool wick_image_read_file (const WickImage *image, uint64_t offset, void *bytes, size_t size);

/* Reads at an ELF virtual address. Returns whether it could read all `size` bytes. */
bool wick_image_read (WickImage *image, uintptr_t address, void *bytes, size_t size);

/* The image caches rules, so that other processes need not derive them again. Addresses and ranges
 * are ELF virtual addresses. The lookup returns NULL unless a rule was cached for exactly that
 * address. */
const WickRuleRange *wick_image_find_rule (const WickImage *image, uintptr_t address);
void wick_image_cache_rule (WickImage *image, uintptr_t address, WickRuleRange range);
