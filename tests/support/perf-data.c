#include "support/perf-data.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <zstd.h>

#define HEADER_BYTES 104
#define FEATURE_BUILD_IDS 2
#define FEATURE_HOST_NAME 3
#define FEATURE_EVENT_NAMES 12

PerfFile *
perf_file_new (void)
{
  static const char *const events[] = { "cpu-clock", NULL };
  PerfFile file = { .attributes = { .type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof file.attributes,
                                    .sample_type = PERF_USUAL_FIELDS,
                                    .sample_period = 1000000,
                                    .read_format = PERF_FORMAT_ID | PERF_FORMAT_GROUP,
                                    .sample_id_all = 1 },
                    .events = events,
                    .host_name = g_get_host_name (),
                    .time_ns = 1000,
                    .pid = 100,
                    .tid = 100,
                    .all_records = g_string_new (NULL),
                    .build_ids = g_string_new (NULL) };

  file.records = file.all_records;
  return g_memdup2 (&file, sizeof file);
}

static void
put (GString *to, guint64 value, gsize size)
{
  g_string_append_len (to, (const char *) &value, (gssize) size);
}

static void
put_words (GString *to, const guint64 *words, gsize n_words)
{
  for (gsize i = 0; i < n_words; i++)
    put (to, words[i], 8);
}

static gsize
measure_text (const char *text)
{
  return strlen (text) / 8 * 8 + 8;
}

static void
put_text (GString *to, const char *text)
{
  g_string_append (to, text);
  put (to, 0, measure_text (text) - strlen (text));
}

/* Frees `body`. */
static void
put_record (GString *to, guint32 type, guint16 misc, GString *body)
{
  put (to, type, 4);
  put (to, misc, 2);
  put (to, body->len + 8, 2);
  g_string_append_len (to, body->str, (gssize) body->len);
  g_string_free (body, TRUE);
}

static guint64
pair (guint32 first, guint32 second)
{
  return (guint64) second << 32 | first;
}

static void
put_field (const PerfFile *file, GString *to, guint64 field, guint64 value)
{
  if (file->attributes.sample_type & field)
    put (to, value, 8);
}

void
perf_file_add_record (PerfFile *file, guint32 type, guint16 misc, const guint64 *words,
                      gsize n_words, const char *text)
{
  GString *body = g_string_new (NULL);

  put_words (body, words, n_words);
  if (text != NULL)
    put_text (body, text);
  put_field (file, body, PERF_SAMPLE_TID, pair (file->pid, file->tid));
  put_field (file, body, PERF_SAMPLE_TIME, file->time_ns);
  put_field (file, body, PERF_SAMPLE_ID, file->event + 1);
  put_field (file, body, PERF_SAMPLE_STREAM_ID, 77);
  put_field (file, body, PERF_SAMPLE_CPU, 1);
  put_field (file, body, PERF_SAMPLE_IDENTIFIER, file->event + 1);
  put_record (file->records, type, misc, body);
  file->time_ns += 1000;
}

void
perf_file_add_name (PerfFile *file, const char *name, gboolean is_exec)
{
  perf_file_add_record (file, PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0,
                        (guint64[]){ pair (file->pid, file->tid) }, 1, name);
}

void
perf_file_add_fork (PerfFile *file, guint32 pid, guint32 tid)
{
  perf_file_add_record (file, PERF_RECORD_FORK, 0,
                        (guint64[]){ pair (pid, file->pid), pair (tid, file->tid), file->time_ns },
                        3, NULL);
}

void
perf_file_add_mapping (PerfFile *file, guint64 start, guint64 size, guint64 offset,
                       const char *path)
{
  struct stat status = { 0 };

  stat (path, &status);
  perf_file_add_record (
      file, PERF_RECORD_MMAP2,
      file->pid == PERF_KERNEL_PID ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
      (guint64[]){ pair (file->pid, file->tid), start, size, offset,
                   pair (major (status.st_dev), minor (status.st_dev)), status.st_ino, 0, 5 },
      8, path);
}

static void
put_totals (const PerfFile *file, GString *body, const guint64 *totals)
{
  guint n_events = g_strv_length ((char **) file->events);

  g_assert (totals != NULL);
  put (body, n_events, 8);
  for (guint i = 0; i < n_events; i++)
    put_words (body, (guint64[]){ totals[i], i + 1 }, 2);
}

static void
put_user_state (const PerfFile *file, GString *body, const PerfSample *sample)
{
  put_field (file, body, PERF_SAMPLE_REGS_USER,
             sample->registers != NULL ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE);
  if (sample->registers != NULL)
    put_words (body, sample->registers, __builtin_popcountll (file->attributes.sample_regs_user));
  put_field (file, body, PERF_SAMPLE_STACK_USER, 8 * sample->n_stack_words);
  put_words (body, sample->stack, sample->n_stack_words);
  if (sample->n_stack_words > 0)
    put (body, 8 * sample->n_stack_words, 8);
}

