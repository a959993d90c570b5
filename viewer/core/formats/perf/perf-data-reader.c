/* The builder must know the measures before the first sample, and a stack's names are found only
 * after the last. The samples are therefore kept in a list until the whole file is read. */
#include "core/formats/perf/perf-data-reader.h"

#include "core/formats/perf/perf-data-order.h"
#include "core/formats/perf/perf-data-records.h"
#include "core/formats/perf/perf-data-stacks.h"
#include "core/formats/perf/perf-events.h"
#include "core/util/interner.h"

#include <glib/gi18n.h>

#define STEPS_PER_PROGRESS 256
#define SHARE_OF_RECORDS 0.6
#define SHARE_BEFORE_SAMPLES 0.9
/* `perf record --off-cpu` gives its sums a time at the end of the 64-bit range. */
#define MAX_TIME_NS (WICK_MAX_NS / 2)
#define MISC_DROPPED_BY_FILTER (1 << 15)

typedef struct
{
  gint64 time_ns;
  guint64 period;
  WickPerfThread *thread;
  guint32 node;
  guint16 event; /* its index */
  guint8 is_in_kernel;
} Sample;

typedef struct
{
  WickInput *input;
  WickPerfDataHeader *header;
  WickPerfTasks *tasks;
  WickPerfStacks *stacks;
  GArray *samples;
  guint64 n_steps; /* two for each record: when it is read, and when it is used */
  double progress;
  gint64 end_ns;

  WickInterner counters; /* by id and thread */
  GArray *last_totals;   /* of each counter */

  /* The kernel reports losses as they happen, and perf 6.1 and later sums them up again. */
  guint64 n_lost_records;
  guint64 n_lost_samples;
  guint64 n_damaged;
} Reader;

static gboolean
recognize (WickBytes bytes)
{
  gsize size = strlen (WICK_PERF_MAGIC);

  return bytes.size >= size
         && (memcmp (bytes.data, WICK_PERF_MAGIC, size) == 0
             || memcmp (bytes.data, WICK_PERF_SWAPPED_MAGIC, size) == 0);
}

/* Each event whose total has grown since the last sample gets a sample of that difference. */
static void
add_totals (Reader *self, const WickPerfDataSample *parsed, Sample sample)
{
  for (guint64 i = 0; i < parsed->n_totals; i++)
    {
      guint64 id, total = wick_perf_data_sample_get_total (parsed, i, &id), *last;
      const WickPerfDataEvent *event = wick_perf_data_header_find_event (self->header, id);
      /* Threads that inherit a counter share its id, but count by themselves. */
      const guint64 key[] = { id, parsed->event->attributes.inherit ? parsed->tid : 0 };
      guint32 counter;

      if (event == NULL)
        continue;
      counter = wick_interner_add (&self->counters, key);
      g_array_set_size (self->last_totals, self->counters.n_keys);
      last = &g_array_index (self->last_totals, guint64, counter);
      sample.period = total >= *last ? total - *last : total;
      sample.event = event->index;
      *last = total;
      if (sample.period > 0)
        g_array_append_val (self->samples, sample);
    }
}

static void
drop_stack_of_previous_program (WickPerfProcess *process, WickPerfDataSample *sample,
                                gint64 time_ns)
{
  WickPerfSample *stack = &sample->stack;
  guint64 pc = stack->n_user_chain > 0 ? stack->user_chain[0] : stack->registers[WICK_REGISTER_PC];

  if (!wick_perf_process_may_be_in_exec (process, sample->mode == PERF_RECORD_MISC_KERNEL, pc,
                                         time_ns))
    return;
  stack->has_registers = FALSE;
  stack->n_user_chain = sample->n_calls = 0;
}

static void
add_sample (Reader *self, const WickPerfDataRecord *record, gint64 time_ns)
{
  WickPerfDataSample parsed;
  Sample sample = { .time_ns = time_ns };

  if (!wick_perf_data_parse_sample (self->header, record, &parsed))
    {
      self->n_damaged++;
      return;
    }
  sample.thread = wick_perf_tasks_get_thread (self->tasks, parsed.pid, parsed.tid);
  drop_stack_of_previous_program (sample.thread->process, &parsed, time_ns);
  sample.node = wick_perf_stacks_add (self->stacks, sample.thread->process, &parsed);
  sample.period = parsed.period;
  sample.event = parsed.event->index;
  sample.is_in_kernel = parsed.mode == PERF_RECORD_MISC_KERNEL;
  if (parsed.n_totals > 0)
    add_totals (self, &parsed, sample);
  else
    g_array_append_val (self->samples, sample);
}

static void
add_loss (Reader *self, const WickPerfDataRecord *record)
{
  WickPerfCursor cursor = { record->body, FALSE };
  guint64 first = wick_perf_take_u64 (&cursor), second = wick_perf_take_u64 (&cursor);

  if (record->type == PERF_RECORD_LOST)
    self->n_lost_records += MIN (second, G_MAXUINT32);
  else if (!(record->misc & MISC_DROPPED_BY_FILTER))
    self->n_lost_samples += MIN (first, G_MAXUINT32);
}

