/* Loading must neither block the window nor wait for the network, and a recording may still be
 * growing. Each load is therefore a GTask, and a new load cancels the one before it.
 *
 * The first load uses only local files. If the recording is unfinished, a timer compares the files'
 * sizes and inodes and loads them again when they change. If it is finished but some code has no
 * line numbers, one more load asks the debuginfod servers. The window shows the previous profile
 * during these later loads. */
#include "config.h"

#include "ui/model/loader.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

#include "core/symbols/debuginfod.h"

#define PROGRESS_INTERVAL_MS 100
#define FOLLOW_INTERVAL_MS 500
/* The pause after a load is this many times as long as the load, so that following a growing file
 * uses at most a quarter of a core. */
#define FOLLOW_PAUSE_FACTOR 3

typedef enum
{
  LOAD_FOREGROUND, /* Only this kind replaces the views with a progress bar. */
  LOAD_GROWN_FILE,
  LOAD_WITH_DEBUGINFOD, /* Only this kind asks servers, which can take minutes. */
} LoadKind;

/* Until the loading thread ends, the main thread may read only `stage` and `permille`. */
typedef struct
{
  GStrv paths;
  WickLoadOptions *options;
  LoadKind kind;
  gboolean keep_state;
  gboolean wants_download;
  gint64 started_us;
  guint64 files_hash;
  WickProfile *profile;

  const char *stage; /* An interned string, accessed atomically. */
  int permille;      /* Accessed atomically. */
} Load;

struct _WickLoader
{
  GObject parent_instance;

  WickDocument *document;
  char *sysroot;
  GPtrArray *symbol_paths;

  WickLoaderStatus status;
  GError *error;
  GStrv paths;
  GTask *current; /* The document shows the profile of this load. */
  GTask *pending; /* This load is being read or analysed. */
  guint timer_id; /* The timer shows progress or checks the files. */
};

G_DEFINE_FINAL_TYPE (WickLoader, wick_loader, G_TYPE_OBJECT)

static guint changed_signal, open_failed_signal;

static void start_load (WickLoader *self, WickProfile *profile, gboolean keep_state, LoadKind kind);

static Load *
get_load (GTask *task)
{
  return g_task_get_task_data (task);
}

static void
load_free (gpointer data)
{
  Load *load = data;

  g_clear_object (&load->profile);
  g_strfreev (load->paths);
  wick_load_options_free (load->options);
  g_free (load);
}

/* The result changes when a file is appended to or replaced. */
static guint64
hash_file_sizes_and_inodes (GStrv paths)
{
  guint64 files_hash = 0;
  GStatBuf info;

  for (; *paths != NULL; paths++)
    if (g_stat (*paths, &info) == 0 && S_ISREG (info.st_mode))
      files_hash = (files_hash * 31 + info.st_ino) * 1000003 + info.st_size;
  return files_hash;
}

static void
on_progress (const char *stage, double fraction, gpointer data)
{
  Load *load = data;

  g_atomic_pointer_set (&load->stage, g_intern_string (stage));
  g_atomic_int_set (&load->permille, (int) (fraction * 1000));
}

static gboolean
has_code_without_lines (const WickProfile *profile)
{
  for (guint32 i = 0; i < profile->n_frames; i++)
    if (profile->frames[i].file == NULL
        && profile->functions[profile->frames[i].function].module != WICK_NONE)
      return TRUE;
  return FALSE;
}

static void
load_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Load *load = data;
  GError *error = NULL;

  load->files_hash = hash_file_sizes_and_inodes (load->paths);
  load->wants_download = load->options->offline && load->profile == NULL && load->files_hash != 0;
  if (load->profile == NULL)
    load->profile =
        wick_load ((const char *const *) load->paths, load->options, cancellable, &error);
  if (load->profile == NULL)
    {
      g_task_return_error (task, error);
      return;
    }
  load->wants_download &=
      wick_debuginfod_is_enabled (NULL) && has_code_without_lines (load->profile);
  g_task_return_boolean (task, TRUE);
}

static void
set_status (WickLoader *self, WickLoaderStatus status)
{
  self->status = status;
  g_signal_emit (self, changed_signal, 0);
}

