/* Writes a large profile whose addresses lie in this program and its libraries, so that they have
 * real functions, inlined frames and lines. The same arguments give the same stacks and times. */
#include "core/symbols/append.h"
#include "core/symbols/elf-file.h"
#include "core/util/interner.h"
#include "format/file.h"
#include "format/seal.h"
#include "format/stream-writer.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define N_FUNCTIONS 4000
#define SITES_PER_FUNCTION 10
#define N_SITES (N_FUNCTIONS * SITES_PER_FUNCTION)
#define MIN_DEPTH 20
#define MAX_DEPTH 50
#define PERIOD_US 1000
#define START_US G_GUINT64_CONSTANT (1000000000)
#define TICKS_PER_BATCH 10

typedef struct
{
  guint32 module;
  guint64 address;
} Site;

typedef struct
{
  guint32 parent, site, depth;
} Node;

static GRand *dice;
static GArray *modules; /* of WickModuleRecord */
static Site sites[N_SITES];
static WickStreamWriter writer;

static guint32
roll (guint32 n_sides)
{
  return g_rand_int_range (dice, 0, n_sides);
}

/* Low numbers come up far more often, as in a real profile. */
static guint32
roll_skewed (guint32 n_sides)
{
  double x = g_rand_double (dice);

  return x * x * x * x * n_sides;
}

static int
add_module (struct dl_phdr_info *info, size_t size, void *data)
{
  gboolean is_program = *info->dlpi_name == '\0';
  char *path = realpath (is_program ? "/proc/self/exe" : info->dlpi_name, NULL);
  struct stat status;

  if (path == NULL || stat (path, &status) != 0
      || !(is_program || strstr (path, "/libc.so") || strstr (path, "/libglib")))
    {
      free (path);
      return 0;
    }
  for (int i = 0; i < info->dlpi_phnum; i++)
    if (info->dlpi_phdr[i].p_type == PT_LOAD && info->dlpi_phdr[i].p_flags & PF_X)
      {
        guint64 start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        WickModuleRecord module = {
          .is_program = is_program,
          .bias = info->dlpi_addr,
          .start = start,
          .end = start + info->dlpi_phdr[i].p_filesz,
          .file_offset = info->dlpi_phdr[i].p_offset,
          .file_size = status.st_size,
          .mtime_ns = wick_mtime_ns (&status),
          .path = wick_bytes_of (path),
        };

        g_array_append_val (modules, module);
      }
  return 0;
}

/* A "function" is a few call sites close to each other. No two sites share an address. */
static void
choose_sites (void)
{
  guint n_per_module = N_FUNCTIONS / modules->len + 1;

  for (guint function = 0; function < N_FUNCTIONS; function++)
    {
      guint index = function % modules->len;
      const WickModuleRecord *module = &g_array_index (modules, WickModuleRecord, index);
      guint64 room = (module->end - module->start) / n_per_module;
      guint64 base = module->start - module->bias + function / modules->len * room;

      for (guint i = 0; i < SITES_PER_FUNCTION; i++)
        sites[function * SITES_PER_FUNCTION + i] =
            (Site){ index, base + i * MIN (room / SITES_PER_FUNCTION, 8) };
    }
}

/* A site in one of the two functions that `caller` calls. */
static guint32
choose_callee_site (guint32 caller)
{
  guint32 function = (caller * 2654435761u >> 8) + (roll (8) == 0) * 1999;

  return function % N_FUNCTIONS * SITES_PER_FUNCTION + roll_skewed (SITES_PER_FUNCTION);
}

static void
write_line (const char *line, size_t size, void *fd)
{
  g_assert_cmpint (wick_write_all (GPOINTER_TO_INT (fd), line, size), ==, 0);
}

