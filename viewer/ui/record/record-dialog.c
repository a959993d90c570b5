#include "config.h"

#include "ui/record/record-dialog.h"

#include <glib/gi18n.h>

#include "ui/model/settings.h"
#include "ui/record/process-picker.h"
#include "ui/widgets/file-chooser.h"

#define LAST_RUN_KEY "last-recording"
#define MEMORY_KEY "record-memory"
#define JIT_KEY "record-jit"

typedef enum
{
  STAGE_FORM,
  STAGE_RUNNING,
  STAGE_STOPPING,
  STAGE_FAILED,
} Stage;

struct _WickRecordDialog
{
  GtkDialog parent_instance;

  GtkWidget *cancel_button;
  GtkWidget *back_button;
  GtkWidget *record_button;
  GtkWidget *stop_button;
  GtkWidget *open_button;
  GtkStack *pages;
  GtkToggleButton *attach;
  GtkStack *targets;
  WickProcessPicker *picker;
  GtkEntry *program;
  GtkEntry *arguments;
  GtkEntry *directory;
  GtkEntry *environment;
  GtkToggleButton *memory;
  GtkToggleButton *jit;
  GtkSpinButton *rate;
  GtkToggleButton *wall;
  GtkLabel *problem;
  GtkWidget *spinner;
  GtkLabel *status;
  GtkLabel *elapsed;
  GtkTextView *output;

  Stage stage;
  WickRecordRequest *request;
  WickRecording *recording;
  gint64 start_us;
  guint progress_timer_id;
};

G_DEFINE_FINAL_TYPE (WickRecordDialog, wick_record_dialog, GTK_TYPE_DIALOG)

static guint recorded_signal;

static GtkWidget *
get_first_field (WickRecordDialog *self)
{
  return gtk_toggle_button_get_active (self->attach) ? GTK_WIDGET (self->picker)
                                                     : GTK_WIDGET (self->program);
}

static void
set_stage (WickRecordDialog *self, Stage stage)
{
  gboolean is_running = stage == STAGE_RUNNING || stage == STAGE_STOPPING;
  gboolean can_open = stage == STAGE_FAILED && wick_recording_get_profile (self->recording) != NULL;

  self->stage = stage;
  gtk_stack_set_visible_child_name (self->pages, stage == STAGE_FORM ? "form" : "run");
  gtk_widget_set_visible (self->cancel_button, stage == STAGE_FORM);
  gtk_widget_set_visible (self->record_button, stage == STAGE_FORM);
  gtk_widget_set_visible (self->stop_button, is_running);
  gtk_widget_set_visible (self->spinner, is_running);
  gtk_widget_set_visible (self->back_button, stage == STAGE_FAILED);
  gtk_widget_set_visible (self->open_button, can_open);
  gtk_button_set_label (GTK_BUTTON (self->stop_button),
                        stage == STAGE_STOPPING ? _ ("Force _Stop") : _ ("_Stop"));
  /* Hiding the button makes the window forget that it is the default. */
  gtk_window_set_default (GTK_WINDOW (self), stage == STAGE_FORM ? self->record_button : NULL);
  gtk_widget_grab_focus (stage == STAGE_FORM ? get_first_field (self)
                         : is_running        ? self->stop_button
                         : can_open          ? self->open_button
                                             : self->back_button);
}

static void
set_text (GtkEntry *entry, const char *bytes)
{
  g_autofree char *text = g_filename_display_name (bytes);

  gtk_entry_set_text (entry, text);
}

static void
set_shell_words (GtkEntry *entry, char **words)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (; *words != NULL; words++)
    {
      gboolean is_plain =
          g_regex_match_simple ("^[-A-Za-z0-9_./=:,+@%]+\\z", *words, G_REGEX_RAW, 0);
      g_autofree char *word = is_plain ? g_strdup (*words) : g_shell_quote (*words);

      g_string_append_printf (text, "%s%s", text->len > 0 ? " " : "", word);
    }
  set_text (entry, text->str);
}

static void
fill_form (WickRecordDialog *self, const WickRecordRequest *request)
{
  wick_process_picker_preselect (self->picker, request->process);
  gtk_toggle_button_set_active (self->attach, request->process.pid != 0);
  if (request->process.pid == 0 && request->command[0] != NULL)
    {
      set_text (self->program, request->command[0]);
      set_shell_words (self->arguments, request->command + 1);
    }
  set_text (self->directory, request->directory);
  set_shell_words (self->environment, request->environment);
  gtk_toggle_button_set_active (self->memory, request->memory);
  gtk_toggle_button_set_active (self->jit, request->jit);
  gtk_spin_button_set_value (self->rate, request->rate_hz);
  gtk_toggle_button_set_active (self->wall, request->wall);
}

