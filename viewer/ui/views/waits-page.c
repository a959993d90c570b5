/* The Waits view has a table of what the threads waited for. Below it are the stacks that waited
 * for the selected row and, for a lock, the stacks that held it. One worker lists and sorts the
 * waits, and another lists the stacks. */
#include "config.h"

#include <glib/gi18n.h>

#include "core/analysis/matcher.h"
#include "core/analysis/waits.h"
#include "core/util/text.h"
#include "ui/model/filter-parts.h"
#include "ui/model/worker.h"
#include "ui/views/pages.h"
#include "ui/views/wait-stacks.h"
#include "ui/widgets/table-view.h"

#define WICK_TYPE_WAITS_VIEW (wick_waits_view_get_type ())
G_DECLARE_FINAL_TYPE (WickWaitsView, wick_waits_view, WICK, WAITS_VIEW, GtkPaned)

enum
{
  COLUMN_SHARE,
  COLUMN_TOTAL,
  COLUMN_KIND,
  COLUMN_OBJECT,
};

typedef struct
{
  guint column;
  gboolean descending;
} Order;

typedef struct
{
  WickAnalysis *analysis; /* Computing replaces it with the one in the measure `wait`. */
  Order order;
  char *search;
  GArray *rows; /* of WickWaitRow */
} WaitList;

typedef struct
{
  WickWaitTarget target;
  WickAnalysis *waiters, *holders; /* `holders` is NULL unless the target is a lock. */
  GArray *waiter_rows, *holder_rows;
  gboolean shows_heaviest; /* The user has activated the row. */
} StacksJob;

struct _WickWaitsView
{
  GtkPaned parent_instance;

  WickTableView *table;
  WickWaitStacks *waiters, *holders;

  WickDocument *document;
  Order order;
  WaitList list;
  WickWaitKind selected_kind;
  char *selected_object; /* NULL until the user selects a row */
  WickWorker *list_worker, *stacks_worker;
};

G_DEFINE_FINAL_TYPE (WickWaitsView, wick_waits_view, GTK_TYPE_PANED)

static const WickWaitRow *
row_at (WickWaitsView *self, guint index)
{
  return &g_array_index (self->list.rows, WickWaitRow, index);
}

/* The filter's threads and marker are those that waited, so they must not hide the holders. */
static WickAnalysis *
analyse_holders (WickAnalysis *waiters)
{
  g_autoptr (WickProfile) profile = wick_profile_with_named_measure (
      wick_analysis_get_profile (waiters), WICK_MEASURE_BLOCKING, NULL);
  g_autoptr (WickFilter) filter = wick_filter_copy (wick_analysis_get_filter (waiters));

  wick_filter_remove_part (filter, WICK_PART_THREADS);
  wick_filter_remove_part (filter, WICK_PART_DURING);
  return profile != NULL ? wick_analysis_new (profile, filter, waiters) : NULL;
}

static void
stacks_compute (gpointer data)
{
  StacksJob *job = data;

  job->waiter_rows = wick_list_wait_stacks (job->waiters, job->target);
  if (job->target.kind == WICK_WAITS_FOR_LOCK)
    job->holders = analyse_holders (job->waiters);
  if (job->holders != NULL)
    job->holder_rows = wick_list_wait_stacks (job->holders, job->target);
}

static void
stacks_show (gpointer owner, gpointer data)
{
  WickWaitsView *self = owner;
  StacksJob *job = data;
  g_autofree char *target = wick_wait_target_describe (job->target);
  g_autofree char *waiters = g_strdup_printf (_ ("Waiting for: %s"), target);
  g_autofree char *holders = g_strdup_printf (_ ("Holding it while any thread waited"));

  wick_wait_stacks_set (self->waiters, self->document, waiters, job->waiters, job->waiter_rows);
  wick_wait_stacks_set (self->holders, self->document, holders, job->holders, job->holder_rows);
  if (job->shows_heaviest)
    wick_wait_stacks_show_heaviest (self->waiters);
}

static void
stacks_free (gpointer data)
{
  StacksJob *job = data;

  g_clear_object (&job->waiters);
  g_clear_object (&job->holders);
  g_clear_pointer (&job->waiter_rows, g_array_unref);
  g_clear_pointer (&job->holder_rows, g_array_unref);
  g_free (job);
}

