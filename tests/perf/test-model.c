/* Random processes fork, exec, map code and are sampled on two processors. A plain model, with an
 * entry for each page, says what each sample must read as. The file has a random layout. */
#include "perf/support.h"

#define N_PAGES 12
#define PAGE 0x1000
#define BASE 0x400000
#define MAX_PROCESSES 6
#define N_CPUS 2

typedef struct
{
  guint library; /* 0 if nothing is mapped */
  guint64 offset;
} Page;

typedef struct
{
  guint32 pid;
  char name[16];
  Page pages[N_PAGES];
} Process;

typedef struct
{
  GRand *rand;
  PerfFile *file;
  Process processes[MAX_PROCESSES];
  gint32 n_processes;
  GHashTable *weights[2]; /* of each event */
} Model;

static void
map_library (Model *model, Process *process)
{
  gint32 first = g_rand_int_range (model->rand, 0, N_PAGES);
  gint32 end = g_rand_int_range (model->rand, first, N_PAGES) + 1;
  Page page = { g_rand_int_range (model->rand, 1, 5),
                (guint64) PAGE * g_rand_int_range (model->rand, 0, 9) };
  g_autofree char *path = g_strdup_printf ("/absent/lib%u.so", page.library);

  perf_file_add_mapping (model->file, BASE + first * PAGE, (guint64) (end - first) * PAGE,
                         page.offset, path);
  for (gint32 i = first; i < end; i++, page.offset += PAGE)
    process->pages[i] = page;
}

static void
take_sample (Model *model, const Process *process)
{
  guint64 fields = model->file->attributes.sample_type, chain[6] = { PERF_CONTEXT_USER };
  gint32 depth = fields & PERF_SAMPLE_CALLCHAIN ? g_rand_int_range (model->rand, 1, 6) : 1;
  guint64 period = fields & PERF_SAMPLE_PERIOD ? g_rand_int_range (model->rand, 1, 999) : 1000000;
  g_autoptr (GString) stack = g_string_new (NULL);

  g_string_printf (stack, "%s %u", process->name, process->pid);
  for (gint32 i = depth; i > 0; i--)
    {
      gint32 place = g_rand_int_range (model->rand, 0, N_PAGES * PAGE);
      Page page = process->pages[place / PAGE];

      chain[i] = BASE + place + (i > 1);
      if (page.library != 0)
        g_string_append_printf (stack, ";lib%u.so+0x%lx", page.library, page.offset + place % PAGE);
      else if (!g_str_has_suffix (stack->str, "[unknown]"))
        g_string_append (stack, ";[unknown]");
    }
  add_weight (model->weights[model->file->event], stack->str, period);
  perf_file_add_sample (
      model->file, &(PerfSample){ PERF_RECORD_MISC_USER, period, chain, .n_chain = depth + 1 });
}

static void
run_program (Model *model, Process *process)
{
  *process = (Process){ .pid = process->pid };
  g_snprintf (process->name, sizeof process->name, "app%d", g_rand_int_range (model->rand, 0, 99));
  perf_file_add_name (model->file, process->name, TRUE);
}

/* Once there are enough processes, a child gets the pid of an earlier one. */
static void
fork_child (Model *model, const Process *parent)
{
  gint32 index = model->n_processes < MAX_PROCESSES
                     ? model->n_processes++
                     : g_rand_int_range (model->rand, 0, MAX_PROCESSES);
  Process *child = &model->processes[index];

  if (child == parent)
    return;
  *child = *parent;
  child->pid = 100 + index;
  perf_file_add_fork (model->file, child->pid, child->pid);
}

static void
take_step (Model *model)
{
  Process *process = &model->processes[g_rand_int_range (model->rand, 0, model->n_processes)];
  gint32 choice = g_rand_int_range (model->rand, 0, 20);

  model->file->pid = model->file->tid = process->pid;
  model->file->event = g_rand_boolean (model->rand);
  if (choice == 0)
    run_program (model, process);
  else if (choice == 1)
    fork_child (model, process);
  else if (choice < 7)
    map_library (model, process);
  else
    take_sample (model, process);
}