static gboolean
show_progress (gpointer self)
{
  g_signal_emit (self, changed_signal, 0);
  return G_SOURCE_CONTINUE;
}

static gboolean
reload_if_files_changed (gpointer data)
{
  WickLoader *self = data;

  if (hash_file_sizes_and_inodes (self->paths) == get_load (self->current)->files_hash)
    return G_SOURCE_CONTINUE;
  self->timer_id = 0;
  start_load (self, NULL, TRUE, LOAD_GROWN_FILE);
  return G_SOURCE_REMOVE;
}

static void
become_ready (WickLoader *self, guint pause_ms)
{
  const WickProfile *profile = get_load (self->current)->profile;

  g_clear_handle_id (&self->timer_id, g_source_remove);
  for (guint32 i = 0; i < profile->n_notices && self->timer_id == 0; i++)
    if (profile->notices[i].kind == WICK_NOTICE_UNSEALED)
      self->timer_id =
          g_timeout_add (MAX (FOLLOW_INTERVAL_MS, pause_ms), reload_if_files_changed, self);
  set_status (self, WICK_LOADER_READY);
}

static void
on_document_changed (WickLoader *self, guint changes)
{
  if (!(changes & WICK_CHANGE_PROFILE) || self->pending == NULL
      || !g_task_get_completed (self->pending)
      || !wick_profile_has_same_rows (get_load (self->pending)->profile,
                                      wick_document_get_profile (self->document)))
    return;
  g_clear_object (&self->current);
  self->current = g_steal_pointer (&self->pending);
  become_ready (self, (g_get_monotonic_time () - get_load (self->current)->started_us) / 1000
                          * FOLLOW_PAUSE_FACTOR);
  if (get_load (self->current)->wants_download && self->timer_id == 0 && self->pending == NULL)
    start_load (self, NULL, TRUE, LOAD_WITH_DEBUGINFOD);
}

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer data)
{
  WickLoader *self = data;
  Load *load = get_load (G_TASK (result));
  g_autoptr (GError) error = NULL;

  /* A cancelled load may have outlived the loader. */
  if (g_cancellable_is_cancelled (g_task_get_cancellable (G_TASK (result))))
    return;
  if (g_task_propagate_boolean (G_TASK (result), &error))
    {
      wick_document_set_profile (self->document, load->profile, load->keep_state);
      return;
    }

  g_clear_object (&self->pending);
  g_clear_handle_id (&self->timer_id, g_source_remove);
  if (load->kind != LOAD_FOREGROUND)
    {
      /* Keep what is shown until the files change again. */
      get_load (self->current)->files_hash = load->files_hash;
      become_ready (self, 0);
      return;
    }
  if (self->current != NULL)
    {
      wick_loader_cancel (self);
      g_signal_emit (self, open_failed_signal, 0, error->message);
      return;
    }
  g_clear_error (&self->error);
  self->error = g_steal_pointer (&error);
  set_status (self, WICK_LOADER_FAILED);
}

static void
stop_loading (WickLoader *self)
{
  g_clear_handle_id (&self->timer_id, g_source_remove);
  if (self->pending == NULL)
    return;
  g_cancellable_cancel (g_task_get_cancellable (self->pending));
  g_clear_object (&self->pending);
  wick_document_set_profile (self->document, NULL, FALSE);
}

static void
start_load (WickLoader *self, WickProfile *profile, gboolean keep_state, LoadKind kind)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  Load *load = g_new0 (Load, 1);

  load->paths = g_strdupv (self->paths);
  load->options = wick_loader_copy_options (self);
  load->options->offline = kind != LOAD_WITH_DEBUGINFOD;
  load->options->progress = on_progress;
  load->options->progress_data = load;
  g_set_object (&load->profile, profile);
  load->keep_state = keep_state;
  load->kind = kind;
  load->started_us = g_get_monotonic_time ();
  load->stage = g_intern_string (_ ("Opening"));

  stop_loading (self);
  self->pending = g_task_new (NULL, cancellable, on_loaded, self);
  g_task_set_task_data (self->pending, load, load_free);
  g_task_run_in_thread (self->pending, load_in_thread);
  if (kind == LOAD_FOREGROUND)
    {
      self->timer_id = g_timeout_add (PROGRESS_INTERVAL_MS, show_progress, self);
      set_status (self, WICK_LOADER_LOADING);
    }
}

