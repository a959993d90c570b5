/* Parses JSON with yajl. This is the only code in Wick that reads the text of JSON. */
#pragma once

#include "core/formats/common/json-tree.h"
#include "core/formats/common/reader.h"

#define WICK_JSON_MAX_DEPTH 10000
/* The part of a reader's progress that parsing takes. */
#define WICK_JSON_PARSE_SHARE 0.5

typedef struct
{
  const WickJson *root; /* NULL only if there is no value at all */
  gsize size;           /* of the memory that starts at `root` */
  gsize text_size;
  gboolean is_cut;
  gboolean is_cut_between_values; /* after a whole value of the outermost container */
} WickJsonDocument;

/* Whether the text starts as an object, or as an array of objects. */
gboolean wick_starts_like_json (WickBytes text);

/* Parses the content of `input`. Text that ends early is no error. After an error the document
 * holds what came before it, which often tells the format. Clear the document in either case. */
gboolean wick_json_parse (WickInput *input, WickJsonDocument *document, GError **error);
void wick_json_document_clear (WickJsonDocument *document);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickJsonDocument, wick_json_document_clear)
