/* The Functions view has a table of all functions, and below it two flame graphs: the callers and
 * the callees of the selected function. One worker lists and sorts the functions, and another
 * builds the two trees. */
#include "config.h"

#include <glib/gi18n.h>

#include "render/describe.h"
#include "ui/model/worker.h"
#include "ui/views/pages.h"
#include "ui/widgets/flame-view.h"
#include "ui/widgets/function-columns.h"

#define WICK_TYPE_FUNCTIONS_VIEW (wick_functions_view_get_type ())
G_DECLARE_FINAL_TYPE (WickFunctionsView, wick_functions_view, WICK, FUNCTIONS_VIEW, GtkPaned)

typedef struct
{
  WickAnalysis *analysis;
  WickFunctionOrder order;
  guint8 *matches; /* A flag for each function, or NULL if there is no search. */
  GArray *rows;    /* of WickFunctionRow */
} FunctionList;

typedef struct
{
  WickAnalysis *analysis;
  guint32 function;
  WickCallTree *callers, *callees;
} NeighboursJob;

struct _WickFunctionsView
{
  GtkPaned parent_instance;

  WickTableView *table;
  WickFlameView *callers, *callees;
  GtkLabel *callers_title, *callees_title;

  WickDocument *document;
  WickFunctionOrder order;
  FunctionList list;
  WickWorker *list_worker, *neighbours_worker;
};

G_DEFINE_FINAL_TYPE (WickFunctionsView, wick_functions_view, GTK_TYPE_PANED)

static const WickFunctionRow *
row_at (WickFunctionsView *self, guint index)
{
  return &g_array_index (self->list.rows, WickFunctionRow, index);
}

static gboolean
list_is_current (WickFunctionsView *self)
{
  return self->list.rows != NULL
         && self->list.order.profile == wick_document_get_profile (self->document);
}

static void
neighbours_compute (gpointer data)
{
  NeighboursJob *job = data;

  job->callers = wick_call_tree_new_callers (job->analysis, job->function);
  job->callees = wick_call_tree_new_callees (job->analysis, job->function);
  wick_flame_warm_up (job->callers);
  wick_flame_warm_up (job->callees);
}

static void
neighbours_show (gpointer owner, gpointer data)
{
  WickFunctionsView *self = owner;
  NeighboursJob *job = data;
  const char *name = wick_analysis_get_profile (job->analysis)->functions[job->function].short_name;
  g_autofree char *callers = g_strdup_printf (_ ("Callers of %s"), name);
  g_autofree char *callees = g_strdup_printf (_ ("Called by %s"), name);
  WickFlameOptions options = { .heaviest_first = TRUE, .hide_root = TRUE };

  gtk_label_set_text (self->callers_title, callers);
  gtk_label_set_text (self->callees_title, callees);
  wick_flame_view_set_tree (self->callers, job->callers, &options);
  wick_flame_view_set_tree (self->callees, job->callees, &options);
}

static void
neighbours_free (gpointer data)
{
  NeighboursJob *job = data;

  g_clear_object (&job->callers);
  g_clear_object (&job->callees);
  g_object_unref (job->analysis);
  g_free (job);
}

/* If no function is selected, the two graphs show the function of the first row. */
static void
show_selection (WickFunctionsView *self)
{
  guint32 function = wick_document_get_state (self->document)->function, selected = WICK_NONE;

  if (!list_is_current (self))
    return;
  for (guint i = 0; i < self->list.rows->len; i++)
    if (row_at (self, i)->function == function)
      selected = i;
  wick_table_view_set_rows (self->table, self->list.rows->len, selected);
  if (function == WICK_NONE && self->list.rows->len > 0)
    function = row_at (self, 0)->function;
  if (function != WICK_NONE)
    {
      NeighboursJob job = { g_object_ref (self->list.analysis), function, NULL, NULL };

      wick_worker_submit (self->neighbours_worker, g_memdup2 (&job, sizeof job));
    }
}

static void
list_compute (gpointer data)
{
  FunctionList *list = data;
  guint n_kept = 0;

  list->rows = wick_list_functions (list->analysis);
  for (guint i = 0; i < list->rows->len; i++)
    {
      WickFunctionRow row = g_array_index (list->rows, WickFunctionRow, i);

      if (list->matches == NULL || list->matches[row.function])
        g_array_index (list->rows, WickFunctionRow, n_kept++) = row;
    }
  g_array_set_size (list->rows, n_kept);
  g_array_sort_with_data (list->rows, wick_function_compare, &list->order);
}

static void
list_show (gpointer owner, gpointer data)
{
  WickFunctionsView *self = owner;
  FunctionList before = self->list, *list = data;

  if (list->order.profile != wick_document_get_profile (self->document))
    return;
  self->list = *list;
  *list = before;
  show_selection (self);
  if (before.rows == NULL || before.order.profile == self->list.order.profile)
    wick_table_view_reveal_selected (self->table);
}

static void
list_clear (FunctionList *list)
{
  g_clear_pointer (&list->rows, g_array_unref);
  g_clear_pointer (&list->matches, g_free);
  g_clear_object (&list->analysis);
}

static void
list_free (gpointer list)
{
  list_clear (list);
  g_free (list);
}

