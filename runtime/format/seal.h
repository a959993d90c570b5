/* Seals a profile, so that pprof can read it.
 *
 * pprof needs the summed records and the memory map near the start of the file, but they are known
 * only when the recording ends. Sealing reads all chunks, writes those two parts to a new file, and
 * copies the chunks after them. Both functions return 0 or -errno, and leave `fd` open. */
#pragma once

/* Writes the sealed form of the profile `fd` to `out_fd`, which need not be seekable. */
int wick_seal_into (int fd, int out_fd);
/* Replaces the regular file that `fd` is open on with its sealed form; on failure the file stays
 * as it was. -ESTALE if the file is no longer under its name. */
int wick_seal (int fd);
