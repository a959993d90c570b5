#include "cli/record/memory.h"

#include "channel/heap.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "core/profile/heap.h"
#include "core/util/text.h"
#include "format/cursor.h"

#include <glib/gi18n.h>

static char bare_option[] = "--memory";
static char completed_option[] = "--memory=" G_STRINGIFY (WICK_DEFAULT_HEAP_INTERVAL);

void
wick_memory_option_complete (char **argv)
{
  for (; *argv != NULL; argv++)
    if (g_str_equal (*argv, bare_option))
      *argv = completed_option;
}

void
wick_memory_option_restore (char **argv)
{
  for (; *argv != NULL; argv++)
    if (*argv == completed_option)
      *argv = bare_option;
}

int
wick_memory_option_parse (const char *text, guint32 *interval)
{
  guint64 number = 0;

  if (text != NULL
      && !g_ascii_string_to_unsigned (text, 10, 1, WICK_MAX_HEAP_INTERVAL, &number, NULL))
    return wick_cli_misuse (_ ("--memory takes a number of bytes from 1 to %d, not “%s”."),
                            WICK_MAX_HEAP_INTERVAL, text);
  *interval = number;
  return WICK_EXIT_OK;
}

char **
wick_memory_add_to_environment (char **environment, guint32 interval)
{
  g_autofree char *text = g_strdup_printf ("%u", interval);

  return interval > 0 ? g_environ_setenv (environment, WICK_VARIABLE_MEMORY, text, TRUE)
                      : environment;
}

typedef struct
{
  char *process_name; /* of the PROCESS record that the next HEAP record follows */
  char *first_names[WICK_N_ALLOCATORS]; /* of the first process with each kind of allocator */
  guint64 n_allocations;
  guint64 n_lost;
} Tally;

static void
add_record (Tally *tally, unsigned tag, WickDecoder *body)
{
  WickProcessRecord process;
  WickHeapRecord heap;

  if (tag == WICK_TAG_PROCESS && wick_decode_process (body, &process))
    {
      g_free (tally->process_name);
      tally->process_name = g_utf8_make_valid (process.name.data, (gssize) process.name.size);
    }
  else if (tag == WICK_TAG_HEAP && wick_decode_heap (body, &heap))
    {
      tally->n_lost += heap.n_lost;
      if (heap.allocator < WICK_N_ALLOCATORS && tally->first_names[heap.allocator] == NULL)
        tally->first_names[heap.allocator] = g_strdup (tally->process_name);
    }
  else if (tag == WICK_TAG_HEAP_EVENTS || tag == WICK_TAG_OLDER_BLOCK)
    for (WickWireHeapEvent event = { 0 }; wick_decode_next_heap_event (body, &event);)
      tally->n_allocations += !event.is_free;
}

static void
print_counts (const Tally *tally)
{
  g_autofree char *n_allocations = wick_format_count (tally->n_allocations);
  g_autofree char *n_lost = wick_format_count (tally->n_lost);

  if (tally->n_allocations > 0)
    wick_cli_warn (ngettext ("Sampled %s allocation. See it with “wick report --measure” and "
                             "allocated, allocations, peak or live.",
                             "Sampled %s allocations. See them with “wick report --measure” and "
                             "allocated, allocations, peak or live.",
                             tally->n_allocations),
                   n_allocations);
  else if (tally->first_names[WICK_ALLOCATOR_WRAPPED] != NULL)
    wick_cli_warn (_ ("No allocation was sampled. If the program allocates little, sample more "
                      "often, as with --memory=1024."));
  if (tally->n_lost > 0)
    wick_cli_warn (ngettext ("%s sampled allocation or free was lost.",
                             "%s sampled allocations or frees were lost.", tally->n_lost),
                   n_lost);
}

void
wick_print_memory_summary (int fd)
{
  int result;
  g_autoptr (WickCursor) cursor = wick_cursor_open (fd, &result);
  Tally tally = { 0 };

  while (cursor != NULL && wick_cursor_next_record (cursor))
    add_record (&tally, cursor->tag, &cursor->body);
  print_counts (&tally);
  for (int allocator = 0; allocator < WICK_N_ALLOCATORS; allocator++)
    {
      g_autofree char *name = tally.first_names[allocator];
      g_autofree char *text =
          name != NULL ? wick_describe_unsampled_allocator (allocator, name) : NULL;

      if (text != NULL)
        wick_cli_warn ("%s", text);
    }
  g_free (tally.process_name);
}