void
perf_file_add_sample (PerfFile *file, const PerfSample *sample)
{
  guint64 fields = file->attributes.sample_type;
  GString *body = g_string_new (NULL);

  put_field (file, body, PERF_SAMPLE_IDENTIFIER, file->event + 1);
  put_field (file, body, PERF_SAMPLE_IP, sample->chain[1]);
  put_field (file, body, PERF_SAMPLE_TID, pair (file->pid, file->tid));
  put_field (file, body, PERF_SAMPLE_TIME, file->time_ns);
  put_field (file, body, PERF_SAMPLE_ADDR, 0xadd);
  put_field (file, body, PERF_SAMPLE_ID, file->event + 1);
  put_field (file, body, PERF_SAMPLE_STREAM_ID, 77);
  put_field (file, body, PERF_SAMPLE_CPU, 1);
  put_field (file, body, PERF_SAMPLE_PERIOD, sample->period);
  if (fields & PERF_SAMPLE_READ)
    put_totals (file, body, sample->totals);
  put_field (file, body, PERF_SAMPLE_CALLCHAIN, sample->n_chain);
  put_words (body, sample->chain, fields & PERF_SAMPLE_CALLCHAIN ? sample->n_chain : 0);
  put_field (file, body, PERF_SAMPLE_RAW, pair (4, 0x7a7a));
  put_field (file, body, PERF_SAMPLE_BRANCH_STACK, sample->n_calls);
  for (gsize i = 0; i < sample->n_calls; i++)
    put_words (body, (guint64[]){ sample->calls[i], 0x70, 0 }, 3);
  put_user_state (file, body, sample);
  put_field (file, body, PERF_SAMPLE_DATA_SRC, 0xda7a);
  put_record (file->records, PERF_RECORD_SAMPLE, sample->mode, body);
  file->time_ns += 1000;
}

void
perf_file_add_user_sample (PerfFile *file, guint64 pc)
{
  perf_file_add_sample (file, &(PerfSample){ PERF_RECORD_MISC_USER, 1000000,
                                             (guint64[]){ PERF_CONTEXT_USER, pc }, .n_chain = 2 });
}

void
perf_file_end_round (PerfFile *file)
{
  put_record (file->all_records, 68, 0, g_string_new (NULL));
}

void
perf_file_add_build_id (PerfFile *file, const char *path, const char *hex)
{
  GString *body = g_string_new (NULL);
  char id[24] = { [20] = (char) (strlen (hex) / 2) };

  for (gsize i = 0; i < strlen (hex) / 2; i++)
    id[i] = (char) (g_ascii_xdigit_value (hex[2 * i]) * 16 + g_ascii_xdigit_value (hex[2 * i + 1]));
  put (body, G_MAXUINT32, 4);
  g_string_append_len (body, id, sizeof id);
  put_text (body, path);
  put_record (file->build_ids, 67, 1 << 15 | PERF_RECORD_MISC_USER, body);
}

static void
compress_records (PerfFile *file)
{
  GString *records = file->all_records;
  gsize room = ZSTD_compressBound (records->len);
  g_autofree char *packed = g_malloc (room);
  gsize size = ZSTD_compress (packed, room, records->str, records->len, 1);

  g_string_truncate (records, 0);
  for (gsize at = 0; at < size; at += file->piece_bytes)
    {
      gsize piece_size = MIN (file->piece_bytes, size - at);
      GString *body = g_string_new (NULL);

      put (body, piece_size, file->has_piece_sizes ? 8 : 0);
      g_string_append_len (body, packed + at, (gssize) piece_size);
      put (body, 0, file->has_piece_sizes ? -piece_size % 8 : 0);
      put_record (records, file->has_piece_sizes ? 83 : 81, 0, body);
    }
}

static void
put_attributes (const PerfFile *file, GString *to)
{
  g_string_append_len (to, (const char *) &file->attributes, sizeof file->attributes);
}

static void
put_feature (const PerfFile *file, GString *to, guint feature)
{
  if (feature == FEATURE_BUILD_IDS)
    g_string_append_len (to, file->build_ids->str, (gssize) file->build_ids->len);
  else if (feature == FEATURE_HOST_NAME)
    {
      put (to, measure_text (file->host_name), 4);
      put_text (to, file->host_name);
    }
  else
    put (to, pair (g_strv_length ((char **) file->events), sizeof file->attributes), 8);
  for (guint i = 0; feature == FEATURE_EVENT_NAMES && file->events[i] != NULL; i++)
    {
      put_attributes (file, to);
      put (to, pair (1, measure_text (file->events[i])), 8);
      put_text (to, file->events[i]);
      put (to, i + 1, 8);
    }
}

