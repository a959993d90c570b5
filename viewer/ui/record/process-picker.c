/* The list is read again every second while it is on the screen. A process's CPU use is what it
 * used between two readings, so the list first appears after the second one, which follows quickly.
 *
 * Rows must not move under the pointer. They are therefore sorted, busiest first, only when the
 * list appears and when the search changes. In between, a new process goes to the end. */
#include "config.h"

#include "ui/record/process-picker.h"

#include <glib/gi18n.h>

#include "core/util/columns.h"
#include "ui/model/worker.h"

#define FIRST_INTERVAL_MS 250
#define INTERVAL_MS 1000

/* The columns of the store in process-picker.ui. */
enum
{
  COLUMN_PID,
  COLUMN_CPU,
  COLUMN_COMMAND,
  COLUMN_TOOLTIP,
};

typedef struct
{
  GPtrArray *processes;
  GHashTable *by_pid;
  gint64 time_us;
} Reading;

struct _WickProcessPicker
{
  GtkBox parent_instance;

  GtkEntry *search;
  GtkTreeView *list;
  GtkListStore *rows;
  GtkWidget *empty_label;

  WickWorker *worker;
  guint timer_id;
  Reading latest, previous;
  gboolean is_filled;
  WickProcessId selected;
};

G_DEFINE_FINAL_TYPE (WickProcessPicker, wick_process_picker, GTK_TYPE_BOX)

static guint changed_signal;

static void
take_reading (gpointer data)
{
  Reading *reading = data;

  reading->time_us = g_get_monotonic_time ();
  reading->processes = wick_list_running_processes ();
  reading->by_pid = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < reading->processes->len; i++)
    {
      WickRunningProcess *process = reading->processes->pdata[i];

      g_hash_table_insert (reading->by_pid, GUINT_TO_POINTER (process->id.pid), process);
    }
}

static void
clear_reading (Reading *reading)
{
  g_clear_pointer (&reading->by_pid, g_hash_table_unref);
  g_clear_pointer (&reading->processes, g_ptr_array_unref);
}

static void
free_reading (gpointer reading)
{
  clear_reading (reading);
  g_free (reading);
}

static const WickRunningProcess *
find_pid (const Reading *reading, guint pid)
{
  return reading->by_pid != NULL ? g_hash_table_lookup (reading->by_pid, GUINT_TO_POINTER (pid))
                                 : NULL;
}

static const WickRunningProcess *
find_process (const Reading *reading, WickProcessId id)
{
  const WickRunningProcess *process = find_pid (reading, id.pid);

  return process != NULL && wick_process_id_equal (process->id, id) ? process : NULL;
}

const WickRunningProcess *
wick_process_picker_get_selected (WickProcessPicker *self)
{
  return find_process (&self->latest, self->selected);
}

void
wick_process_picker_preselect (WickProcessPicker *self, WickProcessId id)
{
  self->selected = id;
}

/* 1 is all of one processor. */
static double
get_cpu_use (WickProcessPicker *self, const WickRunningProcess *process)
{
  const WickRunningProcess *before = find_process (&self->previous, process->id);

  return (process->cpu_seconds - (before != NULL ? before->cpu_seconds : 0)) * G_USEC_PER_SEC
         / (double) MAX (self->latest.time_us - self->previous.time_us, 1);
}

/* Of idle processes the newest comes first. */
static int
compare_processes (gconstpointer a, gconstpointer b, gpointer self)
{
  const WickRunningProcess *x = *(WickRunningProcess *const *) a;
  const WickRunningProcess *y = *(WickRunningProcess *const *) b;
  int order = WICK_COMPARE (get_cpu_use (self, y), get_cpu_use (self, x));

  return order != 0 ? order : WICK_COMPARE (y->id.start_ticks, x->id.start_ticks);
}

/* Each word must be the start of the pid, or a part of the name or the command. */
static gboolean
matches (const WickRunningProcess *process, GStrv words)
{
  g_autofree char *pid = g_strdup_printf ("%u", process->id.pid);
  g_autofree char *text = g_strconcat (process->name, " ", process->command, NULL);
  g_autofree char *folded = g_utf8_casefold (text, -1);

  for (; *words != NULL; words++)
    if (!g_str_has_prefix (pid, *words) && strstr (folded, *words) == NULL)
      return FALSE;
  return TRUE;
}