void
wick_loader_open (WickLoader *self, const char *const *paths, gboolean keep_state)
{
  GStrv before = self->paths; /* It is freed last, because `paths` may be the same array. */

  self->paths = g_new0 (char *, g_strv_length ((GStrv) paths) + 1);
  for (guint i = 0; paths[i] != NULL; i++)
    self->paths[i] =
        g_str_equal (paths[i], "-") ? g_strdup ("-") : g_canonicalize_filename (paths[i], NULL);
  g_strfreev (before);
  start_load (self, NULL, keep_state, LOAD_FOREGROUND);
}

void
wick_loader_show (WickLoader *self, WickProfile *profile, const char *path)
{
  g_strfreev (self->paths);
  self->paths = g_strdupv ((GStrv) (const char *[]){ path, NULL });
  start_load (self, profile, FALSE, LOAD_FOREGROUND);
}

void
wick_loader_reload (WickLoader *self)
{
  if (self->paths != NULL)
    start_load (self, NULL,
                self->current != NULL
                    && g_strv_equal ((const char *const *) self->paths,
                                     (const char *const *) get_load (self->current)->paths),
                LOAD_FOREGROUND);
}

void
wick_loader_cancel (WickLoader *self)
{
  stop_loading (self);
  g_strfreev (self->paths);
  self->paths = self->current != NULL ? g_strdupv (get_load (self->current)->paths) : NULL;
  if (self->current != NULL)
    become_ready (self, 0);
  else
    set_status (self, WICK_LOADER_EMPTY);
}

void
wick_loader_set_sysroot (WickLoader *self, const char *sysroot)
{
  char *copy = g_strdup (sysroot);

  g_free (self->sysroot);
  self->sysroot = copy;
}

void
wick_loader_add_symbol_path (WickLoader *self, const char *folder)
{
  g_ptr_array_add (self->symbol_paths, g_strdup (folder));
}

WickLoadOptions *
wick_loader_copy_options (WickLoader *self)
{
  return wick_load_options_copy_places (&(WickLoadOptions){
      .sysroot = self->sysroot, .symbol_paths = (const char *const *) self->symbol_paths->pdata });
}

WickLoaderStatus
wick_loader_get_status (WickLoader *self)
{
  return self->status;
}

const char *const *
wick_loader_get_paths (WickLoader *self)
{
  return (const char *const *) self->paths;
}

const char *
wick_loader_get_progress (WickLoader *self, double *fraction)
{
  *fraction = g_atomic_int_get (&get_load (self->pending)->permille) / 1000.;
  return g_atomic_pointer_get (&get_load (self->pending)->stage);
}

const GError *
wick_loader_get_error (WickLoader *self)
{
  return self->error;
}

static void
wick_loader_dispose (GObject *object)
{
  stop_loading (WICK_LOADER (object));
  G_OBJECT_CLASS (wick_loader_parent_class)->dispose (object);
}

static void
wick_loader_finalize (GObject *object)
{
  WickLoader *self = WICK_LOADER (object);

  g_clear_object (&self->current);
  g_clear_object (&self->document);
  g_clear_error (&self->error);
  g_ptr_array_unref (self->symbol_paths);
  g_strfreev (self->paths);
  g_free (self->sysroot);
  G_OBJECT_CLASS (wick_loader_parent_class)->finalize (object);
}

static void
wick_loader_class_init (WickLoaderClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = wick_loader_dispose;
  G_OBJECT_CLASS (klass)->finalize = wick_loader_finalize;
  changed_signal = g_signal_new ("changed", WICK_TYPE_LOADER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
  open_failed_signal = g_signal_new ("open-failed", WICK_TYPE_LOADER, G_SIGNAL_RUN_LAST, 0, NULL,
                                     NULL, NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void
wick_loader_init (WickLoader *self)
{
  self->symbol_paths = g_ptr_array_new_null_terminated (1, g_free, TRUE);
}

WickLoader *
wick_loader_new (WickDocument *document)
{
  WickLoader *self = g_object_new (WICK_TYPE_LOADER, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "changed", G_CALLBACK (on_document_changed), self,
                           G_CONNECT_SWAPPED);
  return self;
}