static void
request_stacks (WickWaitsView *self, guint index, gboolean shows_heaviest)
{
  StacksJob job = { row_at (self, index)->target, g_object_ref (self->list.analysis),
                    .shows_heaviest = shows_heaviest };

  wick_worker_submit (self->stacks_worker, g_memdup2 (&job, sizeof job));
}

static int
compare_rows (gconstpointer a_data, gconstpointer b_data, gpointer data)
{
  const WickWaitRow *a = a_data, *b = b_data;
  const Order *order = data;
  int result = WICK_COMPARE (a->total.weight, b->total.weight);

  if (order->column == COLUMN_KIND)
    result = g_utf8_collate (wick_wait_kind_get_title (a->target.kind),
                             wick_wait_kind_get_title (b->target.kind));
  else if (order->column == COLUMN_OBJECT)
    result = g_ascii_strcasecmp (a->target.object, b->target.object);
  return order->descending ? -result : result;
}

static void
list_compute (gpointer data)
{
  WaitList *list = data;
  g_autoptr (WickAnalysis) chosen = list->analysis;
  g_autoptr (WickMatcher) matcher = wick_matcher_new (list->search);
  guint n_kept = 0;

  list->analysis = wick_analysis_with_measure (
      chosen, wick_profile_find_measure (wick_analysis_get_profile (chosen), WICK_MEASURE_WAIT));
  list->rows = wick_list_waits (list->analysis);
  for (guint i = 0; i < list->rows->len; i++)
    {
      WickWaitRow row = g_array_index (list->rows, WickWaitRow, i);

      if (list->search[0] == '\0' || wick_matcher_matches (matcher, row.target.object)
          || wick_matcher_matches (matcher, wick_wait_kind_get_title (row.target.kind)))
        g_array_index (list->rows, WickWaitRow, n_kept++) = row;
    }
  g_array_set_size (list->rows, n_kept);
  g_array_sort_with_data (list->rows, compare_rows, &list->order);
}

/* Keeps the user's row selected if it is still there, and otherwise selects the first. */
static void
list_show (gpointer owner, gpointer data)
{
  WickWaitsView *self = owner;
  WaitList before = self->list, *list = data;
  guint selected = list->rows->len > 0 ? 0 : WICK_NONE;

  self->list = *list;
  *list = before;
  for (guint i = 0; i < self->list.rows->len; i++)
    if (row_at (self, i)->target.kind == self->selected_kind
        && g_strcmp0 (row_at (self, i)->target.object, self->selected_object) == 0)
      selected = i;
  wick_table_view_set_rows (self->table, self->list.rows->len, selected);
  if (selected != WICK_NONE)
    {
      wick_table_view_reveal_selected (self->table);
      request_stacks (self, selected, FALSE);
      return;
    }
  wick_wait_stacks_set (self->waiters, self->document, _ ("No wait matches."), self->list.analysis,
                        NULL);
  wick_wait_stacks_set (self->holders, self->document, "", NULL, NULL);
}

static void
list_clear (WaitList *list)
{
  g_clear_pointer (&list->rows, g_array_unref);
  g_clear_pointer (&list->search, g_free);
  g_clear_object (&list->analysis);
}

static void
list_free (gpointer list)
{
  list_clear (list);
  g_free (list);
}

static void
request_list (WickWaitsView *self)
{
  WaitList list = { g_object_ref (wick_document_get_analysis (self->document)), self->order,
                    g_strdup (wick_document_get_state (self->document)->search), NULL };

  wick_worker_submit (self->list_worker, g_memdup2 (&list, sizeof list));
}

static void
update (gpointer widget, WickChange changes)
{
  WickWaitsView *self = widget;

  if (changes & WICK_CHANGE_ANALYSIS
      && wick_profile_has_waits (wick_document_get_profile (self->document)))
    request_list (self);
}

static void
get_row (gpointer data, guint index, WickRow *row)
{
  WickWaitsView *self = data;
  const WickWaitRow *wait = row_at (self, index);

  row->bar = wick_amount_share (wait->total, wick_analysis_get_total (self->list.analysis));
  row->cells[COLUMN_SHARE] = wick_format_share (row->bar);
  row->cells[COLUMN_TOTAL] = wick_format_duration ((double) wait->total.weight);
  row->cells[COLUMN_KIND] = g_strdup (wick_wait_kind_get_title (wait->target.kind));
  row->cells[COLUMN_OBJECT] = g_strdup (wait->target.object);
  row->wait_kind = wait->target.kind;
}

