/* Writes folded stacks, such as `main;step;sin 12`. The count is in periods for time, and in the
 * measure's unit for anything else. */
#include "core/formats/folded/folded-writer.h"

#include "core/analysis/call-tree.h"
#include "core/formats/common/span.h"
#include "core/util/columns.h"
#include "core/util/interner.h"

/* One line of output. Functions that have the same name share it, whatever their module or file. */
typedef struct
{
  guint32 parent;
  const char *name;
  guint64 self_weight;
} Line;

/* The format has no escapes, so `;` becomes `:` and a control character becomes a space. */
static char *
clean_name (const char *name)
{
  GString *text = g_string_new (*name == '\0' ? "_" : NULL);

  for (; *name != '\0'; name = g_utf8_next_char (name))
    {
      gunichar c = g_utf8_get_char (name);

      g_string_append_unichar (text, c == ';' ? ':' : g_unichar_iscntrl (c) ? ' ' : c);
    }
  return g_string_free (text, FALSE);
}

/* `names` gets the cleaned name of each function, which the lines point to. */
static GArray *
list_lines (WickAnalysis *analysis, GStringChunk *names)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (WickCallTree) tree = wick_call_tree_new (analysis);
  g_auto (WickInterner) known = WICK_INTERNER_INIT (2);
  g_autofree const char **name_of = wick_column_new (const char *, profile->n_functions);
  GArray *lines = g_array_new (FALSE, FALSE, sizeof (Line));
  guint32 line = WICK_NONE, node = WICK_ROOT_NODE;
  int depth = 0, line_depth = 0;

  for (guint32 i = 0; i < profile->n_functions; i++)
    {
      g_autofree char *name = clean_name (profile->functions[i].name);

      name_of[i] = g_string_chunk_insert_const (names, name);
    }
  while ((node = wick_call_tree_step (tree, node, &depth)) != WICK_NONE)
    {
      Line added = { .name = name_of[wick_call_tree_get_function (tree, node)] };

      for (; line_depth >= depth; line_depth--)
        line = g_array_index (lines, Line, line).parent;
      added.parent = line;
      line = wick_interner_add (&known, (const guint64[]){ line, (guintptr) added.name });
      line_depth++;
      if (line == lines->len)
        g_array_append_val (lines, added);
      g_array_index (lines, Line, line).self_weight += wick_call_tree_get_self (tree, node).weight;
    }
  return lines;
}

gboolean
wick_write_folded (const WickExportSource *source, GOutputStream *stream, GCancellable *cancellable,
                   GError **error)
{
  const WickProfile *profile = wick_analysis_get_profile (source->analysis);
  g_autoptr (GStringChunk) cleaned = g_string_chunk_new (1 << 16);
  g_autoptr (GArray) lines = list_lines (source->analysis, cleaned);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autoptr (GString) text = g_string_new (NULL);
  guint64 sum = 0, n_written = 0;

  for (guint i = 0; i < lines->len; i++)
    {
      guint64 count;

      /* After a merge of several rates, a weight need not be a whole number of periods. Rounding
       * the running sum keeps the total right. */
      sum += g_array_index (lines, Line, i).self_weight;
      count = wick_profile_to_count (profile, sum) - n_written;
      n_written += count;
      if (count == 0)
        continue;

      for (guint32 at = i; at != WICK_NONE; at = g_array_index (lines, Line, at).parent)
        g_ptr_array_add (names, (gpointer) g_array_index (lines, Line, at).name);
      for (g_string_truncate (text, 0); names->len > 0;)
        {
          g_string_append (text, g_ptr_array_steal_index_fast (names, names->len - 1));
          g_string_append_c (text, names->len > 0 ? ';' : ' ');
        }
      /* A reader would take a line that starts with `#` for a comment. */
      if (text->str[0] == '#')
        g_string_prepend_c (text, '_');
      g_string_append_printf (text, "%" G_GUINT64_FORMAT "\n", count);
      if (!g_output_stream_write_all (stream, text->str, text->len, NULL, cancellable, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
names_a_function (WickBytes name, const WickProfile *profile)
{
  for (guint32 i = 0; i < profile->n_functions; i++)
    if (wick_span_equal (name, wick_bytes_of (profile->functions[i].name)))
      return TRUE;
  return FALSE;
}

/* A list such as `eggs 12` has the same form. So there must also be a stack of several frames, with
 * no space after the `;` as in prose, or the first line must name a function of this profile. */
gboolean
wick_is_folded_output (GBytes *content, const WickExportSource *source)
{
  WickBytes file = wick_span_of_bytes (content);
  const char *end = file.data + file.size;
  gboolean has_stack = FALSE;

  for (const char *at = file.data, *line_end; at < end; at = line_end + 1)
    {
      line_end = memchr (at, '\n', end - at);
      if (line_end == NULL)
        return FALSE;

      WickBytes stack = wick_span_trim (wick_span_between (at, line_end));
      WickBytes count = wick_span_take_last_word (&stack);
      const char *separator = wick_span_find (stack, ";");
      guint64 number;

      if (stack.size == 0 || !wick_span_to_number (count, 10, &number))
        return FALSE;
      has_stack |= separator != NULL && separator[1] != ' ';
      if (at == file.data && !has_stack)
        has_stack = names_a_function (stack, wick_analysis_get_profile (source->analysis));
    }
  return has_stack;
}
