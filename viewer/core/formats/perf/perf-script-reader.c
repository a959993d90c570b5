/* Reads the text that `perf script` prints, with or without call graphs.
 *
 * A file can mix several events, whose samples cannot be added up. A first pass therefore chooses
 * one event: a clock if there is one, else cycles, else the first. The second pass reads its
 * samples. */
#include "core/formats/perf/perf-script-reader.h"

#include <glib/gi18n.h>
#include <math.h>

#include "core/formats/common/imported-names.h"
#include "core/formats/common/lines.h"
#include "core/formats/perf/perf-script-syntax.h"

#define LINES_TO_RECOGNIZE 10
#define MAX_DEPTH 1000000

/* The one event that is read, out of those in the file. */
typedef struct
{
  WickBytes name;
  int rank;
  guint64 n_samples;
  guint64 n_others;
  double period_sum;
  guint64 shortest_period;
} Event;

enum
{
  RANK_OTHER = 1,
  RANK_CYCLES,
  RANK_CLOCK,
};

typedef struct
{
  WickProfileBuilder *builder;
  Event event;
  GHashTable *processes; /* by pid */
  GHashTable *threads;   /* by `pid/tid` */
  GHashTable *frames;    /* by all their fields */
  GString *key;
  GArray *stack; /* of WickPerfFrame */
} Reader;

static gboolean
recognize (WickBytes bytes)
{
  WickLines lines = wick_lines_of (bytes);
  WickPerfHeading heading;

  for (guint i = 0; i < LINES_TO_RECOGNIZE && wick_lines_next (&lines); i++)
    if (wick_perf_parse_heading (lines.line, &heading))
      {
        WickPerfFrame frame;

        /* The lines of a kernel log also have such times, but they have no thread ids or frames. */
        if (heading.tid != 0 || heading.period != 0
            || (wick_lines_next (&lines) && wick_perf_parse_frame (lines.line, &frame)))
          return TRUE;
      }
  return FALSE;
}

static int
rank_event (WickBytes name)
{
  if (wick_span_equal (name, wick_bytes_of ("cpu-clock"))
      || wick_span_equal (name, wick_bytes_of ("task-clock")))
    return RANK_CLOCK;
  return wick_span_take_suffix (&name, "cycles") ? RANK_CYCLES : RANK_OTHER;
}

static Event
choose_event (WickBytes bytes)
{
  WickLines lines = wick_lines_of (bytes);
  WickPerfHeading heading;
  Event event = { 0 };

  while (wick_lines_next (&lines))
    {
      if (!wick_perf_parse_heading (lines.line, &heading) || !heading.is_sample)
        continue;
      if (rank_event (heading.event) > event.rank)
        event = (Event){ .name = heading.event,
                         .rank = rank_event (heading.event),
                         .n_others = event.n_others + event.n_samples,
                         .shortest_period = G_MAXUINT64 };
      if (wick_span_equal (heading.event, event.name))
        {
          event.n_samples++;
          event.period_sum += (double) MAX (heading.period, 1);
          event.shortest_period = MIN (event.shortest_period, heading.period);
        }
      else
        event.n_others++;
    }
  return event;
}

static gboolean
is_clock (const Event *event)
{
  return event->rank == RANK_CLOCK && event->shortest_period > 0;
}

/* The weight of a sample. If the event is not a clock, the periods are scaled so that they keep
 * their proportions and add up to the number of samples. */
static guint64
get_weight (const Event *event, guint64 period)
{
  if (is_clock (event))
    return period;

  double share = (double) MAX (period, 1) / event->period_sum;
  return MAX (llround (share * (double) event->n_samples * WICK_NOMINAL_PERIOD_NS), 1);
}

static char *
copy (WickBytes text)
{
  return text.size > 0 ? g_strndup (text.data, text.size) : NULL;
}

/* A thread gets the last name that the file gives it. A process gets the name of its main thread.
 */
static guint32
add_thread (Reader *reader, const WickPerfHeading *heading)
{
  g_autofree char *name = copy (heading->thread_name);
  WickProcess process = { .pid = heading->pid, .name = name, .ended = TRUE };
  gpointer pid = GUINT_TO_POINTER (heading->pid);
  gpointer index;

  if (!g_hash_table_lookup_extended (reader->processes, pid, NULL, &index))
    {
      index = GUINT_TO_POINTER (wick_profile_builder_add_process (reader->builder, &process));
      g_hash_table_insert (reader->processes, pid, index);
    }
  else if (heading->pid != 0 && heading->pid == heading->tid)
    wick_profile_builder_set_process (reader->builder, GPOINTER_TO_UINT (index), &process);

  WickThread thread = { .process = GPOINTER_TO_UINT (index), .tid = heading->tid, .name = name };
  g_string_printf (reader->key, "%u/%u/%s", heading->pid, heading->tid,
                   heading->tid == 0 && name != NULL ? name : "");
  if (g_hash_table_lookup_extended (reader->threads, reader->key->str, NULL, &index))
    wick_profile_builder_set_thread (reader->builder, GPOINTER_TO_UINT (index), &thread);
  else
    {
      index = GUINT_TO_POINTER (wick_profile_builder_add_thread (reader->builder, &thread));
      g_hash_table_insert (reader->threads, g_strdup (reader->key->str), index);
    }
  return GPOINTER_TO_UINT (index);
}

