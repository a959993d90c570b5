/* Keeps the list of unwind tables that the program has registered, whether or not it is recorded.
 */
#pragma once

/* Both take no lock of their own, and keep errno. A table that finds no room is left out. */
void wick_frame_tables_add (const void *table);
/* Returns once the collector needs neither the table nor the code that it describes. */
void wick_frame_tables_remove (const void *table);