static void
choose_layout (Model *model)
{
  static const char *const events[] = { "cpu-clock", "cache-misses:u", NULL };
  const guint64 optional = PERF_SAMPLE_ADDR | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU
                           | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW
                           | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_DATA_SRC
                           | PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER;
  guint64 fields = g_rand_int (model->rand) & optional;
  PerfFile *file = model->file;

  file->attributes.sample_type = fields | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME
                                 | (fields & PERF_SAMPLE_IDENTIFIER ? 0 : PERF_SAMPLE_ID);
  file->events = events;
  file->is_pipe = g_rand_boolean (model->rand);
  file->piece_bytes = g_rand_boolean (model->rand) ? g_rand_int_range (model->rand, 1, 900) : 0;
  file->has_piece_sizes = g_rand_boolean (model->rand);
}

/* perf copies one processor's buffer after the other, while the processes run on. */
static void
record (Model *model)
{
  GString *buffers[N_CPUS] = { g_string_new (NULL), g_string_new (NULL) };
  PerfFile *file = model->file;

  for (int round = 0; round < 9; round++)
    {
      for (int cpu = 0; cpu < N_CPUS; cpu++)
        {
          for (int i = round < 8 ? g_rand_int_range (model->rand, 5, 30) : 0; i > 0; i--)
            {
              file->records = buffers[g_rand_int_range (model->rand, 0, N_CPUS)];
              take_step (model);
            }
          g_string_append_len (file->all_records, buffers[cpu]->str, (gssize) buffers[cpu]->len);
          g_string_truncate (buffers[cpu], 0);
        }
      perf_file_end_round (file);
    }
  for (int cpu = 0; cpu < N_CPUS; cpu++)
    g_string_free (buffers[cpu], TRUE);
}

static void
assert_reads_as (WickProfile *profile, const char *measure, GHashTable *weights)
{
  g_autofree char *actual = fold_threads (profile, measure);
  g_autofree char *expected = join_weights (weights);

  g_assert_cmpstr (actual, ==, expected);
}

/* A file that is cut off is refused, or has no more than the whole one and says so. Only a file
 * from a pipe can end between two records without a sign. */
static void
check_cut (GBytes *whole, gsize size, gboolean is_pipe, guint32 n_samples)
{
  g_autoptr (GBytes) cut = g_bytes_new (g_bytes_get_data (whole, NULL), size);
  g_autoptr (WickProfile) profile = load_bytes (cut, NULL);

  if (profile == NULL)
    return;
  g_assert_cmpuint (profile->n_samples, <=, n_samples);
  g_assert_true (is_pipe || fixture_count_notices (profile, WICK_NOTICE_CUT_OFF) == 1);
}

static void
test_random_recordings (void)
{
  for (guint32 seed = 0; seed < (g_test_thorough () ? 20000 : 100); seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autoptr (GHashTable) times = new_weights ();
      g_autoptr (GHashTable) misses = new_weights ();
      Model model = { rand, perf_file_new (), { { .pid = 100 } }, 1, { times, misses } };

      choose_layout (&model);
      run_program (&model, model.processes);
      record (&model);

      gboolean is_pipe = model.file->is_pipe;
      g_autoptr (GBytes) bytes = perf_file_finish (model.file);
      g_autoptr (WickProfile) profile = load_bytes (bytes, NULL);

      g_assert_nonnull (profile);
      g_assert_cmpuint (profile->n_notices, ==, 0);
      assert_reads_as (profile, "cpu", times);
      assert_reads_as (profile, "cache-misses", misses);
      check_cut (bytes, g_rand_int_range (rand, 8, (gint32) g_bytes_get_size (bytes)), is_pipe,
                 profile->n_samples);
    }
}

void
add_model_tests (void)
{
  g_test_add_func ("/perf-data/random-recordings", test_random_recordings);
}
