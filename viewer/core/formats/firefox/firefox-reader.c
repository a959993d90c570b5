/* The Gecko format is what Firefox records. It has a profile for each process, nested in that of
 * the first. The processed format is what the Firefox Profiler saves, and what samply and Wick
 * write. It has one flat list of threads. Both are read by the same code, through rows.h. */
#include "core/formats/firefox/firefox-reader.h"

#include "core/formats/firefox/markers.h"
#include "core/formats/firefox/rows.h"
#include "core/formats/firefox/samples.h"

#include <glib/gi18n.h>

/* A newer version may give another meaning to a column, so it is refused. */
#define NEWEST_PROCESSED_VERSION 75
#define OLDEST_GECKO_VERSION 5
/* The part of the progress at which symbols are looked up. */
#define SYMBOLS_FROM 0.8
#define SYMBOLS_TO 0.95

typedef struct
{
  const WickJson *json;
  gint64 origin_ns;
} Process;

typedef struct
{
  WickJsonReader *json;
  WickSharedTables shared;
  GArray *profiles;      /* of Process: the outermost profile, and those nested in it */
  GArray *threads;       /* of WickFirefoxThread */
  GPtrArray *tables;     /* owns those of the threads */
  GHashTable *processes; /* the builder's for each pid as text, plus one */
  gboolean is_wrapped;   /* by the developer tools, which moved the times of only the samples */
} Reader;

/* The developer tools of Firefox saved the profile inside a recording of their own. */
static const WickJson *
unwrap (const WickJson *root)
{
  const WickJson *inner = wick_json_get (root, "profile");

  return wick_json_get (root, "meta") == NULL && inner != NULL ? inner : root;
}

static void
check_version (WickJsonReader *json, const WickJson *meta)
{
  guint32 processed = wick_json_to_id (wick_json_get (meta, "preprocessedProfileVersion"));
  guint32 gecko = wick_json_to_id (wick_json_get (meta, "version"));

  if (processed > NEWEST_PROCESSED_VERSION)
    wick_json_fail (json, WICK_ERROR_FOREIGN,
                    _ ("It has version %u of the processed format, and Wick reads up to %d."),
                    processed, NEWEST_PROCESSED_VERSION);
  else if (processed == 0 && gecko < OLDEST_GECKO_VERSION)
    wick_json_fail (
        json, WICK_ERROR_FOREIGN,
        _ ("It has version %u of the Gecko format, and Wick reads %d and later. Open it "
           "in the Firefox Profiler and save it again."),
        gecko, OLDEST_GECKO_VERSION);
}

static gint64
get_start_unix_ns (const WickJson *profile)
{
  return wick_json_scale_or (wick_json_get (wick_json_get (profile, "meta"), "startTime"),
                             WICK_JSON_MS, 0);
}

static void
list_profiles (Reader *self, const WickJson *root)
{
  gint64 start_ns = get_start_unix_ns (root);

  g_array_append_vals (self->profiles, &(Process){ root, 0 }, 1);
  for (guint i = 0; i < self->profiles->len; i++)
    WICK_JSON_FOR_EACH (
        inner, wick_json_get (g_array_index (self->profiles, Process, i).json, "processes"))
      {
        Process process = { inner, wick_add_times (get_start_unix_ns (inner), -start_ns) };

        g_array_append_val (self->profiles, process);
      }
}

static void
read_source_files (Reader *self, const WickJson *table)
{
  static const char *const keys[] = { "filename", NULL };
  WickRows rows = wick_rows_of (self->json, table, keys);

  while (wick_rows_next (&rows))
    g_ptr_array_add (self->shared.source_files,
                     (gpointer) wick_rows_take_string (&rows, 0, self->shared.strings));
}

/* An id that recurs has a suffix, as in "1234.1". */
static guint32
to_id (const WickJson *value)
{
  const char *text = wick_json_to_string (value);

  return text != NULL ? (guint32) MIN (g_ascii_strtoull (text, NULL, 10), G_MAXUINT32)
                      : wick_json_to_id (value);
}