static char **
parse_shell_words (GtkEntry *entry, GError **error)
{
  g_autofree char *text = g_strstrip (g_strdup (gtk_entry_get_text (entry)));
  char **words = NULL;

  if (*text == '\0')
    return g_strdupv ((char *[]){ NULL });
  if (!g_shell_parse_argv (text, NULL, &words, error))
    gtk_widget_grab_focus (GTK_WIDGET (entry));
  return words;
}

static char *
get_path (GtkEntry *entry)
{
  const char *text = gtk_entry_get_text (entry);

  return g_str_has_prefix (text, "~/") ? g_build_filename (g_get_home_dir (), text + 2, NULL)
                                       : g_strdup (text);
}

/* A whole command may be pasted in place of the program, unless a file has just that name. */
static char **
parse_program (WickRecordDialog *self, GError **error)
{
  g_autofree char *program = get_path (self->program), *directory = get_path (self->directory);
  g_autofree char *path =
      g_build_filename (g_path_is_absolute (program) ? "" : directory, program, NULL);
  char **words = NULL;

  if (strchr (program, ' ') == NULL || g_file_test (path, G_FILE_TEST_EXISTS))
    return g_strdupv ((char *[]){ program, NULL });
  if (!g_shell_parse_argv (program, NULL, &words, error))
    gtk_widget_grab_focus (GTK_WIDGET (self->program));
  return words;
}

static WickRecordRequest *
read_program (WickRecordDialog *self, GError **error)
{
  g_auto (GStrv) program = parse_program (self, error);
  g_auto (GStrv) arguments = program != NULL ? parse_shell_words (self->arguments, error) : NULL;
  g_auto (GStrv) environment =
      arguments != NULL ? parse_shell_words (self->environment, error) : NULL;

  if (environment == NULL)
    return NULL;
  for (char **setting = environment; *setting != NULL; setting++)
    if (**setting == '=' || strchr (*setting, '=') == NULL)
      {
        g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                     _ ("“%s” in the environment is not of the form NAME=VALUE."), *setting);
        gtk_widget_grab_focus (GTK_WIDGET (self->environment));
        return NULL;
      }

  g_autoptr (GStrvBuilder) command = g_strv_builder_new ();
  WickRecordRequest *request = g_new0 (WickRecordRequest, 1);

  g_strv_builder_addv (command, (const char **) program);
  g_strv_builder_addv (command, (const char **) arguments);
  request->command = g_strv_builder_end (command);
  request->environment = g_steal_pointer (&environment);
  request->directory = get_path (self->directory);
  request->memory = gtk_toggle_button_get_active (self->memory);
  request->jit = gtk_toggle_button_get_active (self->jit);
  return request;
}

/* A process must be selected. */
static WickRecordRequest *
read_process (WickRecordDialog *self)
{
  const WickRunningProcess *process = wick_process_picker_get_selected (self->picker);

  return wick_record_request_copy (
      &(WickRecordRequest){ .process = process->id,
                            .command = (char *[]){ process->name, NULL },
                            .directory = "",
                            .environment = (char *[]){ NULL } });
}

static WickRecordRequest *
read_form (WickRecordDialog *self, GError **error)
{
  WickRecordRequest *request = gtk_toggle_button_get_active (self->attach)
                                   ? read_process (self)
                                   : read_program (self, error);

  if (request == NULL)
    return NULL;
  gtk_spin_button_update (self->rate);
  request->rate_hz = gtk_spin_button_get_value_as_int (self->rate);
  request->wall = gtk_toggle_button_get_active (self->wall);
  return request;
}

static gboolean
show_progress (gpointer data)
{
  WickRecordDialog *self = data;
  int seconds = (int) ((g_get_monotonic_time () - self->start_us) / G_USEC_PER_SEC);
  g_autofree char *elapsed = g_strdup_printf ("%d:%02d", seconds / 60, seconds % 60);
  g_autofree char *output = wick_recording_take_output (self->recording);

  gtk_label_set_text (self->elapsed, elapsed);
  if (output != NULL)
    gtk_text_buffer_set_text (gtk_text_view_get_buffer (self->output), output, -1);
  return G_SOURCE_CONTINUE;
}

