/* Reads folded stacks, which have `outer;inner COUNT` on each line. A count may have decimals.
 *
 * A differential file has `outer;inner BEFORE AFTER` instead. A name can end in a number too, so a
 * file is differential only if every line has two counts and no stack is repeated. A file that
 * nearly is gets a warning. */
#include "core/formats/folded/folded-reader.h"

#include <glib/gi18n.h>

#include "core/formats/common/imported-names.h"
#include "core/formats/common/lines.h"

#define LINES_TO_RECOGNIZE 20
/* A file is nearly differential if at most one line in this many has only one count. */
#define LINES_PER_EXCEPTION 10

typedef struct
{
  WickProfileBuilder *builder;
  GHashTable *frames; /* by name */
  GString *name;
} Reader;

static WickLines
list_lines (WickBytes file)
{
  WickLines lines = wick_lines_of (file);

  lines.keeps_stacks = TRUE;
  return lines;
}

/* Returns the count times `unit`. awk writes a large one as `1.5e+06`. */
static gboolean
parse_count (WickBytes word, guint64 unit, guint64 *number)
{
  const char *mark = wick_span_find (word, "e+");
  guint64 exponent = 0;

  if (mark != NULL
      && !wick_span_to_number (wick_span_between (mark + 2, word.data + word.size), 10, &exponent))
    return FALSE;
  for (; exponent > 0; exponent--)
    if (!g_uint64_checked_mul (&unit, unit, 10))
      return FALSE;
  return wick_span_to_scaled (mark != NULL ? wick_span_between (word.data, mark) : word, unit,
                              number);
}

static gboolean
is_count (WickBytes word)
{
  return parse_count (word, 1, &(guint64){ 0 });
}

/* The stack may be empty, but there must be a space before the count. */
static gboolean
split_line (WickBytes line, WickBytes *stack, WickBytes *count)
{
  *stack = wick_span_trim (line);
  *count = wick_span_take_last_word (stack);
  return count->size < line.size && is_count (*count) && memchr (line.data, 0, line.size) == NULL;
}

static gboolean
split_two_counts (WickBytes line, WickBytes *stack, WickBytes counts[2])
{
  return split_line (line, stack, &counts[1]) && stack->size > 0
         && split_line (wick_span_between (line.data, stack->data + stack->size), stack, counts);
}

static guint
hash_stack (gconstpointer key)
{
  const WickBytes *stack = key;
  guint hash = 0;

  for (gsize i = 0; i < stack->size; i++)
    hash = hash * 33 + (guchar) stack->data[i];
  return hash;
}

static gboolean
stacks_equal (gconstpointer a, gconstpointer b)
{
  return wick_span_equal (*(const WickBytes *) a, *(const WickBytes *) b);
}

/* Returns whether the file is differential. */
static gboolean
check_for_sides (WickInput *input)
{
  g_autoptr (GHashTable) stacks = g_hash_table_new_full (hash_stack, stacks_equal, g_free, NULL);
  WickLines lines = list_lines (input->bytes);
  gboolean is_cut = input->bytes.data[input->bytes.size - 1] != lines.line_end;
  gsize n_lines = 0, n_single = 0, first_exception = 0;
  WickBytes stack, counts[2];

  while (wick_lines_next (&lines))
    {
      gboolean has_two;

      if (!split_line (lines.line, &stack, counts))
        continue;
      has_two = split_two_counts (lines.line, &stack, counts);
      /* The last line of a file that was cut off may have lost its second count. */
      if (!has_two && is_cut && lines.rest.size == 0 && n_lines >= LINES_TO_RECOGNIZE)
        break;
      n_lines++;
      n_single += !has_two;
      if (n_single > LINES_TO_RECOGNIZE && n_single > n_lines / LINES_PER_EXCEPTION)
        return FALSE;
      if (first_exception == 0
          && !(has_two && g_hash_table_add (stacks, g_memdup2 (&stack, sizeof stack))))
        first_exception = lines.number;
    }
  if (first_exception != 0 && n_single <= n_lines / LINES_PER_EXCEPTION)
    wick_profile_builder_add_notice (
        input->builder, WICK_NOTICE_OTHER, WICK_NONE,
        _ ("%s: Its lines end in two numbers, as in a comparison, but line %zu has only one or "
           "repeats a stack. So the first number is read as part of a name."),
        input->name, first_exception);
  return first_exception == 0;
}