static const guint features[] = { FEATURE_BUILD_IDS, FEATURE_HOST_NAME, FEATURE_EVENT_NAMES };

static void
put_as_pipe (const PerfFile *file, GString *to)
{
  put (to, 16, 8);
  for (guint i = 0; file->events[i] != NULL; i++)
    {
      GString *body = g_string_new (NULL);

      put_attributes (file, body);
      put (body, i + 1, 8);
      put_record (to, 64, 0, body);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (features); i++)
    {
      GString *body = g_string_new (NULL);

      put (body, features[i], 8);
      put_feature (file, body, features[i]);
      put_record (to, 80, 0, body);
    }
  g_string_append_len (to, file->all_records->str, (gssize) file->all_records->len);
}

static void
put_as_file (const PerfFile *file, GString *to)
{
  guint64 n_events = g_strv_length ((char **) file->events);
  guint64 entry_size = sizeof file->attributes + 16, entries = HEADER_BYTES + 8 * n_events;
  guint64 records = entries + n_events * entry_size, size = file->all_records->len;
  g_autoptr (GString) sections = g_string_new (NULL);

  put_words (to,
             (guint64[]){ HEADER_BYTES, entry_size, entries, records - entries, records, size, 0, 0,
                          1 << features[0] | 1 << features[1] | 1 << features[2], 0, 0, 0 },
             12);
  for (guint64 i = 0; i < n_events; i++)
    put (to, i + 1, 8);
  for (guint64 i = 0; i < n_events; i++)
    {
      put_attributes (file, to);
      put_words (to, (guint64[]){ HEADER_BYTES + 8 * i, 8 }, 2);
    }
  g_string_append_len (to, file->all_records->str, (gssize) size);
  for (gsize i = 0; i < G_N_ELEMENTS (features); i++)
    {
      gsize start = sections->len;

      put_feature (file, sections, features[i]);
      put (to, records + size + 16 * G_N_ELEMENTS (features) + start, 8);
      put (to, sections->len - start, 8);
    }
  g_string_append_len (to, sections->str, (gssize) sections->len);
}

GBytes *
perf_file_finish (PerfFile *file)
{
  GString *bytes = g_string_new ("PERFILE2");

  if (file->piece_bytes > 0)
    compress_records (file);
  if (file->is_pipe)
    put_as_pipe (file, bytes);
  else
    put_as_file (file, bytes);
  g_string_free (file->all_records, TRUE);
  g_string_free (file->build_ids, TRUE);
  g_free (file);
  return g_string_free_to_bytes (bytes);
}

static GBytes *
make_seed (gboolean is_packed_pipe)
{
  static const char *const events[] = { "cpu-clock", "page-faults:u", NULL };
  static const guint64 chain[] = { PERF_CONTEXT_KERNEL, -4000000, PERF_CONTEXT_USER, 0x1010,
                                   0x5008 };
  static const guint64 words[33] = { [6] = 0x9008, 0x9000, 0x1020, [31] = 0x9000, 0x1020 };
  PerfFile *file = perf_file_new ();

  file->events = events;
  file->is_pipe = is_packed_pipe;
  file->piece_bytes = is_packed_pipe ? 100 : 0;
  file->attributes.sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK
                                  | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  file->attributes.sample_regs_user = (1ull << G_N_ELEMENTS (words)) - 1;
  perf_file_add_build_id (file, "/opt/app", "0123456789abcdef");
  perf_file_add_name (file, "app", TRUE);
  perf_file_add_mapping (file, 0x1000, 0x3000, 0, "/opt/app");
  perf_file_add_mapping (file, 0x2000, 0x4000, 0, "//anon");
  perf_file_add_fork (file, 101, 101);
  perf_file_add_record (file, PERF_RECORD_KSYMBOL, 0, (guint64[]){ -4000008, 64 }, 2, "bpf_prog");
  perf_file_add_record (file, PERF_RECORD_LOST, 0, (guint64[]){ 1, 2 }, 2, NULL);
  for (guint64 i = 1; i <= 3; i++, file->pid = file->tid = 101)
    {
      perf_file_add_sample (file, &(PerfSample){ .mode = PERF_RECORD_MISC_KERNEL,
                                                 .chain = chain,
                                                 .n_chain = G_N_ELEMENTS (chain),
                                                 .totals = (guint64[]){ 1000 * i, i },
                                                 .registers = i == 2 ? words : NULL,
                                                 .stack = words + 6,
                                                 .n_stack_words = 3 });
      perf_file_end_round (file);
    }
  perf_file_add_record (file, PERF_RECORD_EXIT, 0, (guint64[]){ 101, 101, 0 }, 3, NULL);
  return perf_file_finish (file);
}

GBytes *
seed_perf_data (void)
{
  return make_seed (FALSE);
}

GBytes *
seed_perf_pipe (void)
{
  return make_seed (TRUE);
}
