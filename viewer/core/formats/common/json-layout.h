/* How a parsed JSON document lies in memory. json-parse.c writes it and json-tree.c reads it.
 *
 * A tree with a node for each value takes ten to twenty times the size of its text. Here the values
 * follow each other in one block, in the order of the text, and take less room than the text does.
 * Each starts with a tag of one byte. A container gives its size, so that it can be skipped. */
#pragma once

#include <glib.h>

enum
{
  WICK_JSON_TAG_END, /* of the values in a container, or in the document */
  WICK_JSON_TAG_NULL,
  WICK_JSON_TAG_FALSE,
  WICK_JSON_TAG_TRUE,
  WICK_JSON_TAG_INTEGER, /* a varint follows */
  WICK_JSON_TAG_DECIMAL, /* two varints follow: the digits and the power of ten */
  /* After each of the next five comes the size of the whole value, in 32 bits. */
  WICK_JSON_TAG_ARRAY,
  WICK_JSON_TAG_OBJECT,    /* keys and values take turns */
  WICK_JSON_TAG_CUT_ARRAY, /* the text ended before the closing bracket */
  WICK_JSON_TAG_CUT_OBJECT,
  WICK_JSON_TAG_LONG_STRING,
  WICK_JSON_TAG_SHORT_STRING,        /* plus its length; the bytes and a NUL follow */
  WICK_JSON_TAG_SMALL_INTEGER = 128, /* plus its value */
};

#define WICK_JSON_HEADER_BYTES 5 /* a tag and a size */

/* The number digits × 10^exponent. Unlike a double, it holds a time since 1970 to the nanosecond.
 */
typedef struct
{
  gint64 digits;
  gint64 exponent;
} WickDecimal;

/* Parses a number in JSON's syntax. Digits past the 18th may be dropped. */
gboolean wick_decimal_parse (const char *text, gsize size, WickDecimal *number);
