/* Keeps the list of unwind tables that the program has registered, whether or not it is recorded.
 */
#pragma once

/* Adding and removing take no lock of their own, and preserve errno. If the list is full, the table
 * is not added. */
void wick_frame_tables_add (const void *table);
/* Returns once the collector needs neither the table nor the code that it describes. */
void wick_frame_tables_remove (const void *table);
