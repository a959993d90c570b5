/* Reads the text that `perf script` prints, with any fields and with or without call graphs.
 *
 * The builder must know the measures before the first sample. A first pass therefore only counts
 * the events, and a second one adds the samples. */
#include "core/formats/perf/perf-script-reader.h"

#include "core/formats/common/imported-names.h"
#include "core/formats/perf/perf-events.h"
#include "core/formats/perf/perf-script-samples.h"

#define SAMPLES_PER_PROGRESS 256

typedef struct
{
  WickProfileBuilder *builder;
  WickPerfEvents *events;
  gboolean has_times;    /* all samples have one */
  gboolean has_ids;      /* all samples have one */
  GHashTable *processes; /* by pid */
  GHashTable *threads;   /* by `pid/tid/name` */
  GHashTable *frames;    /* by all their fields */
  GString *key;
} Reader;

static char *
copy (WickBytes text)
{
  return text.size > 0 ? g_strndup (text.data, text.size) : NULL;
}

/* A process gets the last name of its main thread. Without pids, all threads are in one process,
 * which has a name only if it has one thread. */
static guint32
add_process (Reader *reader, guint32 pid, guint32 tid, const char *name)
{
  WickProcess process = { .pid = pid, .name = name, .ended = TRUE };
  gpointer index;

  if (!g_hash_table_lookup_extended (reader->processes, GUINT_TO_POINTER (pid), NULL, &index))
    {
      index = GUINT_TO_POINTER (wick_profile_builder_add_process (reader->builder, &process));
      g_hash_table_insert (reader->processes, GUINT_TO_POINTER (pid), index);
    }
  else if (pid == 0 || pid == tid)
    {
      process.name = pid != 0 ? name : NULL;
      wick_profile_builder_set_process (reader->builder, GPOINTER_TO_UINT (index), &process);
    }
  return GPOINTER_TO_UINT (index);
}

/* One id under two names gives two threads. A lone id may be a pid, and the name changes at exec.
 */
static guint32
add_thread (Reader *reader, const WickPerfHeading *heading)
{
  gboolean has_id = reader->has_ids || heading->longer_name.size == 0;
  g_autofree char *name = copy (has_id ? heading->thread_name : heading->longer_name);
  WickThread thread = { .tid = has_id ? heading->tid : 0, .name = name };
  gpointer index;

  g_string_printf (reader->key, "%u/%u/%s", heading->pid, thread.tid, name != NULL ? name : "");
  if (!g_hash_table_lookup_extended (reader->threads, reader->key->str, NULL, &index))
    {
      thread.process = add_process (reader, heading->pid, thread.tid, name);
      index = GUINT_TO_POINTER (wick_profile_builder_add_thread (reader->builder, &thread));
      g_hash_table_insert (reader->threads, g_strdup (reader->key->str), index);
    }
  return GPOINTER_TO_UINT (index);
}

/* The addresses that perf prints are not ELF addresses, so they are not kept. They also do not say
 * where a function without a name starts, so all such code in a module becomes one function, such
 * as `[libz.so.1]`. */
static guint32
make_frame (WickProfileBuilder *builder, const WickPerfFrame *parsed)
{
  g_autofree char *path = copy (parsed->module);
  g_autofree char *name = copy (parsed->symbol);
  g_autofree char *file = copy (parsed->file);
  WickFunction function = { .module = WICK_NONE };

  if (path != NULL)
    {
      g_autofree char *base = g_path_get_basename (path);
      WickModule module = { .path = path };

      module.is_program = *path == '/' && strstr (base, ".so") == NULL
                          && strstr (base, ".ko") == NULL && !g_str_has_prefix (base, "vmlinux");
      function.module = wick_profile_builder_add_module (builder, &module);
      if (name == NULL)
        {
          name = *base == '[' ? g_strdup (base) : g_strdup_printf ("[%s]", base);
          function.kind = WICK_FUNCTION_UNNAMED;
        }
    }
  function.name = name != NULL ? name : "[unknown]";

  WickFrame frame = { .function = wick_add_foreign_function (builder, &function),
                      .file = file,
                      .line = parsed->line,
                      .inlined = parsed->inlined };
  return wick_profile_builder_add_frame (builder, &frame);
}

