/* Comparisons under the noise between runs, of waits, and of runs that did not finish. */
#include <math.h>

#include "core/analysis/endings.h"
#include "core/analysis/run-markers.h"
#include "core/profile/builder.h"
#include "exchange/support.h"

#define N_FUNCTIONS 60
#define N_TRIALS 100
#define GATE 0.05
#define DOUBLED 2 /* which has 7% of the time */

static double
draw_normal (GRand *rand)
{
  return sqrt (-2 * log (1 - g_rand_double (rand))) * cos (2 * G_PI * g_rand_double (rand));
}

/* Function i takes 1 / (i + 1) of `first_ms`, times `speed`, with 5% of noise of its own. */
static WickProfile *
simulate (GRand *rand, double first_ms, double speed, gboolean is_doubled)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  guint32 root = wick_profile_builder_add_stack (
      builder, WICK_NONE,
      wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_CODE, "main"));

  wick_profile_builder_set_clock (builder, WICK_CLOCK_CPU, FIXTURE_MS);
  for (guint i = 0; i < N_FUNCTIONS; i++)
    {
      g_autofree char *name = g_strdup_printf ("f%u", i);
      double ms = first_ms / (i + 1) * speed * (is_doubled && i == DOUBLED ? 2 : 1)
                  * exp (0.05 * draw_normal (rand));
      guint64 n_taken = (guint64) fmax (round (ms + sqrt (ms) * draw_normal (rand)), 0);
      WickSample sample = {
        .stack = wick_profile_builder_add_stack (
            builder, root,
            wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_CODE, name)),
        .thread = wick_profile_builder_get_default_thread (builder),
        .amount = { n_taken * FIXTURE_MS, n_taken },
      };

      wick_profile_builder_add_sample (builder, &sample);
    }
  return wick_profile_builder_finish (builder, NULL);
}

typedef struct
{
  guint n_runs;
  double first_ms;
  double speeds[2][2]; /* the range of each side's */
  gboolean is_doubled, as_shares;
} Setup;

static guint
count_trips (Setup setup)
{
  guint n_tripped = 0;

  for (guint32 seed = 0; seed < N_TRIALS; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      GPtrArray *sides[] = { new_side (), new_side () };

      for (int side = 0; side < 2; side++)
        for (guint i = 0; i < setup.n_runs; i++)
          add_run (sides[side], simulate (rand, setup.first_ms,
                                          g_rand_double_range (rand, setup.speeds[side][0],
                                                               setup.speeds[side][1]),
                                          side == WICK_AFTER && setup.is_doubled));

      g_autoptr (WickComparison) comparison = compare_sides (sides[0], sides[1], setup.as_shares);
      n_tripped += trips (comparison, GATE);
      if (setup.is_doubled && setup.n_runs == 5 && trips (comparison, GATE))
        g_assert_cmpstr (get_row (comparison, 0)->name, ==, "f2");
    }
  g_test_message ("%u runs of %.0f ms: %u trip", setup.n_runs, setup.first_ms, n_tripped);
  return n_tripped;
}

static void
test_machine_speed_passes (void)
{
  for (guint n_runs = 1; n_runs <= 5; n_runs++)
    for (guint ms = 500; ms <= 5000; ms *= 10)
      g_assert_cmpuint (count_trips ((Setup){ n_runs, ms, .speeds = { { 1, 1.25 }, { 1, 1.25 } } }),
                        <=, 1);
  /* All the runs of one side are slow. */
  g_assert_cmpuint (count_trips ((Setup){ 5, 2000, .speeds = { { 1, 1.02 }, { 1.23, 1.25 } } }), <=,
                    1);
  /* Far more than the allowance, which only the spread of the runs shows. */
  g_assert_cmpuint (count_trips ((Setup){ 5, 2000, .speeds = { { 1, 2.5 }, { 1, 2.5 } } }), <=, 1);
  g_assert_cmpuint (
      count_trips ((Setup){ 5, 2000, .speeds = { { 1, 1.25 }, { 1, 1.25 } }, .as_shares = TRUE }),
      <=, 1);
}