static void
request_list (WickFunctionsView *self)
{
  FunctionList *list = g_new0 (FunctionList, 1);

  list->analysis = g_object_ref (wick_document_get_analysis (self->document));
  list->order = self->order;
  list->order.profile = wick_analysis_get_profile (list->analysis);
  list->matches =
      g_memdup2 (wick_document_get_matches (self->document), list->order.profile->n_functions);
  wick_worker_submit (self->list_worker, list);
}

static void
update (gpointer widget, WickChange changes)
{
  WickFunctionsView *self = widget;

  if (changes & WICK_CHANGE_ANALYSIS)
    request_list (self);
  else if (changes & WICK_CHANGE_SELECTION)
    {
      show_selection (self);
      wick_table_view_reveal_selected (self->table);
    }
}

static void
get_row (gpointer data, guint index, WickRow *row)
{
  WickFunctionsView *self = data;

  wick_function_fill_row (self->list.analysis, row_at (self, index), NULL, row);
}

static char *
get_tooltip (gpointer data, guint index)
{
  WickFunctionsView *self = data;
  const WickFunctionRow *row = row_at (self, index);

  return wick_describe_function (self->list.analysis, row->function, FALSE, row->total, row->self);
}

static void
select_row (gpointer data, guint index)
{
  WickFunctionsView *self = data;

  if (list_is_current (self))
    wick_document_select_function (self->document, row_at (self, index)->function, NULL);
}

static void
sort_rows (gpointer data, guint column, gboolean descending)
{
  WickFunctionsView *self = data;

  self->order = (WickFunctionOrder){ NULL, column, descending };
  request_list (self);
}

static void
on_neighbour_activated (WickFunctionsView *self, guint node, WickFlameView *graph)
{
  WickCallTree *tree = wick_flame_view_get_tree (graph);

  if (node != WICK_ROOT_NODE
      && wick_call_tree_get_profile (tree) == wick_document_get_profile (self->document))
    wick_document_select_function (self->document, wick_call_tree_get_function (tree, node), NULL);
}

static void
wick_functions_view_destroy (GtkWidget *widget)
{
  WickFunctionsView *self = WICK_FUNCTIONS_VIEW (widget);

  g_clear_pointer (&self->list_worker, wick_worker_free);
  g_clear_pointer (&self->neighbours_worker, wick_worker_free);
  GTK_WIDGET_CLASS (wick_functions_view_parent_class)->destroy (widget);
  list_clear (&self->list);
}

static void
wick_functions_view_class_init (WickFunctionsViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->destroy = wick_functions_view_destroy;
  g_type_ensure (WICK_TYPE_TABLE_VIEW);
  g_type_ensure (WICK_TYPE_FLAME_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/functions-page.ui");
  gtk_widget_class_bind_template_child (widget_class, WickFunctionsView, table);
  gtk_widget_class_bind_template_child (widget_class, WickFunctionsView, callers);
  gtk_widget_class_bind_template_child (widget_class, WickFunctionsView, callees);
  gtk_widget_class_bind_template_child (widget_class, WickFunctionsView, callers_title);
  gtk_widget_class_bind_template_child (widget_class, WickFunctionsView, callees_title);
  gtk_widget_class_bind_template_callback (widget_class, on_neighbour_activated);
}

static void
wick_functions_view_init (WickFunctionsView *self)
{
  static const WickWorkerFuncs list_funcs = { list_compute, list_show, list_free };
  static const WickWorkerFuncs neighbours_funcs = { neighbours_compute, neighbours_show,
                                                    neighbours_free };
  static const WickTableSource source = { .columns = wick_function_columns,
                                          .n_columns = WICK_N_FUNCTION_COLUMNS,
                                          .get_row = get_row,
                                          .get_tooltip = get_tooltip,
                                          .select = select_row,
                                          .sort = sort_rows };

  gtk_widget_init_template (GTK_WIDGET (self));
  self->order = (WickFunctionOrder){ NULL, WICK_FUNCTION_COLUMN_SELF, TRUE };
  self->list_worker = wick_worker_new (&list_funcs, self);
  self->neighbours_worker = wick_worker_new (&neighbours_funcs, self);
  wick_table_view_set_source (self->table, &source, self);
  wick_table_view_set_sort (self->table, self->order.column, TRUE);
  wick_canvas_set_menu (WICK_CANVAS (self->table), "function-menu");
  wick_paned_set_initial_split (GTK_PANED (self), 56);
}

static GtkWidget *
create (WickDocument *document, WickCanvas **main_canvas)
{
  WickFunctionsView *self = g_object_new (WICK_TYPE_FUNCTIONS_VIEW, NULL);

  self->document = document;
  wick_document_watch (document, self, update);
  *main_canvas = WICK_CANVAS (self->table);
  return GTK_WIDGET (self);
}

static void
step_search (GtkWidget *view, int direction)
{
  wick_table_view_step (WICK_FUNCTIONS_VIEW (view)->table, direction);
}

const WickPage wick_functions_page = { .name = "functions",
                                       .title = N_ ("Functions"),
                                       .needs_samples = TRUE,
                                       .create = create,
                                       .step_search = step_search };