static gint64
get_time_or (const WickJson *object, const char *key, gint64 origin_ns, gint64 fallback)
{
  gint64 ns;

  return wick_json_to_scaled (wick_json_get (object, key), WICK_JSON_MS, &ns)
             ? wick_add_times (origin_ns, ns)
             : fallback;
}

/* `owner` is a thread or a counter. */
static guint32
find_process (Reader *self, const WickJson *owner, gint64 origin_ns)
{
  const WickJson *pid = wick_json_get (owner, "pid");
  g_autofree char *key = wick_json_to_string (pid) != NULL ? g_strdup (wick_json_to_string (pid))
                                                           : g_strdup_printf ("%u", to_id (pid));
  guint32 index = GPOINTER_TO_UINT (g_hash_table_lookup (self->processes, key)) - 1;
  WickProcess process = { .pid = to_id (pid), .ended = TRUE };

  if (index != WICK_NONE)
    return index;
  process.name = wick_json_get_string (owner, "processName");
  if (process.name == NULL)
    process.name = wick_json_get_string (owner, "processType");
  process.start_ns = get_time_or (owner, "processStartupTime", origin_ns, G_MININT64);
  process.end_ns = get_time_or (owner, "processShutdownTime", origin_ns, 0);
  index = wick_profile_builder_add_process (self->json->builder, &process);
  g_hash_table_insert (self->processes, g_steal_pointer (&key), GUINT_TO_POINTER (index + 1));
  return index;
}

static WickStackTables *
add_tables (Reader *self, const WickJson *owner, const WickJson *libs)
{
  WickStackTables *tables = wick_stack_tables_new (&self->shared, owner, libs);

  g_ptr_array_add (self->tables, tables);
  return tables;
}

static void
read_threads (Reader *self, const Process *profile)
{
  const WickJson *shared = wick_json_get (profile->json, "shared");
  const WickJson *libs = wick_json_get (profile->json, "libs");
  WickStackTables *tables =
      wick_json_get (shared, "stackTable") != NULL ? add_tables (self, shared, libs) : NULL;

  for (const WickJson *json =
           wick_json_first (wick_json_need (self->json, profile->json, "threads", WICK_JSON_ARRAY));
       json != NULL && wick_json_proceed (self->json, NULL); json = wick_json_next (json))
    {
      const WickJson *own_libs = wick_json_get (json, "libs");
      WickFirefoxThread thread = { json, tables, .origin_ns = profile->origin_ns };
      WickThread row = {
        .process = find_process (self, json, profile->origin_ns),
        .tid = to_id (wick_json_get (json, "tid")),
        .name = wick_json_get_string (json, "name"),
        .start_ns = get_time_or (json, "registerTime", profile->origin_ns, G_MININT64),
        .end_ns = get_time_or (json, "unregisterTime", profile->origin_ns, 0),
      };

      if (self->is_wrapped)
        {
          row.start_ns = G_MININT64;
          row.end_ns = 0;
        }
      thread.index = wick_profile_builder_add_thread (self->json->builder, &row);
      if (tables == NULL)
        thread.tables = add_tables (self, json, own_libs != NULL ? own_libs : libs);
      g_array_append_val (self->threads, thread);
    }
}

/* A counter of a Gecko profile has no pid, and belongs to the process whose profile holds it. */
static void
read_counters (Reader *self, const Process *profile)
{
  const WickJson *first_thread = wick_json_first (wick_json_get (profile->json, "threads"));

  WICK_JSON_FOR_EACH (counter, wick_json_get (profile->json, "counters"))
    if (wick_json_proceed (self->json, NULL))
      wick_firefox_read_counter (
          self->json, counter,
          find_process (self, wick_json_get (counter, "pid") != NULL ? counter : first_thread,
                        profile->origin_ns),
          profile->origin_ns, self->shared.is_from_wick);
}