static void
open_profile (WickRecordDialog *self)
{
  g_signal_emit (self, recorded_signal, 0, wick_recording_get_profile (self->recording),
                 self->request);
  gtk_widget_destroy (GTK_WIDGET (self));
}

static void
on_finished (WickRecordDialog *self)
{
  int status = wick_recording_get_status (self->recording);
  gboolean has_profile = wick_recording_get_profile (self->recording) != NULL;

  g_clear_handle_id (&self->progress_timer_id, g_source_remove);
  if (has_profile && (status == 0 || self->stage == STAGE_STOPPING))
    {
      open_profile (self);
      return;
    }

  g_autofree char *text = !has_profile ? g_strdup (_ ("Nothing was recorded."))
                          : self->request->process.pid != 0
                              ? g_strdup (_ ("The recording failed."))
                              : g_strdup_printf (_ ("The program failed with status %d."), status);
  show_progress (self);
  gtk_label_set_text (self->status, text);
  set_stage (self, STAGE_FAILED);
}

static void
remember (const WickRecordRequest *request)
{
  g_settings_set (wick_get_settings (), LAST_RUN_KEY, "(^aay^ay^aayub)", request->command,
                  request->directory, request->environment, request->rate_hz, request->wall);
  g_settings_set_boolean (wick_get_settings (), MEMORY_KEY, request->memory);
  g_settings_set_boolean (wick_get_settings (), JIT_KEY, request->jit);
}

void
wick_record_dialog_start (WickRecordDialog *self, const WickRecordRequest *request)
{
  g_autoptr (GError) error = NULL;

  g_clear_object (&self->recording);
  g_clear_pointer (&self->request, wick_record_request_free);
  self->request = request != NULL ? wick_record_request_copy (request) : read_form (self, &error);
  if (self->request != NULL)
    self->recording = wick_recording_start (self->request, &error);
  gtk_label_set_text (self->problem, error != NULL ? error->message : "");
  if (self->request == NULL || self->recording == NULL)
    return;

  if (self->request->process.pid == 0)
    remember (self->request);
  g_signal_connect_object (self->recording, "finished", G_CALLBACK (on_finished), self,
                           G_CONNECT_SWAPPED);

  g_autofree char *name = g_filename_display_basename (self->request->command[0]);
  g_autofree char *status =
      self->request->process.pid != 0 ? g_strdup_printf (
          _ ("Recording %s, process %u. It runs on after Stop."), name, self->request->process.pid)
                                      : g_strdup_printf (_ ("Recording %s…"), name);
  gtk_label_set_text (self->status, status);
  gtk_text_buffer_set_text (gtk_text_view_get_buffer (self->output), "", 0);
  self->start_us = g_get_monotonic_time ();
  self->progress_timer_id = g_timeout_add (200, show_progress, self);
  show_progress (self);
  set_stage (self, STAGE_RUNNING);
}

static void
start (WickRecordDialog *self)
{
  wick_record_dialog_start (self, NULL);
}

static void
stop (WickRecordDialog *self)
{
  wick_recording_stop (self->recording, self->stage == STAGE_STOPPING);
  gtk_label_set_text (self->status, self->request->process.pid != 0
                                        ? _ ("Finishing the profile…")
                                        : _ ("Waiting for the program to end…"));
  set_stage (self, STAGE_STOPPING);
}

static void
go_back (WickRecordDialog *self)
{
  set_stage (self, STAGE_FORM);
}

static void
on_target_changed (WickRecordDialog *self)
{
  gtk_widget_set_sensitive (self->record_button,
                            gtk_toggle_button_get_active (self->attach)
                                ? wick_process_picker_get_selected (self->picker) != NULL
                                : gtk_entry_get_text_length (self->program) > 0);
}

static void
on_target_toggled (WickRecordDialog *self)
{
  gtk_stack_set_visible_child_name (
      self->targets, gtk_toggle_button_get_active (self->attach) ? "attach" : "launch");
  gtk_label_set_text (self->problem, "");
  gtk_widget_grab_focus (get_first_field (self));
  on_target_changed (self);
}

static void
on_path_chosen (GtkEntry *entry, GtkFileChooser *chooser)
{
  g_autofree char *path = gtk_file_chooser_get_filename (chooser);

  set_text (entry, path);
}

static void
browse (GtkEntry *entry, const char *title, GtkFileChooserAction action)
{
  gtk_window_present (GTK_WINDOW (
      wick_file_chooser_new (entry, title, action, _ ("_Select"), G_CALLBACK (on_path_chosen))));
}