static guint32
add_frame (Reader *reader, const WickPerfFrame *frame)
{
  const WickBytes fields[] = { frame->symbol, frame->module, frame->file };
  gpointer index;

  g_string_truncate (reader->key, 0);
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    g_string_append_c (g_string_append_len (reader->key, fields[i].data, fields[i].size), '\n');
  g_string_append_c (reader->key, frame->inlined ? 'i' : 'c');
  if (frame->line != 0)
    g_string_append_printf (reader->key, "%u", frame->line);
  if (!g_hash_table_lookup_extended (reader->frames, reader->key->str, NULL, &index))
    {
      index = GUINT_TO_POINTER (make_frame (reader->builder, frame));
      g_hash_table_insert (reader->frames, g_strdup (reader->key->str), index);
    }
  return GPOINTER_TO_UINT (index);
}

static void
add_sample (Reader *reader, const WickPerfHeading *heading, GArray *stack)
{
  WickSample sample = { .time_ns = reader->has_times ? (gint64) heading->time_ns : 0,
                        .stack = WICK_NONE };
  WickPerfFrame *frames = (WickPerfFrame *) (gpointer) stack->data;
  WickAmount amounts[WICK_PERF_MAX_MEASURES];

  if (!wick_perf_events_weigh (reader->events, heading->event, heading->period, amounts))
    return;
  for (guint i = stack->len; i-- > 0;)
    {
      /* perf also marks a function as inlined when its DWARF name differs from its symbol. A frame
       * is really inlined only if its caller has the same address. */
      frames[i].inlined &= i + 1 < stack->len && frames[i + 1].address == frames[i].address;
      if (frames[i].inlined)
        frames[i].module = frames[i + 1].module;
      sample.stack = wick_profile_builder_add_stack (reader->builder, sample.stack,
                                                     add_frame (reader, &frames[i]));
    }
  sample.thread = add_thread (reader, heading);
  wick_profile_builder_add_measured_sample (reader->builder, &sample, amounts);
}

static void
count_events (Reader *reader, WickInput *input)
{
  g_auto (WickPerfSamples) samples = wick_perf_samples_of (input->bytes, FALSE);

  while (wick_perf_samples_next (&samples) && !g_cancellable_is_cancelled (input->cancellable))
    {
      wick_perf_events_count (reader->events, samples.heading.event, samples.heading.period);
      reader->has_times &= (samples.heading.fields & WICK_PERF_FIELD_TIME) != 0;
      reader->has_ids &= (samples.heading.fields & WICK_PERF_FIELD_IDS) != 0;
    }
}

static gboolean
read_perf_script (WickInput *input, GError **error)
{
  g_autoptr (GHashTable) processes = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) threads = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) frames = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) key = g_string_new (NULL);
  g_autoptr (WickPerfEvents) events = wick_perf_events_new ();
  g_auto (WickPerfSamples) samples = wick_perf_samples_of (input->bytes, TRUE);
  Reader reader = { input->builder, events, TRUE, TRUE, processes, threads, frames, key };

  count_events (&reader, input);
  wick_perf_events_add_measures (events, input);
  if (reader.has_times)
    wick_profile_builder_add_time_range (input->builder, G_MAXINT64, 0, 0);
  for (guint n_read = 0; wick_perf_samples_next (&samples); n_read++)
    {
      double share = 1 - (double) samples.lines.rest.size / (double) input->bytes.size;

      if (n_read % SAMPLES_PER_PROGRESS == 0 && !wick_input_advance (input, NULL, share, error))
        return FALSE;
      add_sample (&reader, &samples.heading, samples.stack);
    }
  wick_lines_report (&samples.lines, input);
  return TRUE;
}

const WickReader wick_perf_script_reader = { wick_perf_samples_recognize, read_perf_script };
