#include "core/formats/wick/table-rows.h"

#include "core/profile/builder.h"

#include <math.h>

#define FIELD(field, max) (row->field = wick_code_uint (coder, row->field, max))
#define FLAG(field) (row->field = wick_code_uint (coder, row->field != FALSE, 1))
#define TIME(field) (row->field = wick_code_ns (coder, row->field))
#define TEXT(field) (row->field = wick_code_text (coder, row->field))
#define TEXT_OR_NULL(field) (row->field = code_text_or_null (coder, row->field))
#define INDEX(field, table) (row->field = wick_code_index (coder, table, row->field))
#define INDEX_OR_NONE(field, table)                                                                \
  (row->field = wick_code_index_or_none (coder, table, row->field))

static void
require (WickRowCoder *coder, gboolean holds)
{
  if (!holds)
    wick_decoder_fail (&coder->in);
}

guint64
wick_code_uint (WickRowCoder *coder, guint64 value, guint64 max)
{
  guint8 bytes[WICK_UINT_MAX_BYTES];

  if (coder->out != NULL)
    {
      g_string_append_len (coder->out, (char *) bytes, wick_encode_uint (bytes, value) - bytes);
      return value;
    }
  value = wick_decode_uint (&coder->in);
  require (coder, value <= max);
  return MIN (value, max);
}

gint64
wick_code_ns (WickRowCoder *coder, gint64 ns)
{
  return (gint64) wick_code_uint (coder, ns, WICK_MAX_NS - 1);
}

static double
code_double (WickRowCoder *coder, double value)
{
  guint8 bytes[WICK_UINT_MAX_BYTES];

  if (coder->out == NULL)
    value = wick_decode_double (&coder->in);
  else
    g_string_append_len (coder->out, (char *) bytes, wick_encode_double (bytes, value) - bytes);
  require (coder, isfinite (value));
  return value;
}

const char *
wick_code_text (WickRowCoder *coder, const char *text)
{
  WickBytes bytes;

  if (coder->out != NULL)
    {
      wick_code_uint (coder, strlen (text), G_MAXUINT64);
      g_string_append (coder->out, text);
      return text;
    }
  bytes = wick_decode_bytes (&coder->in);
  g_ptr_array_add (coder->texts, g_strndup (bytes.data, bytes.size));
  return coder->texts->pdata[coder->texts->len - 1];
}

static const char *
code_text_or_null (WickRowCoder *coder, const char *text)
{
  if (!wick_code_uint (coder, text != NULL, 1))
    return NULL;
  return wick_code_text (coder, text != NULL ? text : "");
}

guint32
wick_code_index_or_none (WickRowCoder *coder, WickTable table, guint32 index)
{
  const GArray *indexes = coder->indexes[table];
  guint32 number = wick_code_uint (coder, index + 1, coder->out != NULL ? 0 : indexes->len);

  return coder->out != NULL || number == 0 ? number - 1
                                           : g_array_index (indexes, guint32, number - 1);
}

guint32
wick_code_index (WickRowCoder *coder, WickTable table, guint32 index)
{
  index = wick_code_index_or_none (coder, table, index);
  require (coder, index != WICK_NONE);
  return index;
}

void
wick_code_header (WickRowCoder *coder, WickTablesHeader *row)
{
  FIELD (clock, WICK_CLOCK_WALL);
  FIELD (period_ns, WICK_MAX_NS);
  FLAG (has_mixed_rates);
  TIME (duration_ns);
  FIELD (start_unix_ns, G_MAXUINT64);
  FIELD (status.cpu_ns, G_MAXUINT64);
  FIELD (status.lost_samples, G_MAXUINT64);
  FIELD (status.lost_ns, G_MAXUINT64);
  FIELD (status.lost_events, G_MAXUINT64);
  FIELD (status.flags, G_MAXUINT32);
  FIELD (status.n_timer_stacks, G_MAXUINT64);
  FIELD (status.heap_interval, G_MAXUINT32);
  FIELD (status.lost_heap_events, G_MAXUINT64);
}

void
wick_code_measure (WickRowCoder *coder, WickMeasure *row)
{
  TEXT (name);
  FIELD (unit, WICK_UNIT_COUNT);
  FIELD (noise, WICK_NOISE_UNKNOWN);
  row->noise_step = code_double (coder, row->noise_step);
  row->extra_variance = code_double (coder, row->extra_variance);
  row->bias = code_double (coder, row->bias);
  require (coder, *row->name != '\0' && g_utf8_validate (row->name, -1, NULL)
                      && row->noise_step >= 0 && row->noise_step <= (double) G_MAXUINT64
                      && row->extra_variance >= 0 && row->extra_variance <= 1 && row->bias >= 0
                      && row->bias <= (double) WICK_MAX_NS);
}

void
wick_code_module (WickRowCoder *coder, WickModule *row)
{
  TEXT (path);
  TEXT_OR_NULL (build_id);
  FIELD (file_size, G_MAXUINT64);
  FIELD (mtime_ns, G_MAXUINT64);
  FLAG (is_program);
  FLAG (by_file_offset);
  require (coder, row->build_id == NULL
                      || row->build_id[strspn (row->build_id, "0123456789abcdef")] == '\0');
}

