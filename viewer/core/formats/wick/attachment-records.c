#include "core/formats/wick/attachment-records.h"

#include "core/formats/common/span.h"

#define MAX_TEXT_BYTES (64 << 20)
#define PIECE_BYTES 40000
G_STATIC_ASSERT (PIECE_BYTES + WICK_MAX_STRING_BYTES + 5 * WICK_UINT_MAX_BYTES
                 <= WICK_RECORD_MAX_BYTES);

/* What all pieces of one text have in common. */
typedef struct
{
  guint64 stream;
  unsigned tag;
  guint64 size;
  guint64 mtime_ns;
  char *name;
} Whole;

struct _WickAttachmentReader
{
  WickProfileBuilder *builder;
  Whole whole;
  GByteArray *text; /* the pieces so far, or NULL between texts */
  gboolean has_tables;
  GBytes *tables;
};

static void
write_pieces (WickChunkWriter *writer, unsigned tag, const char *name, guint64 mtime_ns,
              GBytes *bytes)
{
  guint8 *body = g_malloc (WICK_RECORD_MAX_BYTES);
  WickBytes text = wick_span_of_bytes (bytes);

  for (gsize offset = 0; offset < text.size; offset += PIECE_BYTES)
    {
      guint8 *at = wick_encode_uint (wick_encode_uint (body, text.size), offset);

      at = wick_encode_bytes (at, (WickBytes){ text.data + offset, text.size - offset },
                              PIECE_BYTES);
      if (tag == WICK_TAG_SOURCE)
        at = wick_encode_bytes (wick_encode_uint (at, mtime_ns), wick_bytes_of (name),
                                WICK_MAX_STRING_BYTES);
      wick_chunk_writer_add (writer, tag, body, at - body);
    }
  g_free (body);
}

static WickChunkWriter *
start_stream (GString *lines)
{
  WickChunkWriter *writer = g_new (WickChunkWriter, 1);

  wick_chunk_writer_init (writer, (guint64) g_random_int () << 32 | g_random_int () | 1,
                          wick_append_line, lines);
  return writer;
}

void
wick_write_tables_chunks (GBytes *tables, GString *lines)
{
  g_autofree WickChunkWriter *writer = start_stream (lines);

  write_pieces (writer, WICK_TAG_TABLES, NULL, 0, tables);
  wick_chunk_writer_flush (writer);
}

void
wick_write_attachments (GPtrArray *sources, GBytes *view, GString *lines)
{
  g_autofree WickChunkWriter *writer = start_stream (lines);

  for (guint i = 0; i < sources->len; i++)
    {
      const WickStoredSource *source = sources->pdata[i];

      write_pieces (writer, WICK_TAG_SOURCE, source->file, source->mtime_ns, source->text);
    }
  wick_chunk_writer_flush (writer);
  if (view != NULL)
    write_pieces (writer, WICK_TAG_VIEW, NULL, 0, view);
  wick_chunk_writer_flush (writer);
}

static gboolean
is_attachment_tag (unsigned tag)
{
  return tag == WICK_TAG_SOURCE || tag == WICK_TAG_VIEW || tag == WICK_TAG_TABLES;
}

unsigned
wick_chunk_get_attachment_tag (const WickChunk *chunk)
{
  unsigned tag = wick_decoder_has_more (&chunk->records) ? *chunk->records.at : 0;

  return is_attachment_tag (tag) ? tag : 0;
}

WickAttachmentReader *
wick_attachment_reader_new (WickProfileBuilder *builder)
{
  WickAttachmentReader *reader = g_new0 (WickAttachmentReader, 1);

  reader->builder = builder;
  return reader;
}

static void
forget_text (WickAttachmentReader *reader)
{
  g_clear_pointer (&reader->text, g_byte_array_unref);
  g_clear_pointer (&reader->whole.name, g_free);
}

void
wick_attachment_reader_free (WickAttachmentReader *reader)
{
  forget_text (reader);
  g_clear_pointer (&reader->tables, g_bytes_unref);
  g_free (reader);
}

static gboolean
is_same_whole (const Whole *a, const Whole *b)
{
  return a->stream == b->stream && a->tag == b->tag && a->size == b->size
         && a->mtime_ns == b->mtime_ns && g_strcmp0 (a->name, b->name) == 0;
}

static void
finish_text (WickAttachmentReader *reader)
{
  g_autoptr (GBytes) text = g_byte_array_free_to_bytes (g_steal_pointer (&reader->text));

  if (reader->whole.tag == WICK_TAG_VIEW)
    wick_profile_builder_set_view (reader->builder, text);
  else if (reader->whole.tag == WICK_TAG_TABLES)
    {
      g_clear_pointer (&reader->tables, g_bytes_unref);
      reader->tables = g_steal_pointer (&text);
    }
  else
    wick_profile_builder_add_source (
        reader->builder, &(WickStoredSource){ reader->whole.name, text, reader->whole.mtime_ns });
}

/* Memory grows only with the pieces that are there, whatever size a record claims. */
static gboolean
read_piece (WickAttachmentReader *reader, WickCursor *cursor)
{
  WickDecoder *body = &cursor->body;
  Whole whole = { cursor->chunk.id.stream, cursor->tag, .size = wick_decode_uint (body) };
  guint64 offset = wick_decode_uint (body);
  WickBytes piece = wick_decode_bytes (body);
  guint64 max_size = whole.tag == WICK_TAG_TABLES ? WICK_MAX_TABLES_BYTES : MAX_TEXT_BYTES;
  g_autofree char *name = NULL;

  reader->has_tables |= whole.tag == WICK_TAG_TABLES;
  if (whole.tag == WICK_TAG_SOURCE)
    {
      WickBytes file;

      whole.mtime_ns = wick_decode_uint (body);
      file = wick_decode_bytes (body);
      whole.name = name = g_strndup (file.data, file.size);
    }
  if (body->failed || whole.size > max_size || offset > whole.size
      || piece.size > whole.size - offset)
    return FALSE;
  if (offset == 0)
    {
      forget_text (reader);
      reader->whole = whole;
      reader->whole.name = g_steal_pointer (&name);
      reader->text = g_byte_array_new ();
    }
  else if (reader->text == NULL || offset != reader->text->len
           || !is_same_whole (&whole, &reader->whole))
    return FALSE;

  g_byte_array_append (reader->text, (const guint8 *) piece.data, piece.size);
  if (reader->text->len == whole.size)
    finish_text (reader);
  return TRUE;
}

gboolean
wick_attachment_reader_add_chunk (WickAttachmentReader *reader, WickCursor *cursor)
{
  gboolean is_whole = TRUE;

  while (wick_cursor_next_in_chunk (cursor))
    if (is_attachment_tag (cursor->tag))
      is_whole &= read_piece (reader, cursor);
  return is_whole && !cursor->chunk.records.failed;
}

gboolean
wick_attachment_reader_get_tables (WickAttachmentReader *reader, GBytes **tables)
{
  *tables = reader->tables;
  return reader->has_tables;
}
