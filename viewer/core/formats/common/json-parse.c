/* yajl checks the syntax and reports each value in turn, and this file appends the value to the
 * block that json-layout.h describes. json-glib is not used because it builds a tree with a node
 * for each value, and reads nothing of a text that ends early. */
#include "core/formats/common/json-parse.h"

#include "core/formats/common/json-layout.h"
#include "core/formats/common/span.h"
#include "core/util/columns.h"

#include <glib/gi18n.h>
#include <yajl/yajl_parse.h>

#define VALUES_PER_PROGRESS 65536
#define MAX_NUMBER_BYTES 21 /* a tag and two varints */
#define MAX_SHORT_STRING (WICK_JSON_TAG_SMALL_INTEGER - WICK_JSON_TAG_SHORT_STRING - 1)
/* Always free, so that the open containers can be closed even when memory has run out. */
#define SPARE_BYTES (WICK_JSON_MAX_DEPTH + 2)

typedef struct
{
  WickInput *input;
  yajl_handle yajl;
  GError *error;
  guint8 *block;
  gsize size, capacity;
  guint n_values;
  gsize key_end; /* the size after the latest key */
  guint depth;
  guint32 open[WICK_JSON_MAX_DEPTH]; /* where each open container starts */
} Parser;

static WickBytes
skip_byte_order_mark (WickBytes text)
{
  return text.size >= 3 && memcmp (text.data, "\xef\xbb\xbf", 3) == 0
             ? (WickBytes){ text.data + 3, text.size - 3 }
             : text;
}

gboolean
wick_starts_like_json (WickBytes text)
{
  WickBytes all = wick_span_trim (skip_byte_order_mark (text)), rest;

  if (all.size == 0 || (*all.data != '{' && *all.data != '['))
    return FALSE;
  rest = wick_span_trim ((WickBytes){ all.data + 1, all.size - 1 });
  return rest.size <= 1 || *rest.data == (*all.data == '{' ? '"' : '{');
}

static G_GNUC_NO_INLINE gboolean
grow (Parser *parser, gsize n_bytes)
{
  gsize capacity = (parser->size + n_bytes + SPARE_BYTES) / 2 * 3;
  guint8 *block = NULL;

  capacity = MIN (capacity, G_MAXUINT32);
  if (parser->size + n_bytes + SPARE_BYTES <= capacity)
    block = wick_column_try_resize (parser->block, capacity);
  if (block == NULL)
    {
      g_set_error_literal (&parser->error, WICK_ERROR, WICK_ERROR_LIMIT,
                           _ ("The profile needs more memory than there is."));
      return FALSE;
    }
  parser->block = block;
  parser->capacity = capacity;
  return TRUE;
}

static G_GNUC_NO_INLINE gboolean
report_progress (Parser *parser)
{
  double share = (double) yajl_get_bytes_consumed (parser->yajl) / parser->input->bytes.size;

  return wick_input_advance (parser->input, NULL, share * WICK_JSON_PARSE_SHARE, &parser->error);
}

/* Makes room for a value of at most that size. */
static inline gboolean
prepare (Parser *parser, gsize n_bytes)
{
  return (++parser->n_values % VALUES_PER_PROGRESS != 0 || report_progress (parser))
         && (parser->size + n_bytes + SPARE_BYTES <= parser->capacity || grow (parser, n_bytes));
}

static inline void
put_byte (Parser *parser, guint8 byte)
{
  parser->block[parser->size++] = byte;
}

static inline void
put_varint (Parser *parser, gint64 value)
{
  guint64 bits = (guint64) ABS (value) << 1 | (value < 0);

  for (; bits >= 0x80; bits >>= 7)
    put_byte (parser, bits | 0x80);
  put_byte (parser, bits);
}

/* Fills in the size of the value that starts at `start` and has just ended. */
static inline void
set_size (Parser *parser, gsize start)
{
  guint32 size = parser->size - start;

  memcpy (parser->block + start + 1, &size, sizeof size);
}

static int
add_tag (Parser *parser, guint8 tag)
{
  if (!prepare (parser, 1))
    return FALSE;
  put_byte (parser, tag);
  return TRUE;
}

static int
on_null (void *parser)
{
  return add_tag (parser, WICK_JSON_TAG_NULL);
}

static int
on_boolean (void *parser, int value)
{
  return add_tag (parser, value ? WICK_JSON_TAG_TRUE : WICK_JSON_TAG_FALSE);
}

static int
on_number (void *data, const char *text, size_t size)
{
  Parser *parser = data;
  WickDecimal number;

  wick_decimal_parse (text, size, &number);
  if (number.exponent == 0 && number.digits >= 0
      && number.digits <= G_MAXUINT8 - WICK_JSON_TAG_SMALL_INTEGER)
    return add_tag (parser, WICK_JSON_TAG_SMALL_INTEGER + number.digits);
  if (!prepare (parser, MAX_NUMBER_BYTES))
    return FALSE;
  put_byte (parser, number.exponent == 0 ? WICK_JSON_TAG_INTEGER : WICK_JSON_TAG_DECIMAL);
  put_varint (parser, number.digits);
  if (number.exponent != 0)
    put_varint (parser, number.exponent);
  return TRUE;
}

