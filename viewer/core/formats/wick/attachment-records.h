/* Writes and reads the SOURCE, VIEW and TABLES records of a cpuprofile.
 *
 * Each of their texts can be longer than a chunk, so it is cut into pieces. Each piece says
 * what it belongs to and where, so that a lost chunk loses one text and never joins parts of two.
 * These records have chunks of their own, which lets a writer drop them line by line. */
#pragma once

#include "core/profile/attachments.h"
#include "format/cursor.h"

#define WICK_MAX_TABLES_BYTES (1 << 30)

/* Appends chunks to `lines`. `sources` holds WickStoredSource pointers, and `view` may be NULL. */
void wick_write_attachments (GPtrArray *sources, GBytes *view, GString *lines);
void wick_write_tables_chunks (GBytes *tables, GString *lines);

/* The tag of the chunk's next record if that is one of the three, and otherwise 0. */
unsigned wick_chunk_get_attachment_tag (const WickChunk *chunk);

typedef struct _WickAttachmentReader WickAttachmentReader;

WickAttachmentReader *wick_attachment_reader_new (WickProfileBuilder *builder);
void wick_attachment_reader_free (WickAttachmentReader *reader);
/* Reads the cursor's current chunk. Returns FALSE if it is damaged, or follows a missing one. */
gboolean wick_attachment_reader_add_chunk (WickAttachmentReader *reader, WickCursor *cursor);
/* Whether any chunk had a TABLES record. `tables` gets their text, which the reader owns, or NULL
 * if that is not whole. */
gboolean wick_attachment_reader_get_tables (WickAttachmentReader *reader, GBytes **tables);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickAttachmentReader, wick_attachment_reader_free)
