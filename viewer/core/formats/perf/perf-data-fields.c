#include "core/formats/perf/perf-data-fields.h"

#include <sys/sysmacros.h>

#define WORD sizeof (guint64)
/* Older kernel headers lack these. */
#define FORMAT_LOST (1 << 4)
#define BRANCHES_HAVE_COUNTERS (1 << 19)
#define CONTEXT_USER_DEFERRED ((guint64) -640)

#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
/* These fields take one word each. */
#define BEFORE_TIME_IN_SAMPLE (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_ID_IN_SAMPLE (BEFORE_TIME_IN_SAMPLE | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID_IN_OTHERS (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define AFTER_TIME_IN_OTHERS (PERF_SAMPLE_ID | AFTER_ID_IN_OTHERS)

static guint
count_fields (guint64 present, guint64 fields)
{
  return __builtin_popcountll (present & fields);
}

/* A sample has its common fields at the start, and any other record at the end. */
static gboolean
read_common_word (const WickPerfDataRecord *record, guint from_start, guint from_end, guint64 *word)
{
  gsize n_words = record->body.size / WORD;
  gsize index = record->type == PERF_RECORD_SAMPLE ? from_start : n_words - 1 - from_end;

  if (index < n_words)
    memcpy (word, record->body.data + index * WORD, WORD);
  return index < n_words;
}

/* perf makes sure that all events have the id in the same place. */
static const WickPerfDataEvent *
find_event (const WickPerfDataHeader *header, const WickPerfDataRecord *record)
{
  const WickPerfDataEvent *first = header->events->len > 0 ? header->events->pdata[0] : NULL;
  guint64 fields = first != NULL ? first->attributes.sample_type : 0, id = 0;

  if (header->events->len <= 1)
    return first;
  if (fields & PERF_SAMPLE_IDENTIFIER)
    read_common_word (record, 0, 0, &id);
  else if (fields & PERF_SAMPLE_ID)
    read_common_word (record, count_fields (fields, BEFORE_ID_IN_SAMPLE),
                      count_fields (fields, AFTER_ID_IN_OTHERS), &id);
  /* The records that perf makes up for running processes have the id 0. */
  return id == 0 && record->type != PERF_RECORD_SAMPLE
             ? first
             : wick_perf_data_header_find_event (header, id);
}

gboolean
wick_perf_data_parse_time (const WickPerfDataHeader *header, const WickPerfDataRecord *record,
                           guint64 *time_ns)
{
  const WickPerfDataEvent *event = find_event (header, record);
  guint64 fields = event != NULL ? event->attributes.sample_type : 0;

  return fields & PERF_SAMPLE_TIME
         && (record->type == PERF_RECORD_SAMPLE || event->attributes.sample_id_all)
         && read_common_word (record, count_fields (fields, BEFORE_TIME_IN_SAMPLE),
                              count_fields (fields, AFTER_TIME_IN_OTHERS), time_ns);
}

static const guint64 *
take_words (WickPerfCursor *cursor, guint64 count, gsize words_per_item)
{
  return (gconstpointer) wick_perf_take (cursor, count, words_per_item * WORD).data;
}

static gsize
count_words_of_total (guint64 format)
{
  return 1
         + count_fields (format, PERF_FORMAT_ID | FORMAT_LOST
                                     | (format & PERF_FORMAT_GROUP ? 0 : FORMAT_TIMES));
}

static void
parse_totals (WickPerfCursor *cursor, guint64 format, WickPerfDataSample *sample)
{
  sample->n_totals = 1;
  if (format & PERF_FORMAT_GROUP)
    {
      sample->n_totals = wick_perf_take_u64 (cursor);
      take_words (cursor, count_fields (format, FORMAT_TIMES), 1);
    }
  sample->totals = wick_perf_take (cursor, sample->n_totals, count_words_of_total (format) * WORD);
  if (!(format & PERF_FORMAT_ID))
    sample->n_totals = 0;
}

guint64
wick_perf_data_sample_get_total (const WickPerfDataSample *sample, guint64 index, guint64 *id)
{
  guint64 format = sample->event->attributes.read_format;
  const guint64 *words =
      (const guint64 *) (gconstpointer) sample->totals.data + index * count_words_of_total (format);

  *id = words[1 + (format & PERF_FORMAT_GROUP ? 0 : count_fields (format, FORMAT_TIMES))];
  return words[0];
}

static void
parse_chain (WickPerfCursor *cursor, const struct perf_event_attr *attributes,
             WickPerfDataSample *sample)
{
  guint64 length = wick_perf_take_u64 (cursor);
  const guint64 *chain = take_words (cursor, length, 1);
  gsize limit = attributes->sample_max_stack ?: PERF_MAX_STACK_DEPTH;

  if (cursor->has_failed)
    return;
  wick_perf_sample_set_chains (&sample->stack, chain, length);
  sample->is_chain_cut = sample->stack.n_kernel_chain + sample->stack.n_user_chain == limit
                         || (length >= 2 && chain[length - 2] == CONTEXT_USER_DEFERRED);
}

static void
parse_branches (WickPerfCursor *cursor, guint64 kinds, WickPerfDataSample *sample)
{
  guint64 n_branches = wick_perf_take_u64 (cursor);

  take_words (cursor, count_fields (kinds, PERF_SAMPLE_BRANCH_HW_INDEX), 1);
  sample->calls = take_words (cursor, n_branches, WICK_PERF_WORDS_OF_BRANCH);
  sample->n_calls = kinds & PERF_SAMPLE_BRANCH_CALL_STACK ? n_branches : 0;
  take_words (cursor, kinds & BRANCHES_HAVE_COUNTERS ? n_branches : 0, 1);
}