/* The addresses that perf prints are not ELF addresses, so they are not kept. They also do not say
 * where a function without a name starts, so all such code in a module becomes one function, such
 * as
 * `[libz.so.1]`. */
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
add_sample (Reader *reader, const WickPerfHeading *heading)
{
  WickSample sample = { .time_ns = (gint64) heading->time_ns, .stack = WICK_NONE };
  WickPerfFrame *frames = (WickPerfFrame *) (gpointer) reader->stack->data;

  if (!heading->is_sample || !wick_span_equal (heading->event, reader->event.name))
    return;
  for (guint i = reader->stack->len; i-- > 0;)
    {
      /* perf also marks a function as inlined when its DWARF name differs from its symbol. A frame
       * is really inlined only if its caller has the same address. */
      frames[i].inlined &= i + 1 < reader->stack->len && frames[i + 1].address == frames[i].address;
      if (frames[i].inlined)
        frames[i].module = frames[i + 1].module;
      sample.stack = wick_profile_builder_add_stack (reader->builder, sample.stack,
                                                     add_frame (reader, &frames[i]));
    }
  sample.thread = add_thread (reader, heading);
  sample.amount = (WickAmount){ get_weight (&reader->event, heading->period), 1 };
  wick_profile_builder_add_sample (reader->builder, &sample);
}

static gboolean
read_lines (Reader *reader, WickInput *input, GError **error)
{
  WickLines lines = wick_lines_of (input->bytes);
  WickPerfHeading heading = { 0 }, next;
  GArray *stack = reader->stack;
  gboolean is_open = FALSE; /* frames belong to `heading` */
  gboolean has_call_graph = FALSE;
  WickPerfFrame frame;

  while (wick_lines_next (&lines))
    {
      if (!wick_lines_advance (&lines, input, error))
        return FALSE;
      if (wick_perf_parse_heading (lines.line, &next))
        {
          add_sample (reader, &heading);
          heading = next;
          is_open = TRUE;
          has_call_graph = FALSE;
          g_array_set_size (stack, 0);
          if (wick_perf_parse_frame (heading.rest, &frame))
            g_array_append_val (stack, frame);
        }
      else if (is_open && stack->len > 0
               && wick_perf_parse_source (lines.line,
                                          &g_array_index (stack, WickPerfFrame, stack->len - 1)))
        continue;
      else if (is_open && stack->len < MAX_DEPTH && g_ascii_isspace (*lines.line.data)
               && wick_perf_parse_frame (lines.line, &frame))
        {
          if (!has_call_graph)
            g_array_set_size (stack, 0);
          has_call_graph = TRUE;
          g_array_append_val (stack, frame);
        }
      else
        {
          /* The frames below a damaged heading are not callers of the sample before it. */
          is_open &= g_ascii_isspace (*lines.line.data);
          wick_lines_reject (&lines);
        }
    }
  add_sample (reader, &heading);
  wick_lines_report (&lines, input);
  return TRUE;
}

static gboolean
read_perf_script (WickInput *input, GError **error)
{
  g_autoptr (GHashTable) processes = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) threads = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) frames = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) key = g_string_new (NULL);
  g_autoptr (GArray) stack = g_array_new (FALSE, FALSE, sizeof (WickPerfFrame));
  Reader reader = { input->builder, choose_event (input->bytes), processes, threads, frames, key,
                    stack };

  if (is_clock (&reader.event))
    wick_profile_builder_set_clock (input->builder, WICK_CLOCK_CPU, reader.event.shortest_period);
  wick_profile_builder_add_time_range (input->builder, G_MAXINT64, 0, 0);
  if (reader.event.n_others > 0)
    {
      g_autofree char *name = g_strndup (reader.event.name.data, reader.event.name.size);

      wick_profile_builder_add_notice (
          input->builder, WICK_NOTICE_OTHER, WICK_NONE,
          ngettext ("%s: Only the event “%s” is shown; %lu sample of another is left out.",
                    "%s: Only the event “%s” is shown; %lu samples of others are left out.",
                    reader.event.n_others),
          input->name, name != NULL ? name : "", (gulong) reader.event.n_others);
    }
  return read_lines (&reader, input, error);
}

const WickReader wick_perf_script_reader = { recognize, read_perf_script };
