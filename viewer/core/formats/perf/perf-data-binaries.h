/* The files that the processes of a perf.data file have mapped, and where to find them now.
 *
 * Names and unwind tables must come from the build that ran. perf lists build IDs when it ends, but
 * not with -z or into a pipe, and it reads them from whichever file has the path by then. So each
 * mapping's inode counts too:
 *
 * - A build ID in the mapping's own record is always right.
 * - A listed build ID is used unless the path has led to another file during the recording.
 * - Without a build ID, the file at the path must have the same inode, and be no newer than the
 *   perf.data file. A file that the user points to is taken on trust. */
#pragma once

#include "core/formats/common/load-options.h"
#include "core/formats/perf/perf-data-fields.h"
#include "core/symbols/types.h"

typedef struct
{
  guint32 index;
  char *path; /* as recorded; NULL for generated code */
  gboolean is_program;

  /* These are set by wick_perf_binaries_locate(). */
  WickSymbolModule symbols;
  gboolean is_found;
  guint64 entry; /* the ELF address of its entry point */

  /* Private. */
  gboolean was_searched;
  WickPerfFileId file;
  char *found_path; /* NULL for this process's vDSO */
  char *build_id;
  GArray *code_segments;
} WickPerfBinary;

typedef struct _WickPerfBinaries WickPerfBinaries;

/* Goes over the file's mappings once, if it lists build IDs. `mtime_ns` is that of the file, or 0.
 */
WickPerfBinaries *wick_perf_binaries_new (const WickPerfDataHeader *header,
                                          const WickLoadOptions *options, guint64 mtime_ns,
                                          GCancellable *cancellable);
void wick_perf_binaries_free (WickPerfBinaries *binaries);

/* Returns the same binary for all mappings of one file, and one for all generated code. */
WickPerfBinary *wick_perf_binaries_add (WickPerfBinaries *binaries,
                                        const WickPerfDataMapping *mapping);
WickPerfBinary *wick_perf_binaries_get (const WickPerfBinaries *binaries, guint32 index);
/* Looks for the file, the first time that it is called for a binary. Returns `is_found`. */
gboolean wick_perf_binaries_locate (WickPerfBinaries *binaries, WickPerfBinary *binary);

/* Converts an offset in the file to the kind of address that `symbols` takes. Returns FALSE if the
 * file was found, but has no code there. */
gboolean wick_perf_binary_translate (const WickPerfBinary *binary, guint64 file_offset,
                                     guint64 *address);
/* Whether it was found to be the vDSO of the running kernel, which has no file. */
gboolean wick_perf_binary_is_own_vdso (const WickPerfBinary *binary);
/* Opens the file that was found, or returns -1. */
int wick_perf_binary_open (const WickPerfBinary *binary);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickPerfBinaries, wick_perf_binaries_free)