static gboolean
use_record (Reader *self, const WickPerfDataRecord *record, gint64 time_ns, GError **error)
{
  self->end_ns = MAX (self->end_ns, time_ns);
  switch (record->type)
    {
    case PERF_RECORD_SAMPLE:
      add_sample (self, record, time_ns);
      return TRUE;
    case PERF_RECORD_FORK:
    case PERF_RECORD_COMM:
    case PERF_RECORD_EXIT:
      wick_perf_tasks_add_record (self->tasks, record, time_ns);
      return TRUE;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
      add_loss (self, record);
      return TRUE;
    default:
      return wick_perf_stacks_add_code (self->stacks, record, error);
    }
}

/* Call it for each step of the work. It fails once the load is cancelled or past a limit. */
static gboolean
advance (Reader *self, GError **error)
{
  guint64 n_rows = MAX (self->samples->len, wick_perf_stacks_count_nodes (self->stacks));

  if (self->n_steps++ % STEPS_PER_PROGRESS != 0)
    return TRUE;
  if (MAX (n_rows, self->n_steps / 2)
      > MIN (wick_perf_data_get_max_rows (self->header), WICK_MAX_SAMPLES))
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_LIMIT,
                   _ ("The perf.data file is past the limit of %d records or frames for each of "
                      "its bytes, or of %d in all."),
                   WICK_PERF_ROWS_PER_BYTE, WICK_MAX_SAMPLES);
      return FALSE;
    }
  return wick_input_advance (self->input, NULL, self->progress, error);
}

static gboolean
use_due_records (Reader *self, WickPerfDataOrder *order, GError **error)
{
  WickPerfDataRecord record;
  guint64 time_ns;

  while (wick_perf_data_order_take (order, &record, &time_ns))
    if (!use_record (self, &record, (gint64) time_ns, error) || !advance (self, error))
      return FALSE;
  return TRUE;
}

static void
report_end (Reader *self, const WickPerfDataRecords *records)
{
  WickProfileBuilder *builder = self->input->builder;
  const char *name = self->input->name;

  if (self->header->is_unfinished)
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_UNSEALED, WICK_NONE,
        _ ("%s: perf was killed or is still recording; what it has written is shown."), name);
  else if (records->is_damaged)
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_DAMAGED, WICK_NONE,
        _ ("%s: The perf.data file is damaged near byte %lu; what came before is shown."), name,
        (gulong) (records->rest.data - self->input->bytes.data));
  else if (records->is_cut || self->header->is_cut)
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_CUT_OFF, WICK_NONE,
        _ ("%s: The perf.data file is cut off; what came before is shown."), name);
  if (self->n_damaged > 0)
    wick_profile_builder_add_notice (builder, WICK_NOTICE_DAMAGED, WICK_NONE,
                                     ngettext ("%s: %lu damaged sample is left out.",
                                               "%s: %lu damaged samples are left out.",
                                               self->n_damaged),
                                     name, (gulong) self->n_damaged);
  if (records->has_trace)
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_OTHER, WICK_NONE,
        _ ("%s: Its hardware trace is left out. “perf inject --itrace” turns that into samples."),
        name);
}

static gboolean
read_records (Reader *self, GError **error)
{
  g_auto (WickPerfDataRecords) records = wick_perf_data_records_of (self->header);
  g_autoptr (WickPerfDataOrder) order = wick_perf_data_order_new ();
  double size = (double) self->header->records.size;
  WickPerfDataRecord record;
  guint64 time_ns = 0, own_time_ns;

  while (wick_perf_data_records_next (&records, &record))
    {
      if (record.type == WICK_PERF_RECORD_END_OF_ROUND)
        wick_perf_data_order_end_round (order);
      else if (record.type >= WICK_PERF_FIRST_OWN_RECORD)
        wick_perf_data_header_add_record (self->header, &record);
      else
        {
          /* A record without a time stays behind the one before it. */
          if (wick_perf_data_parse_time (self->header, &record, &own_time_ns))
            time_ns =
                own_time_ns <= MAX_TIME_NS ? own_time_ns : MAX (time_ns, (guint64) self->end_ns);
          wick_perf_data_order_add (order, &record, time_ns, records.is_borrowed);
        }
      self->progress = SHARE_OF_RECORDS * (1 - (double) records.rest.size / size);
      if (!use_due_records (self, order, error) || !advance (self, error))
        return FALSE;
    }
  wick_perf_data_order_finish (order);
  if (!use_due_records (self, order, error))
    return FALSE;
  report_end (self, &records);
  return TRUE;
}

static void
report_losses (const Reader *self, const WickPerfEvents *events)
{
  guint64 n_lost = MAX (self->n_lost_records, self->n_lost_samples);
  guint64 period_ns = wick_perf_events_get_only_period_ns (events), lost_ns;

  if (n_lost == 0)
    return;
  if (period_ns > 0 && g_uint64_checked_mul (&lost_ns, n_lost, period_ns) && lost_ns < WICK_MAX_NS)
    wick_profile_builder_add_status (
        self->input->builder, &(WickRecordingStatus){ .lost_samples = n_lost, .lost_ns = lost_ns });
  else
    wick_profile_builder_add_notice (
        self->input->builder, WICK_NOTICE_OTHER, WICK_NONE,
        ngettext ("%s: perf lost %lu sample, so the totals are too low.",
                  "%s: perf lost %lu samples, so the totals are too low.", n_lost),
        self->input->name, (gulong) n_lost);
}