static void
test_doubled_function_trips (void)
{
  Setup setup = { 5, 500, { { 1, 1.25 }, { 1, 1.25 } }, .is_doubled = TRUE };

  g_assert_cmpuint (count_trips (setup), >=, 97);
  setup.first_ms = 5000;
  g_assert_cmpuint (count_trips (setup), >=, 97);
  for (setup.n_runs = 1; setup.n_runs <= 2; setup.n_runs++)
    g_assert_cmpuint (
        count_trips ((Setup){ setup.n_runs, 5000, .speeds = { { 1, 1.05 }, { 1, 1.05 } },
                              .is_doubled = TRUE }),
        >=, 90);
}

static void
test_slower_program_trips (void)
{
  g_assert_cmpuint (count_trips ((Setup){ 5, 2000, .speeds = { { 1, 1.25 }, { 2, 2.5 } } }), ==,
                    N_TRIALS);
  g_assert_cmpuint (count_trips ((Setup){ 1, 2000, .speeds = { { 1, 1.05 }, { 1.5, 1.55 } } }), ==,
                    N_TRIALS);
}

/* `format` has a %d, which gets each of the values, up to a 0. */
static GPtrArray *
make_side (const char *format, const int *values)
{
  GPtrArray *side = new_side ();

  for (; *values != 0; values++)
    {
      g_autofree char *number = g_strdup_printf ("%d", *values);
      g_autoptr (GString) text = g_string_new (format);

      g_string_replace (text, "%d", number, 0);
      add_run (side, fixture_profile (text->str));
    }
  return side;
}

#define SIDE(format, ...) make_side (format, (const int[]){ __VA_ARGS__, 0 })

static void
test_rows_hold_means (void)
{
  const char *text = "main;a %d\nmain;b 3000\n";
  g_autoptr (WickComparison) comparison =
      compare_sides (SIDE (text, 990, 1000, 1010), SIDE (text, 1990, 2010), FALSE);

  g_assert_cmpstr (get_row (comparison, 0)->name, ==, "a");
  g_assert_cmpuint (get_row (comparison, 0)->self.before_weight, ==, 1000 * FIXTURE_MS);
  g_assert_cmpuint (get_row (comparison, 0)->self.after_weight, ==, 2000 * FIXTURE_MS);
  g_assert_cmpfloat (get_row (comparison, 0)->self.growth, ==, 0.25);
  g_assert_cmpuint (comparison->overall.after_weight, ==, 5000 * FIXTURE_MS);
}

static void
assert_verdict (GPtrArray *before, GPtrArray *after, const char *name, const char *verdict)
{
  g_autoptr (WickComparison) comparison = compare_sides (before, after, FALSE);
  guint i = 0;

  while (!g_str_equal (get_row (comparison, i)->name, name))
    i++;
  g_assert_cmpstr (wick_delta_describe (wick_delta_row_get_main (get_row (comparison, i))), ==,
                   verdict);
}

static void
test_more_runs_show_smaller_changes (void)
{
  const char *text = "main;a %d\nmain;b 20000\n";

  assert_verdict (SIDE (text, 5000), SIDE (text, 6000), "a", "slower?");
  assert_verdict (SIDE (text, 5000, 5050, 4950, 5020, 4980),
                  SIDE (text, 6000, 6050, 5950, 6020, 5980), "a", "slower");
  assert_verdict (SIDE (text, 5000, 8000, 3000, 2000, 7000),
                  SIDE (text, 6000, 3000, 9000, 8000, 4000), "a", "noise");
}