/* Each stack branches off an earlier one. Returns the node of each, which has no other's leaf. */
static GArray *
write_stacks (guint32 n_stacks)
{
  g_auto (WickInterner) known = WICK_INTERNER_INIT (1);
  g_autoptr (GArray) nodes = g_array_new (FALSE, TRUE, sizeof (Node));
  GArray *stacks = g_array_new (FALSE, FALSE, sizeof (guint32));

  g_array_set_size (nodes, 1);
  while (stacks->len < n_stacks)
    {
      guint32 node = stacks->len > 0 ? g_array_index (stacks, guint32, roll (stacks->len)) : 0;
      guint32 n_before = nodes->len, n_up = 1 + roll (4) + (roll (50) == 0) * roll (MAX_DEPTH);
      guint32 depth = g_array_index (nodes, Node, node).depth + roll (3);

      depth = CLAMP (depth, MIN_DEPTH + 1, MAX_DEPTH + 1) - 1;
      for (; n_up > 0 && g_array_index (nodes, Node, node).depth > 2; n_up--)
        node = g_array_index (nodes, Node, node).parent;
      while (g_array_index (nodes, Node, node).depth < depth)
        {
          Node parent = g_array_index (nodes, Node, node);
          Node child = { node, choose_callee_site (parent.site), parent.depth + 1 };

          node = 1 + wick_interner_add (&known, (const guint64[]){ wick_pack (node, child.site) });
          if (node < nodes->len)
            continue;
          g_array_append_val (nodes, child);
          wick_stream_writer_add_node (&writer, child.parent, child.site + 1);
        }
      if (nodes->len > n_before)
        g_array_append_val (stacks, node);
    }
  return stacks;
}

static void
write_marker (guint32 thread, guint64 time_us, guint64 number)
{
  g_autofree char *text = g_strdup_printf ("item %" G_GUINT64_FORMAT, number);
  WickWireEvent event = {
    .kind = number % 10 == 0 ? WICK_EVENT_INSTANT : WICK_EVENT_SPAN_BEGIN,
    .thread = thread,
    .time_ns = time_us * 1000,
    .name = number % 10 == 0 ? 1 : 2 + roll (4),
    .text = wick_bytes_of (text),
    .span = number,
  };

  wick_stream_writer_add_event (&writer, &event);
  if (event.kind == WICK_EVENT_INSTANT)
    return;
  event.kind = WICK_EVENT_SPAN_END;
  event.time_ns += (2000 + roll (5000) + (roll (1000) == 0) * 60000) * G_GUINT64_CONSTANT (1000);
  wick_stream_writer_add_event (&writer, &event);
}

/* A few ticks of each thread in turn, as a collector empties their buffers: not in time order. */
static guint64
write_samples (const GArray *stacks, guint32 n_threads, guint32 n_samples)
{
  guint32 n_ticks = n_samples / n_threads, n_written = 0;

  for (guint32 batch = 0; batch < n_ticks; batch += TICKS_PER_BATCH)
    for (guint32 thread = 1; thread <= n_threads; thread++)
      for (guint32 tick = batch; tick < MIN (batch + TICKS_PER_BATCH, n_ticks); tick++)
        {
          /* One sample in ten goes through the stacks in turn, so that each has one. */
          guint32 stack =
              n_written % 10 == 0 ? n_written / 10 % stacks->len : roll_skewed (stacks->len);
          WickWireSample sample = {
            .thread = thread,
            .node = g_array_index (stacks, guint32, stack),
            .weight = 1,
            .time_us = START_US + (guint64) tick * PERIOD_US + thread * 7919 % PERIOD_US,
          };

          wick_stream_writer_add_sample (&writer, &sample);
          if (n_written++ % 10 == 0)
            write_marker (thread, sample.time_us, n_written / 10);
        }
  return (START_US + (guint64) (n_ticks + 1) * PERIOD_US) * 1000;
}