/* Returns the end of the profile, or `end_ns` if the file gives none. */
static gint64
add_time_range (Reader *self, const WickJson *profile, gint64 end_ns)
{
  const WickJson *meta = wick_json_get (profile, "meta");
  gint64 start_ns = get_time_or (meta, "profilingStartTime", 0, G_MAXINT64);
  gint64 start_unix_ns = get_start_unix_ns (profile);

  if (start_ns == G_MAXINT64)
    return end_ns;
  /* The end that Wick writes is the first time after the profile. */
  end_ns = get_time_or (meta, "profilingEndTime", self->shared.is_from_wick ? -1 : 0,
                        MAX (end_ns, start_ns));
  wick_profile_builder_add_time_range (self->json->builder, start_ns, end_ns,
                                       start_unix_ns > 0 ? MAX (start_unix_ns + start_ns, 0) : 0);
  return end_ns;
}

static void
read_events (Reader *self, const WickJson *profile)
{
  WickJsonReader *json = self->json;
  const WickJson *meta = wick_json_get (profile, "meta");
  gint64 end_ns = wick_firefox_read_samples (json, meta, self->threads, self->shared.is_from_wick);

  if (self->is_wrapped)
    {
      wick_profile_builder_add_notice (
          json->builder, WICK_NOTICE_OTHER, WICK_NONE,
          _ ("%s: The developer tools of Firefox saved the markers on another clock than the "
             "samples, so they are left out."),
          json->input->name);
      return;
    }
  end_ns = add_time_range (self, profile, end_ns);
  wick_firefox_read_markers (json, meta, self->threads, end_ns, self->shared.is_from_wick);
  for (guint i = 0; i < self->profiles->len; i++)
    read_counters (self, &g_array_index (self->profiles, Process, i));
}

static void
read_firefox (WickJsonReader *json, const WickJson *root)
{
  const WickJson *profile = unwrap (root), *meta = wick_json_get (profile, "meta");
  const WickJson *shared = wick_json_get (profile, "shared");
  g_autoptr (WickAddresses) addresses = wick_addresses_new (json->input);
  g_autoptr (WickLibraries) libraries = wick_libraries_new (json, addresses);
  g_autoptr (GPtrArray) strings = wick_json_list (wick_json_get (shared, "stringArray"));
  g_autoptr (GPtrArray) source_files = g_ptr_array_new ();
  g_autoptr (GArray) profiles = g_array_new (FALSE, FALSE, sizeof (Process));
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (WickFirefoxThread));
  g_autoptr (GPtrArray) tables =
      g_ptr_array_new_with_free_func ((GDestroyNotify) wick_stack_tables_free);
  g_autoptr (GHashTable) processes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  gboolean is_from_wick = g_strcmp0 (wick_json_get_string (meta, "importedFrom"), "Wick") == 0;
  Reader self = {
    json,
    { json, addresses, libraries, strings, source_files, is_from_wick },
    profiles,
    threads,
    tables,
    processes,
    wick_json_get (root, "fileType") != NULL && profile != root,
  };

  check_version (json, meta);
  list_profiles (&self, profile);
  read_source_files (&self, wick_json_get (shared, "sources"));
  for (guint i = 0; i < profiles->len && json->error == NULL; i++)
    read_threads (&self, &g_array_index (profiles, Process, i));
  if (json->error != NULL
      || !wick_addresses_resolve (addresses, SYMBOLS_FROM, SYMBOLS_TO, &json->error))
    return;
  json->progress = SYMBOLS_TO;
  read_events (&self, profile);
}

static gboolean
recognize (const WickJson *root)
{
  const WickJson *profile = unwrap (root), *meta = wick_json_get (profile, "meta");

  return wick_json_get (meta, "preprocessedProfileVersion") != NULL
         || (wick_json_get (meta, "interval") != NULL && wick_json_get (meta, "version") != NULL)
         || (meta != NULL && wick_json_get (profile, "threads") != NULL);
}

const WickJsonFormat wick_firefox_format = { N_ ("Firefox Profiler file"), FALSE, recognize,
                                             read_firefox };