static void
test_markers_of_several_runs (void)
{
  const char *text = "main 1000 at 0\nspan load 0 %d\n";

  assert_verdict (SIDE (text, 400, 440, 500, 410, 480), SIDE (text, 500, 450, 490, 420, 495),
                  "load", "noise");
  assert_verdict (SIDE (text, 400, 440, 500, 410, 480), SIDE (text, 990, 900, 980, 840, 800),
                  "load", "slower");
}

static void
test_loop_turns_are_not_compared (void)
{
  g_autoptr (WickProfile) before =
      fixture_profile ("main 1000 at 0\nspan loop+turn 0 400\nspan load 0 400\n");
  g_autoptr (WickProfile) after =
      fixture_profile ("main 1000 at 0\nspan loop+turn 0 990\nspan load 0 990\n");
  g_autoptr (GPtrArray) analyses = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GPtrArray) markers = NULL;

  g_ptr_array_add (analyses, wick_analysis_new (before, NULL, NULL));
  g_ptr_array_add (analyses, wick_analysis_new (after, NULL, NULL));
  markers = wick_list_run_markers (analyses, 1);
  g_assert_cmpuint (markers->len, ==, 1);
  g_assert_cmpstr (((WickRunMarker *) markers->pdata[0])->name, ==, "load");
}

/* One thread that waits in `sleep` and `read` by turns, with one sample for each wait. */
static WickProfile *
make_waits (const guint *lengths_ms, guint n_waits)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  WickSample sample = { .thread = wick_profile_builder_get_default_thread (builder),
                        .off_cpu = TRUE };

  wick_profile_builder_set_clock (builder, WICK_CLOCK_WALL, FIXTURE_MS);
  wick_profile_builder_add_time_range (builder, 0, 0, 0);
  for (guint i = 0; i < n_waits; i++)
    {
      sample.stack = wick_profile_builder_add_stack (
          builder, WICK_NONE,
          wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_CODE,
                                                i % 2 ? "read" : "sleep"));
      sample.amount = (WickAmount){ lengths_ms[i] * FIXTURE_MS, 1 };
      sample.time_ns += (gint64) sample.amount.weight;
      wick_profile_builder_add_sample (builder, &sample);
    }
  return wick_profile_builder_finish (builder, NULL);
}

#define WAITS(...)                                                                                 \
  add_run (new_side (), make_waits ((const guint[]){ __VA_ARGS__ },                                \
                                    G_N_ELEMENTS (((const guint[]){ __VA_ARGS__ }))))

static void
test_wait_is_precise_with_one_sample (void)
{
  assert_verdict (WAITS (1000), WAITS (1500), "sleep", "slower");
  assert_verdict (WAITS (1000), WAITS (1012), "sleep", "noise");
  /* Waits that one look each has seen are as uncertain as samples. */
  assert_verdict (WAITS (4, 4, 4, 4), WAITS (4, 4, 4, 4, 4, 4, 4, 4), "sleep", "noise");
}

typedef struct
{
  const char *name;
  guint32 pid, parent_pid;
  guint ms;
  gboolean ended;
} Process;

/* They start in this order. */
static WickProfile *
make_tree (const Process *processes)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  guint32 stack = wick_profile_builder_add_stack (
      builder, WICK_NONE,
      wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_CODE, "work"));

  wick_profile_builder_set_clock (builder, WICK_CLOCK_CPU, FIXTURE_MS);
  wick_profile_builder_add_time_range (builder, 0, 0, 0);
  for (const Process *at = processes; at->name != NULL; at++)
    {
      WickProcess process = { at->pid, at->parent_pid, at->name, .start_ns = at - processes,
                              .ended = at->ended };
      WickThread thread = { .process = wick_profile_builder_add_process (builder, &process) };
      WickSample sample = { 100,
                            stack,
                            wick_profile_builder_add_thread (builder, &thread),
                            { at->ms * FIXTURE_MS, at->ms },
                            .off_cpu = FALSE };

      wick_profile_builder_add_sample (builder, &sample);
    }
  return wick_profile_builder_finish (builder, NULL);
}

