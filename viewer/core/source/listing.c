#include "core/source/listing.h"

#include "core/util/columns.h"
#include "core/util/text.h"

#define TAB_COLUMNS 8
#define PARAGRAPH_SEPARATOR "\342\200\251"

WickListing *
wick_listing_new (WickProfile *profile, guint32 function)
{
  WickListing *listing = g_atomic_rc_box_new0 (WickListing);

  listing->profile = g_object_ref (profile);
  listing->function = function;
  listing->rows = g_array_new (FALSE, FALSE, sizeof (WickListingRow));
  listing->strings = g_string_chunk_new (1 << 16);
  return listing;
}

static void
clear_listing (gpointer data)
{
  WickListing *listing = data;

  g_string_chunk_free (listing->strings);
  g_array_unref (listing->rows);
  g_free (listing->path);
  g_free (listing->warning);
  g_object_unref (listing->profile);
}

WickListing *
wick_listing_ref (WickListing *listing)
{
  return g_atomic_rc_box_acquire (listing);
}

void
wick_listing_unref (WickListing *listing)
{
  g_atomic_rc_box_release_full (listing, clear_listing);
}

void
wick_listing_add_row (WickListing *listing, WickBytes text, guint64 address, guint32 size)
{
  g_autofree char *valid = g_utf8_make_valid (text.data, text.size);
  g_autoptr (GString) spaced = g_string_sized_new (text.size);
  g_autofree char *escaped = NULL;
  WickListingRow row = { .address = address, .size = size };
  guint column = 0;

  for (const char *at = valid; *at != '\0'; at++)
    if (*at == '\t' || *at == '\f')
      do
        g_string_append_c (spaced, ' ');
      while (++column % TAB_COLUMNS != 0);
    else
      {
        g_string_append_c (spaced, *at);
        column += (*at & 0xc0) != 0x80;
      }
  /* A text view would start a line there, and a compiler does not. */
  g_string_replace (spaced, PARAGRAPH_SEPARATOR, " ", 0);
  escaped = wick_escape_controls (g_strchomp (spaced->str));
  row.text = g_string_chunk_insert (listing->strings, escaped);
  g_array_append_val (listing->rows, row);
}

/* A heading has the address of the instruction after it, so the rows are sorted. */
static guint32
find_instruction (const WickListing *listing, guint64 address)
{
  const WickListingRow *rows = (const WickListingRow *) listing->rows->data;
  guint32 low = 0, high = listing->rows->len;

  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;

      if (rows[middle].address + rows[middle].size <= address)
        low = middle + 1;
      else
        high = middle;
    }
  return low < listing->rows->len && rows[low].address <= address ? low : WICK_NONE;
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  const WickRowAmount *x = a, *y = b;

  return WICK_COMPARE (x->row, y->row);
}

GArray *
wick_listing_count (const WickListing *listing, WickAnalysis *analysis)
{
  g_autoptr (GArray) places = listing->file != NULL
                                  ? wick_list_function_lines (analysis, listing->function)
                                  : wick_list_addresses (analysis, listing->function);
  GArray *amounts = g_array_new (FALSE, FALSE, sizeof (WickRowAmount));
  WickRowAmount *last = NULL;
  guint n_kept = 0;

  for (guint i = 0; i < places->len; i++)
    {
      const WickLineRow *place = &g_array_index (places, WickLineRow, i);
      WickRowAmount amount = { WICK_NONE, place->self, place->total };

      if (listing->file == NULL)
        amount.row = find_instruction (listing, place->address);
      else if (place->file == listing->file)
        amount.row = place->line - 1;
      if (amount.row < listing->rows->len)
        g_array_append_val (amounts, amount);
    }

  /* A call is sampled at its first byte and is on the stack with its last. */
  g_array_sort (amounts, compare_rows);
  for (guint i = 0; i < amounts->len; i++)
    {
      WickRowAmount amount = g_array_index (amounts, WickRowAmount, i);

      if (last != NULL && last->row == amount.row)
        {
          wick_amount_add (&last->self, amount.self);
          wick_amount_add (&last->total, amount.total);
        }
      else
        *(last = &g_array_index (amounts, WickRowAmount, n_kept++)) = amount;
    }
  return g_array_set_size (amounts, n_kept);
}

const WickRowAmount *
wick_row_amounts_find (GArray *amounts, guint32 row)
{
  guint index;

  if (!g_array_binary_search (amounts, &(WickRowAmount){ .row = row }, compare_rows, &index))
    return NULL;
  return &g_array_index (amounts, WickRowAmount, index);
}
