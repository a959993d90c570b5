#include "core/analysis/summed-spans.h"

#include "core/analysis/selection.h"
#include "core/util/columns.h"
#include "core/util/interner.h"

#include <math.h>

/* Of a file with more summed spans than this, the rest is left out, so that counts fit 32 bits. */
#define MAX_SUMMED_SPANS 3e9

typedef struct
{
  guint32 name;
  double count;
  double total_ns;
} Sum;

static double
get_part_in_range (const WickSummedSpans *spans, const WickFilter *filter)
{
  if (filter == NULL)
    return 1;
  if (spans->end_ns < filter->from_ns || spans->start_ns >= filter->to_ns)
    return 0;
  if (spans->start_ns == spans->end_ns)
    return 1;
  return (double) (MIN (spans->end_ns, filter->to_ns) - MAX (spans->start_ns, filter->from_ns))
         / (double) (spans->end_ns - spans->start_ns);
}

static int
compare_classes (gconstpointer a_data, gconstpointer b_data)
{
  const WickSpanClass *a = a_data, *b = b_data;

  if (a->name != b->name)
    return WICK_COMPARE (a->name, b->name);
  return WICK_COMPARE (wick_span_class_get_mean_ns (a), wick_span_class_get_mean_ns (b));
}

GArray *
wick_list_summed_spans (WickProfile *profile, const WickFilter *filter)
{
  g_autofree guint8 *threads = wick_choose_threads (profile, filter);
  g_autoptr (GArray) sums = g_array_new (FALSE, TRUE, sizeof (Sum));
  GArray *classes = g_array_new (FALSE, FALSE, sizeof (WickSpanClass));
  WickInterner numbers = WICK_INTERNER_INIT (2);
  double n_left = MAX_SUMMED_SPANS;

  for (guint32 i = 0; i < profile->n_summed_spans; i++)
    {
      const WickSummedSpans *spans = &profile->summed_spans[i];
      double part = threads[spans->thread] ? get_part_in_range (spans, filter) : 0;
      guint64 key[] = { spans->name, wick_span_bin_of_length (spans->total_ns / spans->count) };
      guint32 number;
      Sum *sum;

      if (part == 0 || (n_left -= spans->count * part) < 0)
        continue;
      number = wick_interner_add (&numbers, key);
      if (number == sums->len)
        g_array_set_size (sums, number + 1);
      sum = &g_array_index (sums, Sum, number);
      sum->name = spans->name;
      sum->count += spans->count * part;
      sum->total_ns += (double) spans->total_ns * part;
    }
  wick_interner_clear (&numbers);

  for (guint i = 0; i < sums->len; i++)
    {
      const Sum *sum = &g_array_index (sums, Sum, i);
      double count = round (sum->count);
      WickSpanClass spans = { sum->name, (guint32) count,
                              llround (fmin (sum->total_ns * (count / sum->count), 0x1p62)) };

      if (spans.count > 0)
        g_array_append_val (classes, spans);
    }
  g_array_sort (classes, compare_classes);
  return classes;
}