static int
on_string (void *data, const unsigned char *text, size_t size)
{
  Parser *parser = data;
  gsize start = parser->size;
  gboolean is_long = size > MAX_SHORT_STRING;
  guint8 *copy;

  if (!prepare (parser, WICK_JSON_HEADER_BYTES + size + 1))
    return FALSE;
  put_byte (parser, is_long ? WICK_JSON_TAG_LONG_STRING : WICK_JSON_TAG_SHORT_STRING + size);
  copy = parser->block + start + (is_long ? WICK_JSON_HEADER_BYTES : 1);
  /* A NUL would end the string. The builder shows the invalid byte in its place as U+FFFD. */
  for (gsize i = 0; i < size; i++)
    copy[i] = text[i] != '\0' ? text[i] : 0xff;
  parser->size = copy + size - parser->block;
  put_byte (parser, '\0');
  if (is_long)
    set_size (parser, start);
  return TRUE;
}

static int
on_key (void *data, const unsigned char *text, size_t size)
{
  Parser *parser = data;

  if (!on_string (parser, text, size))
    return FALSE;
  parser->key_end = parser->size;
  return TRUE;
}

static int
open_container (Parser *parser, guint8 tag)
{
  if (parser->depth == WICK_JSON_MAX_DEPTH)
    {
      g_set_error (&parser->error, WICK_ERROR, WICK_ERROR_LIMIT,
                   _ ("The JSON is nested deeper than the limit of %d levels."),
                   WICK_JSON_MAX_DEPTH);
      return FALSE;
    }
  if (!prepare (parser, WICK_JSON_HEADER_BYTES))
    return FALSE;
  parser->open[parser->depth++] = parser->size;
  parser->block[parser->size] = tag;
  parser->size += WICK_JSON_HEADER_BYTES;
  return TRUE;
}

static int
on_object (void *parser)
{
  return open_container (parser, WICK_JSON_TAG_OBJECT);
}

static int
on_array (void *parser)
{
  return open_container (parser, WICK_JSON_TAG_ARRAY);
}

static int
on_end (void *data)
{
  Parser *parser = data;

  put_byte (parser, WICK_JSON_TAG_END);
  set_size (parser, parser->open[--parser->depth]);
  return TRUE;
}

static void
close_document (Parser *parser)
{
  if (parser->depth > 0 && parser->key_end == parser->size)
    put_byte (parser, WICK_JSON_TAG_NULL);
  while (parser->depth > 0)
    {
      parser->block[parser->open[parser->depth - 1]] +=
          WICK_JSON_TAG_CUT_ARRAY - WICK_JSON_TAG_ARRAY;
      on_end (parser);
    }
  put_byte (parser, WICK_JSON_TAG_END);
}

static void
set_syntax_error (Parser *parser, WickBytes text)
{
  gsize offset = MIN (yajl_get_bytes_consumed (parser->yajl), text.size);
  unsigned char *cause = yajl_get_error (parser->yajl, FALSE, NULL, 0);
  gulong line = 1, column = 0;

  for (gsize i = 0; i < offset; i++, column++)
    if (text.data[i] == '\n')
      {
        line++;
        column = -1;
      }
  g_set_error (&parser->error, WICK_ERROR, WICK_ERROR_CORRUPT,
               _ ("The JSON is invalid at line %lu, column %lu (%s)."), line, MAX (column, 1),
               g_strchomp ((char *) cause));
  yajl_free_error (parser->yajl, cause);
}

gboolean
wick_json_parse (WickInput *input, WickJsonDocument *document, GError **error)
{
  static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
  };
  g_autofree Parser *parser = g_new0 (Parser, 1);
  WickBytes text = skip_byte_order_mark (input->bytes);

  *document = (WickJsonDocument){ .text_size = input->bytes.size };
  parser->input = input;
  if (!grow (parser, text.size))
    {
      g_propagate_error (error, parser->error);
      return FALSE;
    }
  parser->yajl = yajl_alloc (&callbacks, NULL, parser);
  yajl_config (parser->yajl, yajl_dont_validate_strings, TRUE);
  /* In one call, because yajl scans a string again for each piece of the text that it spans. */
  if (yajl_parse (parser->yajl, (const guint8 *) text.data, text.size) == yajl_status_error)
    set_syntax_error (parser, text);
  yajl_free (parser->yajl);

  document->is_cut = parser->depth > 0;
  document->is_cut_between_values = parser->depth == 1;
  close_document (parser);
  document->root = (const WickJson *) parser->block;
  document->size = parser->size;
  if (*parser->block == WICK_JSON_TAG_END)
    wick_json_document_clear (document);
  if (parser->error != NULL)
    g_propagate_error (error, parser->error);
  return parser->error == NULL;
}

void
wick_json_document_clear (WickJsonDocument *document)
{
  g_free ((gpointer) document->root);
  document->root = NULL;
}
