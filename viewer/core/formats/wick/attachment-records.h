/* Writes and reads the SOURCE and VIEW records of a cpuprofile.
 *
 * A source file or a view can be longer than a chunk, so it is cut into pieces. Each piece says
 * what it belongs to and where, so that a lost chunk loses one text and never joins parts of two.
 * These records have chunks of their own, which lets a writer drop them line by line. */
#pragma once

#include "core/profile/attachments.h"
#include "format/cursor.h"

/* Appends chunks to `lines`. `sources` holds WickStoredSource pointers, and `view` may be NULL. */
void wick_write_attachments (GPtrArray *sources, GBytes *view, GString *lines);

/* The tag of the chunk's next record if that is SOURCE or VIEW, and otherwise 0. */
unsigned wick_chunk_get_attachment_tag (const WickChunk *chunk);

typedef struct _WickAttachmentReader WickAttachmentReader;

WickAttachmentReader *wick_attachment_reader_new (WickProfileBuilder *builder);
void wick_attachment_reader_free (WickAttachmentReader *reader);
/* Reads the cursor's current chunk. Returns FALSE if it is damaged, or follows a missing one. */
gboolean wick_attachment_reader_add_chunk (WickAttachmentReader *reader, WickCursor *cursor);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickAttachmentReader, wick_attachment_reader_free)
