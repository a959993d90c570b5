#include "core/symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

/* Loaded on first use: with curl behind it, it would take longer to load than all the rest of
 * `wick`. */
#define CALL(function) ((__typeof__ (&(function))) dlsym (get_library (), #function))

/* Owns its members, since it may outlive a caller who cancels. */
typedef struct
{
  WickFetchKind kind;
  unsigned char *build_id;
  int id_size;
  char *source_path;
} Request;

static void *
open_library (void *unused)
{
  return dlopen (DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_LOCAL);
}

static void *
get_library (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, open_library, NULL);
}

static int
should_stop (debuginfod_client *client, long done, long total)
{
  return g_cancellable_is_cancelled (CALL (debuginfod_get_user_data) (client));
}

gboolean
wick_debuginfod_is_enabled (const WickSymbolOptions *options)
{
  const char *urls = g_getenv (DEBUGINFOD_URLS_ENV_VAR);

  return (options == NULL || !options->offline) && urls != NULL && *urls != '\0';
}

static void
request_free (void *data)
{
  Request *request = data;

  g_free (request->build_id);
  g_free (request->source_path);
  g_free (request);
}

static void
fetch_in_thread (GTask *task, void *unused, void *data, GCancellable *cancellable)
{
  const Request *request = data;
  debuginfod_client *client = CALL (debuginfod_begin) ();
  char *path = NULL;
  int fd;

  if (client == NULL)
    {
      g_task_return_pointer (task, NULL, NULL);
      return;
    }

  CALL (debuginfod_set_user_data) (client, cancellable);
  CALL (debuginfod_set_progressfn) (client, should_stop);
  if (request->kind == WICK_FETCH_DEBUG_INFO)
    fd = CALL (debuginfod_find_debuginfo) (client, request->build_id, request->id_size, &path);
  else if (request->kind == WICK_FETCH_BINARY)
    fd = CALL (debuginfod_find_executable) (client, request->build_id, request->id_size, &path);
  else
    fd = CALL (debuginfod_find_source) (client, request->build_id, request->id_size,
                                        request->source_path, &path);
  CALL (debuginfod_end) (client);

  if (fd >= 0)
    close (fd);
  g_task_return_pointer (task, fd >= 0 ? path : NULL, g_free);
}

char *
wick_debuginfod_fetch (const WickSymbolOptions *options, WickFetchKind kind, WickBytes build_id,
                       const char *source_path, GCancellable *cancellable)
{
  g_autoptr (GTask) task = NULL;
  Request *request;

  if (!wick_debuginfod_is_enabled (options) || build_id.size == 0
      || g_cancellable_is_cancelled (cancellable) || get_library () == NULL)
    return NULL;

  request = g_new (Request, 1);
  *request = (Request){ kind, g_memdup2 (build_id.data, build_id.size), build_id.size,
                        g_strdup (source_path) };
  task = g_task_new (NULL, cancellable, NULL, NULL);
  g_task_set_task_data (task, request, request_free);
  /* Newer versions of the library ask should_stop () only once a server has answered. */
  g_task_set_return_on_cancel (task, TRUE);
  g_task_run_in_thread_sync (task, fetch_in_thread);
  return g_task_propagate_pointer (task, NULL);
}