/* Many tables and logs have lines that end in a number. So text without any `;` is taken for
 * stacks only if nearly all its lines do. */
static gboolean
recognize (WickBytes bytes)
{
  WickLines lines = list_lines (bytes);
  guint n_lines = 0, n_stacks = 0;
  gboolean has_callers = FALSE;
  WickBytes stack, count;

  for (; n_lines < LINES_TO_RECOGNIZE && wick_lines_next (&lines); n_lines++)
    if (split_line (lines.line, &stack, &count))
      {
        n_stacks++;
        has_callers |= wick_span_find (stack, ";") != NULL;
      }
  return n_stacks > 0 && 2 * n_stacks >= n_lines && (has_callers || n_lines - n_stacks <= 1);
}

static guint32
add_frame (Reader *reader, WickBytes text)
{
  gpointer known;

  g_string_append_len (g_string_truncate (reader->name, 0), text.data, text.size);
  if (g_hash_table_lookup_extended (reader->frames, reader->name->str, NULL, &known))
    return GPOINTER_TO_UINT (known);

  WickFunction function = { .name = reader->name->str, .module = WICK_NONE };
  WickFrame frame = { .function = wick_add_foreign_function (reader->builder, &function) };
  guint32 index = wick_profile_builder_add_frame (reader->builder, &frame);

  g_hash_table_insert (reader->frames, g_strdup (reader->name->str), GUINT_TO_POINTER (index));
  return index;
}

static guint32
add_stack (Reader *reader, WickBytes text)
{
  const char *end = text.data + text.size;
  guint32 stack = WICK_NONE;

  for (const char *start = text.data; start < end;)
    {
      const char *separator = memchr (start, ';', end - start);
      WickBytes name = wick_span_between (start, separator != NULL ? separator : end);

      start += name.size + (separator != NULL);
      name = wick_span_trim (name);
      if (name.size > 0)
        stack = wick_profile_builder_add_stack (reader->builder, stack, add_frame (reader, name));
    }
  return stack;
}

static gboolean
parse_amount (WickBytes count, WickAmount *amount)
{
  if (!parse_count (count, WICK_NOMINAL_PERIOD_NS, &amount->weight))
    return FALSE;
  amount->n_taken = amount->weight > 0 ? MAX (amount->weight / WICK_NOMINAL_PERIOD_NS, 1) : 0;
  return TRUE;
}

static void
add_sides (WickProfileBuilder *builder)
{
  WickMeasure measure = { WICK_MEASURE_BEFORE, WICK_UNIT_COUNT, .noise = WICK_NOISE_STACKS };

  wick_profile_builder_add_measure (builder, &measure);
  measure.name = WICK_MEASURE_AFTER;
  wick_profile_builder_set_default_measure (builder,
                                            wick_profile_builder_add_measure (builder, &measure));
}

static gboolean
read_folded (WickInput *input, GError **error)
{
  g_autoptr (GHashTable) frames = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) name = g_string_new (NULL);
  Reader reader = { input->builder, frames, name };
  WickLines lines = list_lines (input->bytes);
  WickSample sample = { .thread = wick_profile_builder_get_default_thread (input->builder) };
  gboolean has_sides = check_for_sides (input);

  if (has_sides)
    add_sides (input->builder);
  while (wick_lines_next (&lines))
    {
      WickBytes stack, counts[2];
      WickAmount amounts[2];

      if (!wick_lines_advance (&lines, input, error))
        return FALSE;
      if (has_sides ? !split_two_counts (lines.line, &stack, counts)
                    : !split_line (lines.line, &stack, counts))
        {
          wick_lines_reject (&lines);
          continue;
        }
      if (!parse_amount (counts[0], &amounts[0])
          || (has_sides && !parse_amount (counts[1], &amounts[1])))
        {
          g_set_error (error, WICK_ERROR, WICK_ERROR_LIMIT,
                       _ ("The count in line %lu is larger than Wick can add up."),
                       (gulong) lines.number);
          return FALSE;
        }
      sample.stack = add_stack (&reader, stack);
      wick_profile_builder_add_measured_sample (input->builder, &sample, amounts);
    }
  wick_lines_report (&lines, input);
  return TRUE;
}

const WickReader wick_folded_reader = { recognize, read_folded };