static void
write_recording (int fd, double scale)
{
  const char *const marker_names[] = { "log", "frame", "request", "query", "flush" };
  guint32 n_threads = MAX (1, 500 * scale), n_samples = MAX (10, 10000000 * scale);
  g_autoptr (GArray) stacks = NULL;
  guint64 end_ns;

  g_assert_cmpint (wick_file_begin (fd, PERIOD_US, 1), ==, 0);
  wick_stream_writer_init (&writer, 1, write_line, GINT_TO_POINTER (fd));
  wick_stream_writer_begin (&writer, &(WickProcessRecord){
                                         .pid = 1000,
                                         .period_ns = PERIOD_US * 1000,
                                         .start_ns = START_US * 1000,
                                         .name = wick_bytes_of ("generated"),
                                         .command = { "generated", sizeof "generated" },
                                     });
  for (guint i = 0; i < modules->len; i++)
    wick_stream_writer_add_module (&writer, &g_array_index (modules, WickModuleRecord, i));
  for (guint i = 0; i < G_N_ELEMENTS (marker_names); i++)
    wick_stream_writer_add_string (&writer, wick_bytes_of (marker_names[i]));
  for (guint i = 0; i < N_SITES; i++)
    wick_stream_writer_add_frame (
        &writer, &(WickWireFrame){ .module = sites[i].module + 1, .address = sites[i].address });
  for (guint32 i = 1; i <= n_threads; i++)
    {
      g_autofree char *name = g_strdup_printf ("worker-%u", i);

      wick_stream_writer_add_thread (
          &writer, &(WickThreadRecord){ i, 999 + i, START_US * 1000, 0, wick_bytes_of (name) });
    }

  stacks = write_stacks (n_samples / 10);
  end_ns = write_samples (stacks, n_threads, n_samples);
  wick_stream_writer_add_status (
      &writer, &(WickStatusRecord){ end_ns, .cpu_ns = (guint64) n_samples * PERIOD_US * 1000 });
  wick_stream_writer_add_end (&writer, &(WickEndRecord){ end_ns, WICK_END_EXIT });
  wick_stream_writer_flush (&writer);
  g_assert_cmpint (wick_seal (fd), ==, 0);
}

/* Each stack is a walk of its own, so they share little: the hardest case for a prefix tree. */
static void
write_plain (int fd, double scale)
{
  g_assert_cmpint (wick_file_write_header (fd, PERIOD_US), ==, 0);
  for (guint i = 0; i < 200000 * scale; i++)
    {
      guint64 record[2 + MAX_DEPTH] = { 1 + roll_skewed (20),
                                        MIN_DEPTH + roll (MAX_DEPTH - MIN_DEPTH + 1) };
      guint32 site = 0;

      for (guint level = record[1]; level-- > 0;)
        {
          site = level > 0 ? choose_callee_site (site) : roll (N_SITES);
          record[2 + level] = g_array_index (modules, WickModuleRecord, sites[site].module).bias
                              + sites[site].address + (level > 0);
        }
      write_line ((char *) record, (2 + record[1]) * sizeof *record, GINT_TO_POINTER (fd));
    }
  g_assert_cmpint (wick_file_write_trailer (fd), ==, 0);
  for (guint i = 0; i < modules->len; i++)
    {
      const WickModuleRecord *module = &g_array_index (modules, WickModuleRecord, i);

      dprintf (fd, "%lx-%lx r-xp %08lx 00:00 1 %s\n", module->start, module->end,
               module->file_offset, module->path.data);
    }
}

int
main (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("FILE");
  g_autoptr (GError) error = NULL;
  gboolean is_plain = FALSE;
  double scale = 1;
  const GOptionEntry entries[] = {
    { "scale", 0, 0, G_OPTION_ARG_DOUBLE, &scale,
      "Of 10 million samples, 1 million stacks, 500 threads and 1 million markers", "FACTOR" },
    { "plain", 0, 0, G_OPTION_ARG_NONE, &is_plain, "A gperftools file of 200,000 stacks", NULL },
    G_OPTION_ENTRY_NULL,
  };
  int fd;

  g_option_context_add_main_entries (context, entries, NULL);
  if (!g_option_context_parse (context, &argc, &argv, NULL) || argc != 2)
    {
      g_printerr ("Usage: generate-profile [--scale FACTOR] [--plain] FILE\n");
      return 2;
    }
  fd = open (argv[1], O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  g_assert_no_errno (fd);

  dice = g_rand_new_with_seed (1);
  modules = g_array_new (FALSE, FALSE, sizeof (WickModuleRecord));
  dl_iterate_phdr (add_module, NULL);
  choose_sites ();
  (is_plain ? write_plain : write_recording) (fd, scale);
  close (fd);
  if (!is_plain)
    wick_symbols_append_to_file (argv[1], &(WickSymbolOptions){ .offline = TRUE }, NULL, &error);
  g_assert_no_error (error);
  return 0;
}
