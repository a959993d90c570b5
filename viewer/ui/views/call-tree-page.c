/* The Call Tree view shows the tree as a table of the rows whose ancestors are all expanded.
 *
 * Every change of the filter builds a new tree with new node numbers, and the expanded rows must
 * stay expanded. A row is therefore identified by a hash of the functions on its path, and the view
 * keeps the set of hashes that are expanded. */
#include "config.h"

#include <glib/gi18n.h>

#include "core/analysis/translate.h"
#include "render/describe.h"
#include "ui/views/pages.h"
#include "ui/widgets/function-columns.h"

#define MAX_EXPANDED_AT_ONCE 10000
#define HEAVIEST_PATH_LEVELS 200
#define HEAVIEST_INVERTED_LEVELS 3 /* More would push other hot functions out of view. */

typedef struct
{
  WickFunctionRow function;
  guint32 node, depth;
  guint64 path_hash;
} Row;

typedef struct
{
  WickDocument *document;
  WickTableView *table;
  WickCallTree *tree;
  WickFunctionOrder order;
  GArray *rows;
  GHashTable *expanded; /* The set of path hashes. */
  /* Once this is set, the heaviest path is not expanded automatically. */
  gboolean expanded_by_user;
} Page;

static guint64
hash_child_path (Page *page, guint64 path_hash, guint32 node)
{
  guint32 function = wick_call_tree_get_function (page->tree, node);
  const WickFunction *row = &page->order.profile->functions[function];

  path_hash =
      (path_hash + g_str_hash (row->name) + ((guint64) row->line << 32)) * 0x9e3779b97f4a7c15;
  return path_hash ^ path_hash >> 29;
}

static gboolean
is_expanded (Page *page, guint64 path_hash)
{
  return g_hash_table_contains (page->expanded, &path_hash);
}

static void
set_expanded (Page *page, guint64 path_hash, gboolean expanded)
{
  if (expanded)
    g_hash_table_add (page->expanded, g_memdup2 (&path_hash, sizeof path_hash));
  else
    g_hash_table_remove (page->expanded, &path_hash);
}

static void
append_children (Page *page, Row parent, GArray *rows)
{
  WickCallTree *tree = page->tree;

  for (guint32 node = wick_call_tree_get_first_child (tree, parent.node); node != WICK_NONE;
       node = wick_call_tree_get_next_sibling (tree, node))
    {
      Row row = { { wick_call_tree_get_function (tree, node), wick_call_tree_get_self (tree, node),
                    wick_call_tree_get_total (tree, node) },
                  node,
                  parent.node == WICK_ROOT_NODE ? 0 : parent.depth + 1,
                  hash_child_path (page, parent.path_hash, node) };

      g_array_append_val (rows, row);
    }
}

static void
list_rows (Page *page)
{
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (Row));
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (Row));
  guint32 selected_node = wick_document_get_node (page->document), selected = WICK_NONE;
  Row row = { .node = WICK_ROOT_NODE };

  g_array_set_size (page->rows, 0);
  for (;;)
    {
      if (row.node == WICK_ROOT_NODE || is_expanded (page, row.path_hash))
        {
          append_children (page, row, children);
          g_array_sort_with_data (children, wick_function_compare, &page->order);
          for (guint i = children->len; i-- > 0;)
            g_array_append_val (pending, g_array_index (children, Row, i));
          g_array_set_size (children, 0);
        }
      if (pending->len == 0)
        break;
      row = g_array_index (pending, Row, pending->len - 1);
      g_array_set_size (pending, pending->len - 1);
      if (row.node == selected_node)
        selected = page->rows->len;
      g_array_append_val (page->rows, row);
    }
  wick_table_view_set_rows (page->table, page->rows->len, selected);
}

static void
expand_heaviest_path (Page *page)
{
  WickCallTree *tree = page->tree;
  guint levels =
      wick_call_tree_is_inverted (tree) ? HEAVIEST_INVERTED_LEVELS : HEAVIEST_PATH_LEVELS;
  guint32 parent = WICK_ROOT_NODE;
  guint64 path_hash = 0;

  for (; levels > 0 && wick_call_tree_has_children (tree, parent); levels--)
    {
      guint32 heaviest = wick_call_tree_get_first_child (tree, parent);

      for (guint32 node = heaviest; node != WICK_NONE;
           node = wick_call_tree_get_next_sibling (tree, node))
        if (wick_call_tree_get_total (tree, node).weight
            > wick_call_tree_get_total (tree, heaviest).weight)
          heaviest = node;
      parent = heaviest;
      path_hash = hash_child_path (page, path_hash, parent);
      set_expanded (page, path_hash, TRUE);
    }
}

static void
expand_ancestors (Page *page, guint32 node)
{
  g_autoptr (GArray) ancestors = g_array_new (FALSE, FALSE, sizeof (guint32));
  guint64 path_hash = 0;

  while ((node = wick_call_tree_get_parent (page->tree, node)) != WICK_ROOT_NODE)
    g_array_append_val (ancestors, node);
  for (guint i = ancestors->len; i-- > 0;)
    {
      path_hash = hash_child_path (page, path_hash, g_array_index (ancestors, guint32, i));
      set_expanded (page, path_hash, TRUE);
    }
}

