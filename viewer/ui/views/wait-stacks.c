#include "config.h"

#include "ui/views/wait-stacks.h"

#include <glib/gi18n.h>

#include "core/analysis/waits.h"
#include "core/util/text.h"
#include "render/describe.h"
#include "ui/model/navigation.h"
#include "ui/widgets/table-view.h"

#define MAX_FUNCTIONS_IN_ROW 4

struct _WickWaitStacks
{
  GtkBox parent_instance;

  GtkLabel *title;
  WickTableView *table;

  WickDocument *document;
  WickAnalysis *analysis;
  GArray *rows;
  WickAmount total;
};

G_DEFINE_FINAL_TYPE (WickWaitStacks, wick_wait_stacks, GTK_TYPE_BOX)

static const WickWaitStackRow *
row_at (WickWaitStacks *self, guint index)
{
  return &g_array_index (self->rows, WickWaitStackRow, index);
}

/* The inner frames of a wait are libc's, and much the same in every row. So a row begins with the
 * outermost of them, which is the function that the program called. */
static guint32
skip_system_frames (const WickProfile *profile, const guint32 *parents, guint32 leaf)
{
  for (guint32 stack = leaf, callee = leaf; stack != WICK_NONE; stack = parents[callee = stack])
    if (profile->functions[profile->stack_function[stack]].category != WICK_CATEGORY_SYSTEM)
      return callee;
  return leaf;
}

static void
get_row (gpointer data, guint index, WickRow *row)
{
  WickWaitStacks *self = data;
  const WickProfile *profile = wick_analysis_get_profile (self->analysis);
  const guint32 *parents = wick_analysis_get_stacks (self->analysis).parent;
  guint32 stack = skip_system_frames (profile, parents, row_at (self, index)->stack);
  GString *names = g_string_new (NULL);

  for (int n = 0; n < MAX_FUNCTIONS_IN_ROW && stack != WICK_NONE; n++, stack = parents[stack])
    g_string_append_printf (names, "%s%s", n > 0 ? " ← " : "",
                            profile->functions[profile->stack_function[stack]].short_name);
  row->bar = wick_amount_share (row_at (self, index)->total, self->total);
  row->cells[0] = wick_format_share (row->bar);
  row->cells[1] = wick_format_duration ((double) row_at (self, index)->total.weight);
  row->cells[2] = g_string_free (names, FALSE);
}

static char *
get_tooltip (gpointer data, guint index)
{
  WickWaitStacks *self = data;
  g_autofree char *amount = wick_describe_amount (wick_analysis_get_profile (self->analysis),
                                                  row_at (self, index)->total, self->total);
  GString *tip = g_string_new (amount);

  wick_tip_add_stack (tip, self->analysis, row_at (self, index)->stack);
  return g_string_free (tip, FALSE);
}

static void
select_row (gpointer data, guint index)
{
  WickWaitStacks *self = data;

  wick_table_view_set_rows (self->table, self->rows->len, index);
}

/* Gives the document the measure and the filter in which the stack was found. */
static void
activate_row (gpointer data, guint index)
{
  WickWaitStacks *self = data;
  const WickProfile *profile = wick_analysis_get_profile (self->analysis);
  WickAnalysis *current = wick_document_get_analysis (self->document);
  const WickFilter *filter = wick_analysis_get_filter (self->analysis);
  gboolean changes_measure = profile->measure != wick_analysis_get_profile (current)->measure;

  if (!wick_profile_has_same_rows (profile, wick_analysis_get_profile (current))
      || !wick_filter_same_shape (filter, wick_analysis_get_filter (current)))
    return;
  wick_document_set_measure (self->document, wick_profile_get_measure_index (profile));
  wick_document_set_filter (self->document, filter, changes_measure);
  wick_navigate_select_stack (self->document, row_at (self, index)->stack);
  g_action_group_activate_action (G_ACTION_GROUP (gtk_widget_get_toplevel (GTK_WIDGET (self))),
                                  "view", g_variant_new_string ("flame"));
}

static void
wick_wait_stacks_finalize (GObject *object)
{
  WickWaitStacks *self = WICK_WAIT_STACKS (object);

  g_clear_object (&self->analysis);
  g_clear_pointer (&self->rows, g_array_unref);
  G_OBJECT_CLASS (wick_wait_stacks_parent_class)->finalize (object);
}

static void
wick_wait_stacks_class_init (WickWaitStacksClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = wick_wait_stacks_finalize;
  g_type_ensure (WICK_TYPE_TABLE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/wait-stacks.ui");
  gtk_widget_class_bind_template_child (widget_class, WickWaitStacks, title);
  gtk_widget_class_bind_template_child (widget_class, WickWaitStacks, table);
}

static void
wick_wait_stacks_init (WickWaitStacks *self)
{
  static const WickColumn columns[] = {
    { NULL, 3, WICK_COLUMN_NUMBER | WICK_COLUMN_BAR },
    { NULL, 3, WICK_COLUMN_NUMBER },
    { NULL, 6, WICK_COLUMN_NAME },
  };
  static const WickTableSource source = { .columns = columns,
                                          .n_columns = G_N_ELEMENTS (columns),
                                          .get_row = get_row,
                                          .get_tooltip = get_tooltip,
                                          .select = select_row,
                                          .activate = activate_row };

  gtk_widget_init_template (GTK_WIDGET (self));
  wick_table_view_set_source (self->table, &source, self);
}

void
wick_wait_stacks_set_name (WickWaitStacks *self, const char *name)
{
  atk_object_set_name (gtk_widget_get_accessible (GTK_WIDGET (self->table)), name);
}

void
wick_wait_stacks_set (WickWaitStacks *self, WickDocument *document, const char *title,
                      WickAnalysis *analysis, GArray *rows)
{
  guint n_rows = rows != NULL ? rows->len : 0;

  self->document = document;
  g_set_object (&self->analysis, analysis);
  g_clear_pointer (&self->rows, g_array_unref);
  self->rows = rows != NULL ? g_array_ref (rows) : NULL;
  self->total = (WickAmount){ 0 };
  for (guint i = 0; i < n_rows; i++)
    wick_amount_add (&self->total, row_at (self, i)->total);
  gtk_label_set_text (self->title, title);
  wick_table_view_set_rows (self->table, n_rows, WICK_NONE);
  gtk_widget_set_visible (GTK_WIDGET (self), analysis != NULL);
}

void
wick_wait_stacks_show_heaviest (WickWaitStacks *self)
{
  if (self->rows != NULL && self->rows->len > 0)
    activate_row (self, 0);
}
