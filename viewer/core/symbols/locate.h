/* Finds the files of a module, and accepts only those of the recorded build. */
#pragma once

#include "core/symbols/elf-file.h"
#include "core/symbols/types.h"

typedef struct
{
  WickElfFile *image;      /* has the code, or NULL */
  WickElfFile *debug;      /* tells the most, and may be `image`; NULL if nothing was found */
  WickElfFile *shared;     /* the dwz file that `debug` refers to, or NULL */
  WickSymbolStatus status; /* why nothing was found, or that something found was damaged */
  GPtrArray *files;        /* owns the three */
} WickModuleFiles;

/* With `need_code`, a server is asked for the binary even when its debug file is at hand. */
WickModuleFiles *wick_module_files_find (const WickSymbolModule *module,
                                         const WickSymbolOptions *options, gboolean need_code,
                                         GCancellable *cancellable);
void wick_module_files_free (WickModuleFiles *files);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickModuleFiles, wick_module_files_free)
