/* Tests that compare a measured amount of time with a limit.
 *
 * A busy machine spoils such a measurement: a hypervisor can stop a processor for longer than the
 * tolerance, and a thread that shares its core can hide from the kernel's tick. So when a
 * measurement misses its limit, and the kernel's counters show that other work took processor time
 * during the test, the whole test runs again with the same limits. It fails after a miss on a quiet
 * machine, or after four misses in a row.
 *
 * Of the time that a hypervisor takes, the kernel counts only a part as stolen. The rest goes to
 * the CPU clock of the thread that was stopped. So if any time was stolen during the misses, the
 * test fails only after eight. If over a tenth of a processor was stolen during four or more, it is
 * skipped.
 *
 * Every other assertion fails at once. */
#pragma once

#include <glib.h>

/* Like g_test_add_func and g_test_add_data_func, for tests that use the assertions below. */
void add_measuring_test (const char *path, GTestFunc test);
void add_measuring_data_test (const char *path, gconstpointer data, GTestDataFunc test);
/* For a test that was added in another way. */
void run_measuring_test (GTestDataFunc test, gconstpointer data);

/* Call this in a test whose limits cannot be met on a shared core. After a miss the test is skipped
 * if other work has left no processor free. */
void need_free_processor (void);

void note_missed_limit (const char *place, const char *expression, double value,
                        const char *comparison, double limit);

/* Like g_assert_cmpfloat, but the test goes on to its end after a miss. */
#define assert_measured(value, comparison, limit)                                                  \
  G_STMT_START                                                                                     \
  {                                                                                                \
    double measured_ = (value), limit_ = (limit);                                                  \
                                                                                                   \
    if (!(measured_ comparison limit_))                                                            \
      note_missed_limit (G_STRLOC, #value, measured_, #comparison, limit_);                        \
  }                                                                                                \
  G_STMT_END

void check_measured_range (const char *place, const char *expression, double value, double truth,
                           double tolerance);

#define assert_near(value, truth, tolerance)                                                       \
  check_measured_range (G_STRLOC, #value, value, truth, tolerance)

void check_measured_text (const char *place, const char *text, const char *pattern);

/* For output that depends on measured times, such as the order of its rows. `pattern` is a regular
 * expression. */
#define assert_measured_text(text, pattern) check_measured_text (G_STRLOC, text, pattern)
