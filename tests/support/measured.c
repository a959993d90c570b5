#include "support/measured.h"

#include <sys/resource.h>
#include <unistd.h>

#define MAX_ATTEMPTS 4
#define MAX_ATTEMPTS_WITH_STOLEN_TIME 8
/* The kernel's counters go by its tick, so a smaller amount says nothing. */
#define MIN_OTHER_WORK_S 0.05
/* With less, a test has shared its processor for much of the time. */
#define MIN_FREE_PROCESSORS 1.25
/* A hypervisor that takes this much of a processor stops it for longer than any tolerance. */
#define MAX_STOLEN_SHARE 0.1

typedef struct
{
  GTestFunc plain; /* or NULL, and then the next two are set */
  GTestDataFunc with_data;
  gconstpointer data;
} Test;

typedef struct
{
  double other_work_s; /* of all processes but this one and the children that it has waited for */
  double stolen_s;     /* by a hypervisor */
} MachineLoad;

/* Those of the attempt that is running, one on each line. NULL outside such a test. */
static GString *misses;
static gboolean needs_free_processor;

void
need_free_processor (void)
{
  needs_free_processor = TRUE;
}

void
note_missed_limit (const char *place, const char *expression, double value, const char *comparison,
                   double limit)
{
  g_assert_nonnull (misses);
  g_string_append_printf (misses, "\n%s: %s is %g, and must be %s %g", place, expression, value,
                          comparison, limit);
}

void
check_measured_range (const char *place, const char *expression, double value, double truth,
                      double tolerance)
{
  if (!(value >= truth - tolerance))
    note_missed_limit (place, expression, value, ">=", truth - tolerance);
  else if (!(value <= truth + tolerance))
    note_missed_limit (place, expression, value, "<=", truth + tolerance);
}

void
check_measured_text (const char *place, const char *text, const char *pattern)
{
  g_assert_nonnull (misses);
  if (!g_regex_match_simple (pattern, text, 0, 0))
    g_string_append_printf (misses, "\n%s: “%s” is not in:\n%s", place, pattern, text);
}

static double
get_used_seconds (int who)
{
  struct rusage usage;

  g_assert_no_errno (getrusage (who, &usage));
  return (double) (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec)
         + (double) (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / G_USEC_PER_SEC;
}

static MachineLoad
read_machine_load (void)
{
  /* The columns of the first line of /proc/stat. */
  enum
  {
    USER,
    NICE,
    SYSTEM,
    STOLEN = 7,
    N_COLUMNS
  };
  g_autofree char *text = NULL;
  double seconds[N_COLUMNS];
  char *rest;

  g_assert_true (g_file_get_contents ("/proc/stat", &text, NULL, NULL));
  rest = text + sizeof "cpu";
  for (int i = 0; i < N_COLUMNS; i++)
    seconds[i] = g_ascii_strtod (rest, &rest) / (double) sysconf (_SC_CLK_TCK);
  return (MachineLoad){ seconds[USER] + seconds[NICE] + seconds[SYSTEM]
                            - get_used_seconds (RUSAGE_SELF) - get_used_seconds (RUSAGE_CHILDREN),
                        seconds[STOLEN] };
}

static void
run_test (gconstpointer data)
{
  const Test *test = data;
  g_autoptr (GTimer) whole_timer = g_timer_new ();
  double all_stolen_s = 0;

  for (int attempt = 1;; attempt++)
    {
      g_autoptr (GString) attempt_misses = misses = g_string_new (NULL);
      MachineLoad before = read_machine_load (), after;
      g_autoptr (GTimer) timer = g_timer_new ();
      double other_work_s, stolen_s, free_processors;

      needs_free_processor = FALSE;
      if (test->plain != NULL)
        test->plain ();
      else
        test->with_data (test->data);
      misses = NULL;
      if (attempt_misses->len == 0)
        return;

      after = read_machine_load ();
      other_work_s = after.other_work_s - before.other_work_s;
      stolen_s = after.stolen_s - before.stolen_s;
      free_processors =
          g_get_num_processors () - (other_work_s + stolen_s) / g_timer_elapsed (timer, NULL);
      /* Not a message of the test, since Meson shows only stderr when a test fails. */
      g_printerr ("%s, attempt %d, beside %.2f s of other work and %.2f s stolen:%s\n",
                  g_test_get_path (), attempt, other_work_s, stolen_s, attempt_misses->str);
      if (needs_free_processor && free_processors < MIN_FREE_PROCESSORS)
        {
          g_test_skip ("it needs a processor of its own, and other work has left none free");
          return;
        }
      all_stolen_s += stolen_s;
      if (attempt >= MAX_ATTEMPTS
          && all_stolen_s > MAX_STOLEN_SHARE * g_timer_elapsed (whole_timer, NULL))
        {
          g_test_skip ("a hypervisor kept stopping the processors, so time cannot be measured");
          return;
        }
      if (attempt == (all_stolen_s > 0 ? MAX_ATTEMPTS_WITH_STOLEN_TIME : MAX_ATTEMPTS)
          || (other_work_s < MIN_OTHER_WORK_S && stolen_s == 0))
        {
          g_test_fail_printf ("a measurement missed its limit");
          return;
        }
    }
}

void
run_measuring_test (GTestDataFunc test, gconstpointer data)
{
  run_test (&(Test){ .with_data = test, .data = data });
}

static void
add_test (const char *path, Test test)
{
  g_test_add_data_func_full (path, g_memdup2 (&test, sizeof test), run_test, g_free);
}

void
add_measuring_test (const char *path, GTestFunc test)
{
  add_test (path, (Test){ .plain = test });
}

void
add_measuring_data_test (const char *path, gconstpointer data, GTestDataFunc test)
{
  add_test (path, (Test){ .with_data = test, .data = data });
}
