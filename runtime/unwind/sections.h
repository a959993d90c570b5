/* Reads the sections of an image. The section headers are not loaded into a process, so an image
 * that is read from memory has no sections. */
#pragma once

#include "unwind/image.h"

typedef struct
{
  WickImage *image;
  Elf64_Shdr *headers;
  size_t n_headers;
  GBytes *names; /* or NULL */
} WickSections;

void wick_sections_init (WickSections *sections, WickImage *image);
void wick_sections_clear (WickSections *sections);
/* Returns NULL unless the file has the content of a section with that name. */
const Elf64_Shdr *wick_sections_find (const WickSections *sections, const char *name);
/* Returns the content, decompressed and with a NUL after it. Returns NULL if `header` is NULL, or
 * if the section is damaged or too large. */
GBytes *wick_sections_read (const WickSections *sections, const Elf64_Shdr *header);
bool wick_sections_are_of_go (const WickSections *sections);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickSections, wick_sections_clear)
