#include "core/formats/heap/heap-syntax.h"

#include <math.h>

#define GPERFTOOLS_START "heap profile:"
#define JEMALLOC_START "heap_v2/"
#define MAX_COUNT (G_GUINT64_CONSTANT (1) << 60)

static gboolean
take_text (WickBytes *text, const char *start)
{
  gsize size = strlen (start);

  if (text->size < size || memcmp (text->data, start, size) != 0)
    return FALSE;
  *text = wick_span_trim ((WickBytes){ text->data + size, text->size - size });
  return TRUE;
}

static gboolean
take_number (WickBytes *text, guint64 *number)
{
  WickBytes digits = { text->data, 0 };

  while (digits.size < text->size && g_ascii_isdigit (text->data[digits.size]))
    digits.size++;
  *text = wick_span_trim ((WickBytes){ text->data + digits.size, text->size - digits.size });
  return wick_span_to_number (digits, 10, number) && *number < MAX_COUNT;
}

static gboolean
take_pair (WickBytes *text, WickHeapPair *pair)
{
  return take_number (text, &pair->blocks) && take_text (text, ":")
         && take_number (text, &pair->bytes);
}

gboolean
wick_heap_take_counts (WickBytes *text, WickHeapCounts *counts)
{
  return take_pair (text, &counts->pairs[WICK_HEAP_IN_USE]) && take_text (text, "[")
         && take_pair (text, &counts->pairs[WICK_HEAP_ALLOCATED]) && take_text (text, "]");
}

gboolean
wick_heap_take_thread (WickBytes *text, guint64 *number)
{
  *number = G_MAXUINT64;
  return take_text (text, "t") && (take_text (text, "*") || take_number (text, number))
         && take_text (text, ":");
}

gboolean
wick_heap_starts_like_header (WickBytes line)
{
  line = wick_span_trim (line);
  return take_text (&line, GPERFTOOLS_START) || take_text (&line, JEMALLOC_START);
}

static gboolean
parse_period (WickBytes text, guint64 divisor, WickHeapHeader *header)
{
  guint64 period;

  if (!take_number (&text, &period) || text.size > 0)
    return FALSE;
  header->period_bytes = MAX (period / divisor, 1);
  return TRUE;
}

gboolean
wick_heap_parse_header (WickBytes line, WickHeapHeader *header)
{
  *header = (WickHeapHeader){ .period_bytes = 1 };
  line = wick_span_trim (line);
  header->is_jemalloc = take_text (&line, JEMALLOC_START);
  if (header->is_jemalloc)
    return parse_period (line, 1, header);

  if (!take_text (&line, GPERFTOOLS_START) || !wick_heap_take_counts (&line, &header->totals)
      || !take_text (&line, "@"))
    return FALSE;
  if (take_text (&line, "heap_v2/") || take_text (&line, "heapz_v2/"))
    return parse_period (line, 1, header);
  /* The first version gives twice the mean. Go writes that too. */
  if (take_text (&line, "heap/"))
    return parse_period (line, 2, header);
  header->is_growth = take_text (&line, "growth") || take_text (&line, "fragmentation");
  return header->is_growth || take_text (&line, "heapprofile");
}

gboolean
wick_heap_parse_stack (WickBytes text, GArray *runtime_pcs)
{
  g_array_set_size (runtime_pcs, 0);
  if (!take_text (&text, "@"))
    return FALSE;
  while (text.size > 0)
    {
      WickBytes word = wick_span_take_first_word (&text);
      guint64 pc;

      take_text (&word, "0x");
      if (!wick_span_to_number (word, 16, &pc))
        return FALSE;
      g_array_append_val (runtime_pcs, pc);
    }
  return TRUE;
}

gboolean
wick_heap_is_map_heading (WickBytes line)
{
  line = wick_span_trim (line);
  return take_text (&line, "MAPPED_LIBRARIES:") || take_text (&line, "--- Memory map:");
}

/* A block of Z bytes is picked with the chance 1 - e^(-Z/R), where R is the period. As in pprof, Z
 * is taken to be the mean size of the stack's blocks. */
double
wick_heap_get_scale (WickHeapPair sampled, guint64 period_bytes)
{
  if (period_bytes == 1)
    return 1;
  if (sampled.blocks == 0 || sampled.bytes == 0)
    return 0;
  return 1 / -expm1 (-(double) sampled.bytes / (double) sampled.blocks / (double) period_bytes);
}