/* An event that is recorded twice would otherwise be counted twice in one measure. */
static void
make_names_distinct (const WickPerfDataHeader *header)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < header->events->len; i++)
    {
      WickPerfDataEvent *event = header->events->pdata[i];

      if (g_hash_table_contains (names, event->name))
        {
          g_autofree char *name = event->name;

          event->name = g_strdup_printf ("%s#%u", name, i + 1);
        }
      g_hash_table_add (names, event->name);
    }
}

static const WickPerfDataEvent *
get_event (const Reader *self, const Sample *sample)
{
  return self->header->events->pdata[sample->event];
}

static void
add_samples (Reader *self, const guint32 *stacks)
{
  g_autoptr (WickPerfEvents) events = wick_perf_events_new ();
  WickProfileBuilder *builder = self->input->builder;
  const Sample *samples = (const Sample *) (gpointer) self->samples->data;
  gboolean has_times = TRUE, has_states = TRUE;
  WickAmount amounts[WICK_PERF_MAX_MEASURES];

  make_names_distinct (self->header);
  for (guint i = 0; i < self->samples->len; i++)
    {
      const WickPerfDataEvent *event = get_event (self, &samples[i]);

      wick_perf_events_count (events, wick_bytes_of (event->name), samples[i].period);
      has_times &= (event->attributes.sample_type & PERF_SAMPLE_TIME) != 0;
      has_states &= !event->attributes.exclude_kernel && !event->attributes.exclude_user;
    }
  wick_perf_events_add_measures (events, self->input);
  report_losses (self, events);
  has_states &= wick_perf_events_get_only_period_ns (events) > 0;
  if (has_times)
    wick_profile_builder_add_time_range (builder, G_MAXINT64, 0, 0);

  for (guint i = 0; i < self->samples->len; i++)
    {
      const Sample *from = &samples[i];
      WickSample sample = { .time_ns = has_times ? from->time_ns : 0,
                            .stack = from->node != WICK_NONE ? stacks[from->node] : WICK_NONE };

      if (!wick_perf_events_weigh (events, wick_bytes_of (get_event (self, from)->name),
                                   from->period, amounts))
        continue;
      if (has_states)
        sample.state = from->is_in_kernel ? WICK_SAMPLE_STATE_KERNEL : WICK_SAMPLE_STATE_USER;
      sample.thread = wick_perf_thread_get_row (from->thread, builder, has_states);
      wick_profile_builder_add_measured_sample (builder, &sample, amounts);
    }
}

static gboolean
read_file (WickInput *input, WickPerfDataHeader *header, GError **error)
{
  g_autoptr (WickPerfTasks) tasks = wick_perf_tasks_new ();
  g_autoptr (WickPerfStacks) stacks = wick_perf_stacks_new (header, input, tasks);
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (Sample));
  g_autoptr (GArray) last_totals = g_array_new (FALSE, TRUE, sizeof (guint64));
  g_autofree guint32 *stack_of_node = NULL;
  Reader self = { .input = input,
                  .header = header,
                  .tasks = tasks,
                  .stacks = stacks,
                  .samples = samples,
                  .counters = WICK_INTERNER_INIT (2),
                  .last_totals = last_totals };
  gboolean is_read = read_records (&self, error);

  wick_interner_clear (&self.counters);
  if (!is_read)
    return FALSE;
  if (header->events->len == 0)
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                           _ ("The header of this perf.data file is cut off or damaged."));
      return FALSE;
    }
  stack_of_node =
      wick_perf_stacks_resolve (stacks, self.end_ns, SHARE_OF_RECORDS, SHARE_BEFORE_SAMPLES, error);
  if (stack_of_node != NULL)
    add_samples (&self, stack_of_node);
  return stack_of_node != NULL;
}

/* perf keeps a copy of each sampled binary under ~/.debug, so that folder is searched too. */
static GStrv
list_symbol_paths (const WickLoadOptions *options)
{
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();
  g_autofree char *copies = g_build_filename (g_get_home_dir (), ".debug", NULL);

  if (options->symbol_paths != NULL)
    g_strv_builder_addv (paths, (const char **) options->symbol_paths);
  g_strv_builder_add (paths, copies);
  return g_strv_builder_end (paths);
}

static gboolean
read_perf_data (WickInput *input, GError **error)
{
  g_autoptr (WickPerfDataHeader) header = wick_perf_data_header_read (input->bytes, error);
  g_auto (GStrv) symbol_paths = list_symbol_paths (input->options);
  WickLoadOptions options = *input->options;
  WickInput with_copies = *input;

  options.symbol_paths = (const char *const *) symbol_paths;
  options.new_symbols = NULL;
  with_copies.options = &options;
  return header != NULL && read_file (&with_copies, header, error);
}

const WickReader wick_perf_data_reader = { recognize, read_perf_data };