static void
set_row (WickProcessPicker *self, GtkTreeIter *row, const WickRunningProcess *process)
{
  /* Translators: how much of one processor a process uses. */
  g_autofree char *cpu = g_strdup_printf (_ ("%.0f%%"), 100 * get_cpu_use (self, process));
  g_autofree char *tooltip = g_markup_escape_text (process->command, -1);

  gtk_list_store_set (self->rows, row, COLUMN_PID, process->id.pid, COLUMN_CPU, cpu, COLUMN_COMMAND,
                      process->command, COLUMN_TOOLTIP, tooltip, -1);
}

static guint
get_pid (WickProcessPicker *self, GtkTreeIter *row)
{
  guint pid;

  gtk_tree_model_get (GTK_TREE_MODEL (self->rows), row, COLUMN_PID, &pid, -1);
  return pid;
}

static void
on_selection_changed (WickProcessPicker *self, GtkTreeSelection *selection)
{
  const WickRunningProcess *process = NULL;
  GtkTreeIter row;

  if (gtk_tree_selection_get_selected (selection, NULL, &row))
    process = find_pid (&self->latest, get_pid (self, &row));
  self->selected = process != NULL ? process->id : (WickProcessId){ 0 };
  g_signal_emit (self, changed_signal, 0);
}

/* Returns the set of the pids that still have a row. */
static GHashTable *
update_or_remove_rows (WickProcessPicker *self)
{
  GHashTable *shown = g_hash_table_new (NULL, NULL);
  GtkTreeModel *model = GTK_TREE_MODEL (self->rows);
  GtkTreeIter row;

  for (gboolean more = gtk_tree_model_get_iter_first (model, &row); more;)
    {
      const WickRunningProcess *process = find_pid (&self->latest, get_pid (self, &row));

      if (process == NULL || find_process (&self->previous, process->id) == NULL)
        {
          more = gtk_list_store_remove (self->rows, &row);
          continue;
        }
      set_row (self, &row, process);
      g_hash_table_add (shown, GUINT_TO_POINTER (process->id.pid));
      more = gtk_tree_model_iter_next (model, &row);
    }
  return shown;
}

/* GTK selects the next row when the selected one is removed. That would be a process that the user
 * has not chosen, so the selection is set again afterwards. */
static void
update_rows (WickProcessPicker *self, gboolean starts_afresh)
{
  g_autofree char *search = g_utf8_casefold (gtk_entry_get_text (self->search), -1);
  g_auto (GStrv) words = g_strsplit (search, " ", 0);
  GtkTreeSelection *selection = gtk_tree_view_get_selection (self->list);
  GtkTreeModel *model = GTK_TREE_MODEL (self->rows);
  guint wanted_pid = find_process (&self->latest, self->selected) != NULL ? self->selected.pid : 0;
  g_autoptr (GHashTable) shown = NULL;
  GtkTreeIter row;

  if (starts_afresh)
    gtk_list_store_clear (self->rows);
  shown = update_or_remove_rows (self);
  for (guint i = 0; i < self->latest.processes->len; i++)
    {
      const WickRunningProcess *process = self->latest.processes->pdata[i];

      if (g_hash_table_contains (shown, GUINT_TO_POINTER (process->id.pid))
          || !matches (process, words))
        continue;
      gtk_list_store_append (self->rows, &row);
      set_row (self, &row, process);
    }

  if (self->selected.pid != wanted_pid)
    gtk_tree_selection_unselect_all (selection);
  for (gboolean more = gtk_tree_model_get_iter_first (model, &row); more;
       more = gtk_tree_model_iter_next (model, &row))
    if (get_pid (self, &row) == wanted_pid)
      gtk_tree_selection_select_iter (selection, &row);
  on_selection_changed (self, selection);
  gtk_widget_set_visible (self->empty_label, !gtk_tree_model_get_iter_first (model, &row));
}

