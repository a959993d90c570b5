/* The call tree, heaviest first, as indented text or as a flat JSON list. */
#include "cli/report-parts.h"
#include "core/analysis/call-tree.h"
#include "core/util/text.h"

#include <glib/gi18n.h>
#include <stdio.h>

/* Deeper rows give their depth as a number, or the output would grow with its square. */
#define MAX_INDENT 60

typedef struct
{
  guint32 node;
  guint32 depth;
  gint64 parent_row;
} Row;

/* Returns whether any child was too light. */
static gboolean
push_children (const WickReport *report, WickCallTree *tree, GArray *waiting, Row child)
{
  g_autoptr (GArray) children = wick_call_tree_get_heaviest_children (tree, child.node);
  guint n_before = waiting->len;

  for (guint i = children->len; i-- > 0;)
    {
      child.node = g_array_index (children, guint32, i);
      if (wick_amount_share (wick_call_tree_get_total (tree, child.node), report->total)
          >= report->min_share)
        g_array_append_val (waiting, child);
    }
  return waiting->len - n_before < children->len;
}

static void
add_object (const WickReport *report, WickCallTree *tree, Row row)
{
  wick_json_stream_open (report->json, NULL, '{');
  wick_json_stream_int (report->json, "parent", row.parent_row);
  wick_json_stream_int (report->json, "depth", row.depth);
  wick_report_add_function (report, wick_call_tree_get_function (tree, row.node));
  wick_json_stream_boolean (report->json, "inlined", wick_call_tree_is_inlined (tree, row.node));
  wick_report_add_amount (report, "self", wick_call_tree_get_self (tree, row.node));
  wick_report_add_amount (report, "total", wick_call_tree_get_total (tree, row.node));
  wick_json_stream_close (report->json, '}');
}

static void
add_cells (const WickReport *report, WickCallTree *tree, Row row, WickTable *table)
{
  guint32 function = wick_call_tree_get_function (tree, row.node);
  WickAmount total = wick_call_tree_get_total (tree, row.node);
  WickAmount self = wick_call_tree_get_self (tree, row.node);
  g_autofree char *name = wick_report_format_name (report, function);
  GString *text = g_string_new (NULL);

  g_string_append_printf (text, "%*s", (int) MIN (row.depth, MAX_INDENT), "");
  if (row.depth > MAX_INDENT)
    g_string_append_printf (text, "[%u] ", row.depth);
  g_string_append_printf (
      text, wick_call_tree_is_inlined (tree, row.node) ? _ ("%s (inlined)") : "%s", name);
  wick_table_take_row (table, wick_report_format_share (report, total),
                       wick_format_weight (report->profile, total.weight),
                       self.weight > 0 ? wick_format_weight (report->profile, self.weight) : NULL,
                       g_string_free (text, FALSE), wick_report_format_module (report, function));
}

void
wick_report_tree (const WickReport *report, gboolean inverted)
{
  g_autoptr (WickCallTree) tree = inverted ? wick_call_tree_new_inverted (report->analysis)
                                           : wick_call_tree_new (report->analysis);
  g_autoptr (GArray) waiting = g_array_new (FALSE, FALSE, sizeof (Row));
  g_autoptr (WickTable) table =
      wick_table_new ("rrrll", _ ("Total %"), _ ("Total"), _ ("Self"),
                      inverted ? _ ("Function, then its callers") : _ ("Function"), _ ("Module"));
  gboolean is_pruned = push_children (report, tree, waiting, (Row){ WICK_ROOT_NODE, 0, -1 });

  if (report->json != NULL)
    wick_json_stream_open (report->json, inverted ? "inverted_tree" : "tree", '[');
  for (gint64 index = 0; waiting->len > 0; index++)
    {
      Row row = g_array_index (waiting, Row, waiting->len - 1);

      g_array_set_size (waiting, waiting->len - 1);
      if (report->json != NULL)
        add_object (report, tree, row);
      else
        add_cells (report, tree, row, table);
      is_pruned |= push_children (report, tree, waiting, (Row){ row.node, row.depth + 1, index });
    }

  if (report->json != NULL)
    wick_json_stream_close (report->json, ']');
  else if (report->total.weight > 0)
    {
      putchar ('\n');
      wick_table_print (table);
      if (is_pruned)
        printf (_ ("Rows below %g%% are left out; --min-percent 0 shows all.\n"),
                100 * report->min_share);
    }
}
