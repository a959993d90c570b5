#include "unwind/registered-frames.h"

#define MAX_ENTRIES (1024 * 1024)
#define MAX_RECORDS_IN_TABLE 100000
/* After this many records, further tables wait for the next update. */
#define RECORDS_IN_UPDATE 20000
/* With more changed functions than this, it is quicker to forget all rules. */
#define MAX_FORGOTTEN_FUNCTIONS 256

struct WickRegisteredFrames
{
  uintptr_t list_address;
  WickMemoryReader read_memory;
  void *reader_data;
  uint64_t n_changes; /* the list's count of changes when it was last read */
  GArray *slots;      /* the list's slots as they were when `entries` was filled */
  GArray *entries;    /* sorted; their table number is that of the slot */
};

WickRegisteredFrames *
wick_registered_frames_new (uintptr_t list_address, WickMemoryReader read_memory, void *reader_data)
{
  WickRegisteredFrames *self = g_new (WickRegisteredFrames, 1);

  *self = (WickRegisteredFrames){ .list_address = list_address,
                                  .read_memory = read_memory,
                                  .reader_data = reader_data,
                                  .slots = g_array_new (FALSE, TRUE, sizeof (uint64_t)),
                                  .entries = g_array_new (FALSE, FALSE, sizeof (WickCfiEntry)) };
  return self;
}

void
wick_registered_frames_free (WickRegisteredFrames *self)
{
  g_array_unref (self->slots);
  g_array_unref (self->entries);
  g_free (self);
}

static bool
read_process (void *data, uintptr_t address, void *bytes, size_t size)
{
  const WickRegisteredFrames *self = data;

  return self->read_memory (self->reader_data, address, bytes, size) == size;
}

static void
forget_function (WickRules *rules, const WickCfiEntry *entry, guint *n_forgotten)
{
  if (++*n_forgotten <= MAX_FORGOTTEN_FUNCTIONS)
    wick_rules_forget (rules, entry->start, entry->end);
}

static void
remove_withdrawn (WickRegisteredFrames *self, const uint64_t *slots, WickRules *rules,
                  guint *n_forgotten)
{
  const uint64_t *known = (const uint64_t *) self->slots->data;
  WickCfiEntry *entries = (WickCfiEntry *) self->entries->data;
  guint n_kept = 0;

  for (guint i = 0; i < self->entries->len; i++)
    if (slots[entries[i].table_number] == known[entries[i].table_number])
      entries[n_kept++] = entries[i];
    else
      forget_function (rules, &entries[i], n_forgotten);
  g_array_set_size (self->entries, n_kept);
}

/* Returns whether it has read all new tables. */
static bool
add_new (WickRegisteredFrames *self, const uint64_t *slots, WickRules *rules, guint *n_forgotten)
{
  WickCfiTable table = { read_process, self, false };
  uint64_t *known = (uint64_t *) self->slots->data;
  guint n_old = self->entries->len;
  size_t n_records = 0;
  bool is_done = true;

  for (guint i = 0; i < self->slots->len; i++)
    {
      if (slots[i] == known[i])
        continue;
      known[i] = n_records < RECORDS_IN_UPDATE ? slots[i] : 0;
      is_done &= known[i] == slots[i];
      if (WICK_FRAME_TABLE_ADDRESS (known[i]) != 0)
        n_records += wick_cfi_list_entries (
            &table, WICK_FRAME_TABLE_ADDRESS (slots[i]), 0, i,
            MIN (MAX_RECORDS_IN_TABLE, MAX_ENTRIES - self->entries->len), self->entries);
    }
  /* Rules may have been cached for earlier code at these addresses that had no table. */
  for (guint i = n_old; i < self->entries->len; i++)
    forget_function (rules, &g_array_index (self->entries, WickCfiEntry, i), n_forgotten);
  if (self->entries->len > n_old)
    wick_cfi_sort_entries (self->entries);
  return is_done;
}

bool
wick_registered_frames_update (WickRegisteredFrames *self, WickRules *rules)
{
  g_autofree uint64_t *slots = NULL;
  guint n_slots, n_forgotten = 0;
  WickFrameTables list;

  if (!read_process (self, self->list_address, &list, sizeof list)
      || list.n_changes == self->n_changes)
    return false;
  n_slots = MAX (MIN (list.n_slots, WICK_MAX_FRAME_TABLES), self->slots->len);
  slots = g_new (uint64_t, n_slots);
  if (n_slots == 0 || !read_process (self, list.slots, slots, n_slots * sizeof *slots))
    return false;
  g_array_set_size (self->slots, n_slots);
  remove_withdrawn (self, slots, rules, &n_forgotten);
  if (add_new (self, slots, rules, &n_forgotten))
    self->n_changes = list.n_changes;
  if (n_forgotten > MAX_FORGOTTEN_FUNCTIONS)
    wick_rules_forget (rules, 0, UINTPTR_MAX);
  return n_forgotten > 0;
}

bool
wick_registered_frames_find (WickRegisteredFrames *self, uintptr_t pc, WickCfiTable *table,
                             WickCfiEntry *entry)
{
  const WickCfiEntry *found = wick_cfi_find_entry (self->entries, pc);

  if (found == NULL)
    return false;
  *table = (WickCfiTable){ read_process, self, false };
  *entry = *found;
  return true;
}
