/* An ELF file as the unwinder needs it: its segments, its unwind table and the rules learned from
 * it. One image serves every process that maps the same file.
 *
 * The file is untrusted, and may be changed while we have it open. So it is read and never mapped.
 */
#pragma once

#include "unwind/maps.h"
#include "unwind/rule-writer.h"

#include <elf.h>

/* Stops where memory ends instead of faulting, and returns the size read. */
typedef size_t (*WickMemoryReader) (void *data, uintptr_t address, void *bytes, size_t size);

/* The images of all processes, and a cache of their bytes. */
typedef struct WickImages WickImages;

/* The search table of .eh_frame_hdr starts here, with two 32-bit offsets an entry. */
#define WICK_FRAME_TABLE_OFFSET 12

/* Something that is read from an image when it is first needed, and freed with it. */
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
  uint64_t file_size; /* 1 if it is read from memory, so that no file passes for it */
  uint64_t mtime_ns; /* for a deleted file without a build ID, a number that tells it from others */
  WickImagePart frame_index; /* see file-frames.h */
  WickImagePart symbols;     /* see symbols.h */

  /* Private. */
  WickImages *owner;
  unsigned n_references;
  uint64_t serial;
  int fd; /* or -1, and then it is read from the mappings in `pieces` */
  uint64_t opened_mtime_ns;
  GArray *pieces;
  WickMemoryReader read_memory;
  void *reader_data;
  GHashTable *rules; /* a WickRuleRange for each address that was asked about */
} WickImage;

WickImages *wick_images_new (void);
void wick_images_free (WickImages *images);

/* Each returns a new reference, or NULL if it is not a 64-bit ELF file. */
/* Takes over `fd`. */
WickImage *wick_images_get_file (WickImages *images, int fd);
/* For a file that cannot be opened: reads it where the process has mapped it. The reader must
 * outlive the image. */
WickImage *wick_images_get_mapped (WickImages *images, const WickMaps *maps,
                                   const WickMapping *mapping, WickMemoryReader read_memory,
                                   void *reader_data);
/* The kernel gives every process the same one. */
WickImage *wick_images_get_vdso (WickImages *images);
/* Takes over `fd`. NULL also unless that file has the image's build ID. */
WickImage *wick_image_open_debug_file (const WickImage *image, int fd);
/* Passes NULL on. */
WickImage *wick_image_ref (WickImage *image);
void wick_image_unref (WickImage *image);

/* Or else it is read from memory. */
bool wick_image_has_file (const WickImage *image);
/* Whether no path leads to its file any more. Also true if it is read from memory. */
bool wick_image_is_deleted (const WickImage *image);
/* Whether its file has been written to since it was opened. */
bool wick_image_has_changed (const WickImage *image);

/* Zeroed room for a table that is read from the image, with a NUL after it. NULL if `size` is 0, or
 * more than one table or all tables together may take. */
GBytes *wick_image_allocate (WickImage *image, uint64_t size, void **data);
/* By file offset. Whether all of it could be read. */
bool wick_image_read_file (const WickImage *image, uint64_t offset, void *bytes, size_t size);

/* Whether all of it could be read. */
bool wick_image_read (WickImage *image, uintptr_t address, void *bytes, size_t size);

/* The range is in ELF virtual addresses too. NULL if nothing is kept for this very address. */
const WickRuleRange *wick_image_find_rule (const WickImage *image, uintptr_t address);
void wick_image_keep_rule (WickImage *image, uintptr_t address, WickRuleRange range);