static char *
get_tooltip (gpointer data, guint index)
{
  return wick_wait_target_describe (row_at (data, index)->target);
}

static void
remember_row (WickWaitsView *self, guint index)
{
  g_free (self->selected_object);
  self->selected_object = g_strdup (row_at (self, index)->target.object);
  self->selected_kind = row_at (self, index)->target.kind;
}

static void
select_row (gpointer data, guint index)
{
  WickWaitsView *self = data;

  remember_row (self, index);
  wick_table_view_set_rows (self->table, self->list.rows->len, index);
  request_stacks (self, index, FALSE);
}

static void
activate_row (gpointer data, guint index)
{
  remember_row (data, index);
  request_stacks (data, index, TRUE);
}

static void
sort_rows (gpointer data, guint column, gboolean descending)
{
  WickWaitsView *self = data;

  self->order = (Order){ column, descending };
  request_list (self);
}

static void
wick_waits_view_destroy (GtkWidget *widget)
{
  WickWaitsView *self = WICK_WAITS_VIEW (widget);

  g_clear_pointer (&self->list_worker, wick_worker_free);
  g_clear_pointer (&self->stacks_worker, wick_worker_free);
  GTK_WIDGET_CLASS (wick_waits_view_parent_class)->destroy (widget);
  list_clear (&self->list);
  g_clear_pointer (&self->selected_object, g_free);
}

static void
wick_waits_view_class_init (WickWaitsViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->destroy = wick_waits_view_destroy;
  g_type_ensure (WICK_TYPE_TABLE_VIEW);
  g_type_ensure (WICK_TYPE_WAIT_STACKS);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/waits-page.ui");
  gtk_widget_class_bind_template_child (widget_class, WickWaitsView, table);
  gtk_widget_class_bind_template_child (widget_class, WickWaitsView, waiters);
  gtk_widget_class_bind_template_child (widget_class, WickWaitsView, holders);
}

static void
wick_waits_view_init (WickWaitsView *self)
{
  static const WickWorkerFuncs list_funcs = { list_compute, list_show, list_free };
  static const WickWorkerFuncs stacks_funcs = { stacks_compute, stacks_show, stacks_free };
  static const WickColumn columns[] = {
    [COLUMN_SHARE] = { N_ ("Share"), 4, WICK_COLUMN_NUMBER | WICK_COLUMN_BAR },
    [COLUMN_TOTAL] = { N_ ("Total"), 4, WICK_COLUMN_NUMBER },
    [COLUMN_KIND] = { N_ ("Kind"), 6, WICK_COLUMN_WAIT_KIND },
    [COLUMN_OBJECT] = { N_ ("Object"), 10, WICK_COLUMN_NAME },
  };
  static const WickTableSource source = { .columns = columns,
                                          .n_columns = G_N_ELEMENTS (columns),
                                          .get_row = get_row,
                                          .get_tooltip = get_tooltip,
                                          .select = select_row,
                                          .activate = activate_row,
                                          .sort = sort_rows };

  gtk_widget_init_template (GTK_WIDGET (self));
  self->order = (Order){ COLUMN_TOTAL, TRUE };
  self->list_worker = wick_worker_new (&list_funcs, self);
  self->stacks_worker = wick_worker_new (&stacks_funcs, self);
  wick_table_view_set_source (self->table, &source, self);
  wick_table_view_set_sort (self->table, self->order.column, TRUE);
  wick_wait_stacks_set_name (self->waiters, _ ("Waiting Stacks"));
  wick_wait_stacks_set_name (self->holders, _ ("Holding Stacks"));
  wick_paned_set_initial_split (GTK_PANED (self), 56);
}

static GtkWidget *
create (WickDocument *document, WickCanvas **main_canvas)
{
  WickWaitsView *self = g_object_new (WICK_TYPE_WAITS_VIEW, NULL);

  self->document = document;
  wick_document_watch (document, self, update);
  *main_canvas = WICK_CANVAS (self->table);
  return GTK_WIDGET (self);
}

static void
step_search (GtkWidget *view, int direction)
{
  wick_table_view_step (WICK_WAITS_VIEW (view)->table, direction);
}

const WickPage wick_waits_page = { .name = "waits",
                                   .title = N_ ("Waits"),
                                   .needs_waits = TRUE,
                                   .report_option = "--waits",
                                   .create = create,
                                   .step_search = step_search };