/* A search selects its busiest match, so that Enter records that. */
static void
on_search_changed (WickProcessPicker *self)
{
  g_autoptr (GtkTreePath) first = gtk_tree_path_new_first ();

  if (!self->is_filled)
    return;
  update_rows (self, TRUE);
  if (gtk_entry_get_text_length (self->search) > 0)
    gtk_tree_view_set_cursor (self->list, first, NULL, FALSE);
}

static void
request_reading (gpointer data)
{
  WickProcessPicker *self = data;

  self->timer_id = 0;
  wick_worker_submit (self->worker, g_new0 (Reading, 1));
}

static void
on_reading_taken (gpointer owner, gpointer data)
{
  WickProcessPicker *self = owner;
  Reading *reading = data;
  gboolean is_first = self->latest.processes == NULL;

  clear_reading (&self->previous);
  self->previous = self->latest;
  self->latest = *reading;
  *reading = (Reading){ 0 };
  self->timer_id =
      g_timeout_add_once (is_first ? FIRST_INTERVAL_MS : INTERVAL_MS, request_reading, self);
  if (is_first)
    return;
  g_ptr_array_sort_with_data (self->latest.processes, compare_processes, self);
  /* A search that had no match selects the first one that appears. */
  if (self->is_filled && !gtk_widget_get_visible (self->empty_label))
    update_rows (self, FALSE);
  else
    {
      self->is_filled = TRUE;
      on_search_changed (self);
    }
}

static gboolean
on_search_key (WickProcessPicker *self, GdkEventKey *event)
{
  GtkWidget *window = gtk_widget_get_toplevel (GTK_WIDGET (self));

  /* GtkSearchEntry would keep Escape from closing the dialog. */
  if (event->keyval == GDK_KEY_Escape)
    gtk_window_close (GTK_WINDOW (window));
  return event->keyval == GDK_KEY_Escape;
}

static void
on_row_activated (WickProcessPicker *self)
{
  gtk_widget_activate (
      gtk_window_get_default_widget (GTK_WINDOW (gtk_widget_get_toplevel (GTK_WIDGET (self)))));
}

static void
wick_process_picker_map (GtkWidget *widget)
{
  static const WickWorkerFuncs funcs = { take_reading, on_reading_taken, free_reading };
  WickProcessPicker *self = WICK_PROCESS_PICKER (widget);

  GTK_WIDGET_CLASS (wick_process_picker_parent_class)->map (widget);
  self->worker = wick_worker_new (&funcs, self);
  request_reading (self);
}

static void
wick_process_picker_unmap (GtkWidget *widget)
{
  WickProcessPicker *self = WICK_PROCESS_PICKER (widget);

  g_clear_handle_id (&self->timer_id, g_source_remove);
  g_clear_pointer (&self->worker, wick_worker_free);
  GTK_WIDGET_CLASS (wick_process_picker_parent_class)->unmap (widget);
}

static void
wick_process_picker_grab_focus (GtkWidget *widget)
{
  gtk_widget_grab_focus (GTK_WIDGET (WICK_PROCESS_PICKER (widget)->search));
}

static void
wick_process_picker_finalize (GObject *object)
{
  clear_reading (&WICK_PROCESS_PICKER (object)->latest);
  clear_reading (&WICK_PROCESS_PICKER (object)->previous);
  G_OBJECT_CLASS (wick_process_picker_parent_class)->finalize (object);
}

static void
wick_process_picker_class_init (WickProcessPickerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = wick_process_picker_finalize;
  widget_class->map = wick_process_picker_map;
  widget_class->unmap = wick_process_picker_unmap;
  widget_class->grab_focus = wick_process_picker_grab_focus;
  changed_signal = g_signal_new ("changed", WICK_TYPE_PROCESS_PICKER, G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/process-picker.ui");
  gtk_widget_class_bind_template_child (widget_class, WickProcessPicker, search);
  gtk_widget_class_bind_template_child (widget_class, WickProcessPicker, list);
  gtk_widget_class_bind_template_child (widget_class, WickProcessPicker, rows);
  gtk_widget_class_bind_template_child (widget_class, WickProcessPicker, empty_label);
  gtk_widget_class_bind_template_callback (widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_search_key);
  gtk_widget_class_bind_template_callback (widget_class, on_selection_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_row_activated);
}

static void
wick_process_picker_init (WickProcessPicker *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