#define TREE(...) make_tree ((const Process[]){ __VA_ARGS__, { 0 } })

/* `culprit` is the process that makes the run after unfinished, or NULL. */
static void
assert_unfinished (WickProfile *before, WickProfile *after, const char *culprit)
{
  g_autoptr (WickComparison) comparison = compare (before, after, FALSE);

  g_assert_cmpuint (comparison->unfinished->len, ==, culprit != NULL);
  if (culprit == NULL)
    return;

  const WickUnfinishedRun *run = &g_array_index (comparison->unfinished, WickUnfinishedRun, 0);
  g_assert_cmpint (run->side, ==, WICK_AFTER);
  assert_contains (run->reason, culprit);
  g_assert_cmpstr (wick_delta_describe (&get_row (comparison, 0)->self), ==, "unknown");
}

static void
test_which_process_counts (void)
{
  const Process shell = { "sh", 10, 1, 2, TRUE }, job = { "job", 11, 10, 900, TRUE };
  const Process server = { "server", 12, 10, 500, FALSE };

  /* The program itself, also after exec. */
  assert_unfinished (TREE (job), TREE ({ "job", 11, 10, 90, FALSE }), "job");
  assert_unfinished (TREE (shell, job), TREE (shell, { "new", 10, 1, 1, FALSE }), "new");
  /* A child that crashes at once, under a shell that goes on. */
  assert_unfinished (TREE (shell, job), TREE (shell, { "job", 11, 10, 0, FALSE }), "job");
  /* A server that is killed in every run, and a second one that is not. */
  assert_unfinished (TREE (shell, job, server), TREE (shell, job, server), NULL);
  assert_unfinished (TREE (shell, server, { "server", 13, 10, 900, TRUE }),
                     TREE (shell, server, { "server", 13, 10, 9, FALSE }), "server");
  /* A watchdog that ends in some runs, and a daemon whose parent is not in the profile. */
  assert_unfinished (TREE (shell, job, { "sleep", 12, 10, 1, TRUE }),
                     TREE (shell, job, { "sleep", 12, 10, 1, FALSE }), NULL);
  assert_unfinished (TREE (shell, job, { "daemon", 14, 1, 50, FALSE }),
                     TREE (shell, job, { "daemon", 14, 1, 50, FALSE }), NULL);
}

static void
test_which_process_is_a_warning (void)
{
  const Process shell = { "sh", 10, 1, 2, TRUE };
  g_autoptr (WickProfile) crashed = TREE (shell, { "job", 11, 10, 90, FALSE });
  g_autoptr (WickProfile) usual =
      TREE (shell, { "job", 11, 10, 90, TRUE }, { "tail", 12, 10, 9, FALSE });

  g_assert_cmpuint (wick_find_unended_process (crashed), ==, 1);
  g_assert_cmpuint (wick_find_unended_process (usual), ==, WICK_NONE);
}

void
add_run_tests (void)
{
  g_test_add_func ("/runs/machine-speed-passes", test_machine_speed_passes);
  g_test_add_func ("/runs/doubled-function-trips", test_doubled_function_trips);
  g_test_add_func ("/runs/slower-program-trips", test_slower_program_trips);
  g_test_add_func ("/runs/rows-hold-means", test_rows_hold_means);
  g_test_add_func ("/runs/more-runs-show-smaller-changes", test_more_runs_show_smaller_changes);
  g_test_add_func ("/runs/markers-of-several-runs", test_markers_of_several_runs);
  g_test_add_func ("/runs/loop-turns-are-not-compared", test_loop_turns_are_not_compared);
  g_test_add_func ("/runs/wait-is-precise-with-one-sample", test_wait_is_precise_with_one_sample);
  g_test_add_func ("/runs/which-process-counts", test_which_process_counts);
  g_test_add_func ("/runs/which-process-is-a-warning", test_which_process_is_a_warning);
}