void
wick_code_function (WickRowCoder *coder, WickFunction *row)
{
  TEXT (name);
  TEXT (short_name);
  TEXT_OR_NULL (file);
  FIELD (line, G_MAXUINT32);
  INDEX_OR_NONE (module, WICK_TABLE_MODULES);
  FIELD (kind, WICK_FUNCTION_NOT_MINE);
}

void
wick_code_frame (WickRowCoder *coder, WickFrame *row)
{
  INDEX (function, WICK_TABLE_FUNCTIONS);
  TEXT_OR_NULL (file);
  FIELD (line, G_MAXUINT32);
  FIELD (address, G_MAXUINT64);
  FLAG (inlined);
}

static const char *const *
code_arguments (WickRowCoder *coder, const char *const *argv)
{
  guint64 count = wick_code_uint (coder, argv != NULL ? g_strv_length ((char **) argv) + 1 : 0,
                                  coder->in.end - coder->in.at);
  const char **read;

  if (coder->out != NULL)
    {
      for (guint i = 0; argv != NULL && argv[i] != NULL; i++)
        wick_code_text (coder, argv[i]);
      return argv;
    }
  if (count == 0)
    return NULL;
  read = g_new0 (const char *, count);
  g_ptr_array_add (coder->texts, read);
  for (guint64 i = 0; i + 1 < count; i++)
    read[i] = wick_code_text (coder, "");
  return read;
}

void
wick_code_process (WickRowCoder *coder, WickProcess *row)
{
  FIELD (pid, G_MAXUINT32);
  FIELD (parent_pid, G_MAXUINT32);
  TEXT (name);
  row->argv = code_arguments (coder, row->argv);
  TEXT_OR_NULL (directory);
  TIME (start_ns);
  TIME (end_ns);
  FIELD (lineage, G_MAXUINT64);
  FIELD (exit_status.kind, WICK_EXIT_STATUS_SIGNAL);
  FIELD (exit_status.value, G_MAXUINT32);
  FIELD (allocator, WICK_N_ALLOCATORS - 1);
  FLAG (ended);
  FLAG (has_states);
  FLAG (was_running);
  FLAG (called_exec);
  FLAG (has_allocator);
  FLAG (heap_is_filtered);
}

void
wick_code_thread (WickRowCoder *coder, WickThread *row)
{
  INDEX (process, WICK_TABLE_PROCESSES);
  FIELD (tid, G_MAXUINT32);
  TEXT (name);
  TIME (start_ns);
  TIME (end_ns);
}

void
wick_code_wait (WickRowCoder *coder, WickWait *row)
{
  FIELD (kind, WICK_N_WAIT_KINDS - 1);
  TEXT (object);
  FIELD (lock, G_MAXUINT64);
  INDEX_OR_NONE (thread, WICK_TABLE_THREADS);
  FLAG (is_blocking);
  require (coder, !row->is_blocking || row->thread != WICK_NONE);
}

void
wick_code_sample_kind (WickRowCoder *coder, WickSample *row, WickAmount *amounts, guint32 n_amounts)
{
  INDEX (thread, WICK_TABLE_THREADS);
  INDEX (wait, WICK_TABLE_WAITS);
  FIELD (state, WICK_N_SAMPLE_STATES - 1);
  FLAG (off_cpu);
  FLAG (is_span);
  for (guint32 i = 0; i < n_amounts; i++)
    {
      amounts[i].weight = wick_code_uint (coder, amounts[i].weight, WICK_MAX_NS);
      if (amounts[i].weight > 0)
        amounts[i].n_taken = wick_code_uint (coder, amounts[i].n_taken, WICK_MAX_NS);
    }
}

void
wick_code_allocation (WickRowCoder *coder, WickAllocation *row)
{
  gint64 lifetime_ns =
      wick_code_ns (coder, row->lifetime_ns != WICK_NEVER_FREED ? row->lifetime_ns : 0);

  row->lifetime_ns = lifetime_ns != 0 ? lifetime_ns : WICK_NEVER_FREED;
  FIELD (n_bytes, WICK_MAX_NS);
}

void
wick_code_marker (WickRowCoder *coder, WickMarker *row)
{
  INDEX (name, WICK_TABLE_MARKER_NAMES);
  INDEX (thread, WICK_TABLE_THREADS);
  INDEX_OR_NONE (stack, WICK_TABLE_STACKS);
  FIELD (kind, WICK_MARKER_OPEN_SPAN);
  TIME (start_ns);
  row->end_ns = row->start_ns + wick_code_ns (coder, row->end_ns - row->start_ns);
  TEXT_OR_NULL (text);
}

void
wick_code_summed_spans (WickRowCoder *coder, WickSummedSpans *row)
{
  INDEX (name, WICK_TABLE_MARKER_NAMES);
  INDEX (thread, WICK_TABLE_THREADS);
  TIME (start_ns);
  row->end_ns = row->start_ns + wick_code_ns (coder, row->end_ns - row->start_ns);
  TIME (total_ns);
  FIELD (count, G_MAXUINT32);
  require (coder, row->count > 0);
}

void
wick_code_counter_point (WickRowCoder *coder, WickCounterPoint *row)
{
  TIME (time_ns);
  row->value = code_double (coder, row->value);
}

void
wick_code_notice (WickRowCoder *coder, WickNotice *row)
{
  FIELD (kind, WICK_NOTICE_OTHER);
  INDEX_OR_NONE (module, WICK_TABLE_MODULES);
  TEXT (message);
}