static void
browse_program (WickRecordDialog *self)
{
  browse (self->program, _ ("Select a Program"), GTK_FILE_CHOOSER_ACTION_OPEN);
}

static void
browse_directory (WickRecordDialog *self)
{
  browse (self->directory, _ ("Select a Folder"), GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER);
}

/* Closing the dialog stops a running recording as the Stop button does, so that its profile is not
 * lost. */
static gboolean
wick_record_dialog_delete_event (GtkWidget *widget, GdkEventAny *event)
{
  WickRecordDialog *self = WICK_RECORD_DIALOG (widget);

  if (self->stage == STAGE_RUNNING)
    stop (self);
  return self->stage == STAGE_STOPPING;
}

static void
wick_record_dialog_dispose (GObject *object)
{
  WickRecordDialog *self = WICK_RECORD_DIALOG (object);

  /* The picker reports a change of selection while it is destroyed. */
  if (self->picker != NULL)
    g_signal_handlers_disconnect_by_data (g_steal_pointer (&self->picker), self);
  if (self->recording != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->recording, self);
      wick_recording_stop (self->recording, FALSE);
    }
  g_clear_handle_id (&self->progress_timer_id, g_source_remove);
  g_clear_object (&self->recording);
  g_clear_pointer (&self->request, wick_record_request_free);
  G_OBJECT_CLASS (wick_record_dialog_parent_class)->dispose (object);
}

static void
wick_record_dialog_class_init (WickRecordDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = wick_record_dialog_dispose;
  widget_class->delete_event = wick_record_dialog_delete_event;
  recorded_signal = g_signal_new ("recorded", WICK_TYPE_RECORD_DIALOG, G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 2, G_TYPE_FILE, G_TYPE_POINTER);

  g_type_ensure (WICK_TYPE_PROCESS_PICKER);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/record-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, cancel_button);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, back_button);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, record_button);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, stop_button);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, open_button);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, pages);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, attach);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, targets);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, picker);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, program);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, arguments);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, directory);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, environment);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, memory);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, jit);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, rate);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, wall);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, problem);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, spinner);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, status);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, elapsed);
  gtk_widget_class_bind_template_child (widget_class, WickRecordDialog, output);
  gtk_widget_class_bind_template_callback (widget_class, start);
  gtk_widget_class_bind_template_callback (widget_class, on_target_toggled);
  gtk_widget_class_bind_template_callback (widget_class, gtk_window_close);
  gtk_widget_class_bind_template_callback (widget_class, stop);
  gtk_widget_class_bind_template_callback (widget_class, go_back);
  gtk_widget_class_bind_template_callback (widget_class, open_profile);
  gtk_widget_class_bind_template_callback (widget_class, on_target_changed);
  gtk_widget_class_bind_template_callback (widget_class, browse_program);
  gtk_widget_class_bind_template_callback (widget_class, browse_directory);
}

static void
scroll_to_end (GtkAdjustment *adjustment)
{
  gtk_adjustment_set_value (adjustment, gtk_adjustment_get_upper (adjustment));
}

static void
wick_record_dialog_init (WickRecordDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect (gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->output)), "changed",
                    G_CALLBACK (scroll_to_end), NULL);
}

WickRecordDialog *
wick_record_dialog_new (GtkWindow *parent, const WickRecordRequest *request)
{
  WickRecordDialog *self =
      g_object_new (WICK_TYPE_RECORD_DIALOG, "transient-for", parent, "use-header-bar", TRUE, NULL);
  g_autoptr (WickRecordRequest) last = g_new0 (WickRecordRequest, 1);

  g_settings_get (wick_get_settings (), LAST_RUN_KEY, "(^aay^ay^aayub)", &last->command,
                  &last->directory, &last->environment, &last->rate_hz, &last->wall);
  last->memory = g_settings_get_boolean (wick_get_settings (), MEMORY_KEY);
  last->jit = g_settings_get_boolean (wick_get_settings (), JIT_KEY);
  /* GtkDialog would remove this class if the template set it. */
  gtk_style_context_add_class (gtk_widget_get_style_context (self->record_button),
                               GTK_STYLE_CLASS_SUGGESTED_ACTION);
  fill_form (self, request != NULL ? request : last);
  on_target_changed (self);
  set_stage (self, STAGE_FORM);
  return self;
}