/* Returns FALSE if the size of the field is unknown. */
static gboolean
parse_registers (WickPerfCursor *cursor, guint64 mask, WickPerfDataSample *sample)
{
  guint64 abi = wick_perf_take_u64 (cursor);
  const guint64 *values =
      take_words (cursor, abi != PERF_SAMPLE_REGS_ABI_NONE ? __builtin_popcountll (mask) : 0, 1);

  if (abi == PERF_SAMPLE_REGS_ABI_64 && !cursor->has_failed)
    wick_perf_sample_set_registers (&sample->stack, mask, values);
  return abi <= PERF_SAMPLE_REGS_ABI_64;
}

/* The room for the copy is followed by how much of it the kernel could fill. */
static void
parse_stack (WickPerfCursor *cursor, WickPerfDataSample *sample)
{
  WickBytes room = wick_perf_take (cursor, wick_perf_take_u64 (cursor), 1);
  guint64 n_filled = room.size > 0 ? wick_perf_take_u64 (cursor) : 0;

  sample->stack.stack = (const guint8 *) room.data;
  sample->stack.n_stack_bytes = MIN (n_filled, room.size);
  sample->has_full_copy = n_filled == room.size;
}

gboolean
wick_perf_data_parse_sample (const WickPerfDataHeader *header, const WickPerfDataRecord *record,
                             WickPerfDataSample *sample)
{
  const WickPerfDataEvent *event = find_event (header, record);
  WickPerfCursor cursor = { record->body, FALSE };

  if (event == NULL)
    return FALSE;

  const struct perf_event_attr *attributes = &event->attributes;
  guint64 fields = attributes->sample_type;

  *sample = (WickPerfDataSample){ .event = event,
                                  .mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK,
                                  .period = attributes->freq ? 0 : attributes->sample_period,
                                  .has_stack_copy = (fields & PERF_SAMPLE_STACK_USER) != 0 };
  take_words (&cursor, count_fields (fields, PERF_SAMPLE_IDENTIFIER), 1);
  if (fields & PERF_SAMPLE_IP)
    sample->pc = wick_perf_take_u64 (&cursor);
  if (fields & PERF_SAMPLE_TID)
    {
      sample->pid = wick_perf_take_u32 (&cursor);
      sample->tid = wick_perf_take_u32 (&cursor);
    }
  take_words (&cursor,
              count_fields (fields, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID
                                        | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU),
              1);
  if (fields & PERF_SAMPLE_PERIOD)
    sample->period = wick_perf_take_u64 (&cursor);
  if (fields & PERF_SAMPLE_READ)
    parse_totals (&cursor, attributes->read_format, sample);
  if (fields & PERF_SAMPLE_CALLCHAIN)
    parse_chain (&cursor, attributes, sample);
  if (fields & PERF_SAMPLE_RAW)
    {
      wick_perf_take (&cursor, wick_perf_take_u32 (&cursor), 1);
      if (cursor.rest.size % WORD != 0)
        return FALSE;
    }
  if (fields & PERF_SAMPLE_BRANCH_STACK)
    parse_branches (&cursor, attributes->branch_sample_type, sample);
  if ((!(fields & PERF_SAMPLE_REGS_USER)
       || parse_registers (&cursor, attributes->sample_regs_user, sample))
      && sample->has_stack_copy)
    parse_stack (&cursor, sample);
  return !cursor.has_failed;
}

static void
parse_file_id (WickPerfCursor *cursor, guint16 misc, WickPerfFileId *file)
{
  if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
    {
      guint8 size = wick_perf_take_u32 (cursor) & 0xff;
      WickBytes bytes = wick_perf_take (cursor, sizeof file->build_id.bytes, 1);

      file->build_id.size = MIN (size, bytes.size);
      memcpy (file->build_id.bytes, bytes.data, file->build_id.size);
      return;
    }

  guint32 major_number = wick_perf_take_u32 (cursor), minor_number = wick_perf_take_u32 (cursor);
  file->device = makedev (major_number, minor_number);
  file->inode = wick_perf_take_u64 (cursor);
  file->generation = wick_perf_take_u64 (cursor);
}

gboolean
wick_perf_data_parse_mapping (const WickPerfDataRecord *record, WickPerfDataMapping *mapping)
{
  guint16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
  WickPerfCursor cursor = { record->body, FALSE };
  guint64 size;

  if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2)
      || record->misc & PERF_RECORD_MISC_MMAP_DATA || record->body.size == 0
      || (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER))
    return FALSE;
  *mapping = (WickPerfDataMapping){ .pid = wick_perf_take_u32 (&cursor),
                                    .is_in_kernel = mode == PERF_RECORD_MISC_KERNEL };
  wick_perf_take_u32 (&cursor); /* the thread */
  mapping->start = wick_perf_take_u64 (&cursor);
  size = wick_perf_take_u64 (&cursor);
  mapping->end = mapping->start + MIN (size, G_MAXUINT64 - mapping->start);
  mapping->file_offset = wick_perf_take_u64 (&cursor);
  if (record->type == PERF_RECORD_MMAP2)
    {
      parse_file_id (&cursor, record->misc, &mapping->file);
      wick_perf_take_u64 (&cursor); /* the protection and the flags */
    }
  mapping->path = cursor.rest;
  return !cursor.has_failed && mapping->start < mapping->end;
}