static void
update (gpointer table, WickChange changes)
{
  Page *page = g_object_get_data (table, "page");
  WickCallTree *tree = wick_document_get_tree (page->document);
  guint32 node = wick_document_get_node (page->document);
  gboolean shape_changed =
      page->tree == NULL || !wick_call_trees_have_same_shape (page->tree, tree);

  if (!(changes & (WICK_CHANGE_ANALYSIS | WICK_CHANGE_SELECTION)))
    return;
  if (shape_changed)
    {
      page->expanded_by_user = FALSE;
      wick_canvas_set_scroll (table, 0);
    }
  page->order.profile = wick_call_tree_get_profile (tree);
  if (g_set_object (&page->tree, tree) && !page->expanded_by_user)
    {
      g_hash_table_remove_all (page->expanded);
      expand_heaviest_path (page);
    }
  if (node != WICK_NONE)
    expand_ancestors (page, node);
  list_rows (page);
  if (shape_changed || (changes & WICK_CHANGE_SELECTION && !(changes & WICK_CHANGE_PROFILE)))
    wick_table_view_reveal_selected (page->table);
}

static const Row *
row_at (gpointer page, guint index)
{
  return &g_array_index (((Page *) page)->rows, Row, index);
}

static void
get_row (gpointer data, guint index, WickRow *row)
{
  Page *page = data;
  const Row *entry = row_at (page, index);
  gboolean current = page->tree == wick_document_get_tree (page->document);

  wick_function_fill_row (wick_call_tree_get_analysis (page->tree), &entry->function,
                          current ? wick_document_get_matches (page->document) : NULL, row);
  if (wick_call_tree_is_inlined (page->tree, entry->node))
    row->style = WICK_TEXT_ITALIC;
  row->depth = entry->depth;
  row->expandable = wick_call_tree_has_children (page->tree, entry->node);
  row->expanded = row->expandable && is_expanded (page, entry->path_hash);
}

static char *
get_tooltip (gpointer page, guint index)
{
  return wick_describe_node (((Page *) page)->tree, row_at (page, index)->node);
}

static void
select_row (gpointer page, guint index)
{
  wick_document_select_node (((Page *) page)->document, row_at (page, index)->node);
}

static void
expand_row (gpointer data, guint index, gboolean expanded, gboolean recursive)
{
  Page *page = data;
  g_autoptr (GArray) queue = g_array_new (FALSE, FALSE, sizeof (Row));

  g_array_append_vals (queue, row_at (page, index), 1);
  for (guint i = 0; i < queue->len; i++)
    {
      set_expanded (page, g_array_index (queue, Row, i).path_hash, expanded);
      if (!recursive || queue->len > MAX_EXPANDED_AT_ONCE)
        break;
      append_children (page, g_array_index (queue, Row, i), queue);
    }
  page->expanded_by_user = TRUE;
  select_row (page, index);
}

static void
sort_rows (gpointer data, guint column, gboolean descending)
{
  Page *page = data;

  page->order.column = column;
  page->order.descending = descending;
  list_rows (page);
}

static void
page_free (gpointer data)
{
  Page *page = data;

  g_clear_object (&page->tree);
  g_array_unref (page->rows);
  g_hash_table_unref (page->expanded);
  g_free (page);
}

static GtkWidget *
create (WickDocument *document, WickCanvas **main_canvas)
{
  static const WickTableSource source = { .columns = wick_function_columns,
                                          .n_columns = WICK_N_FUNCTION_COLUMNS,
                                          .is_tree = TRUE,
                                          .get_row = get_row,
                                          .get_tooltip = get_tooltip,
                                          .select = select_row,
                                          .expand = expand_row,
                                          .sort = sort_rows };
  Page *page = g_new0 (Page, 1);

  page->document = document;
  page->table = g_object_new (WICK_TYPE_TABLE_VIEW, NULL);
  page->order = (WickFunctionOrder){ NULL, WICK_FUNCTION_COLUMN_TOTAL, TRUE };
  page->rows = g_array_new (FALSE, FALSE, sizeof (Row));
  page->expanded = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  *main_canvas = WICK_CANVAS (page->table);
  g_object_set_data_full (G_OBJECT (*main_canvas), "page", page, page_free);
  wick_table_view_set_source (page->table, &source, page);
  wick_table_view_set_sort (page->table, page->order.column, TRUE);
  wick_canvas_set_menu (*main_canvas, "function-menu");
  wick_document_watch (document, *main_canvas, update);
  return wick_page_wrap_in_scrolled_window (*main_canvas, _ ("Call Tree"));
}

const WickPage wick_call_tree_page = { .name = "tree",
                                       .title = N_ ("Call Tree"),
                                       .needs_samples = TRUE,
                                       .report_option = "--tree",
                                       .can_invert = TRUE,
                                       .create = create };
