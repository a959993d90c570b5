/* The pure parts of the runtime and the collector, fed directly. */
#include "collector/title.h"
#include "signal/account.h"
#include "signal/sandbox.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MS WICK_MILLISECOND
#define KERNEL_TICK_NS (4 * MS)
#define STEP_NS 10000

/* A made-up kernel with one thread, which moves on in steps of 10 microseconds. */
typedef struct
{
  WickAccount account;
  WickTick tick;
  gboolean has_perf;
  guint64 now_ns;
  guint64 perf_ns;
  guint64 unseen_ns;
} Kernel;

/* Seeded, so that every run of a test is the same. */
static GRand *chances;

typedef struct
{
  gboolean is_in_kernel;
  gboolean is_hidden;  /* it is never running at the kernel's tick */
  double stolen_share; /* which the CPU clocks leave out, and the perf clock does not */
} Work;

static Kernel
new_kernel (guint64 period_ns, gboolean has_perf)
{
  return (Kernel){ .tick = { .period_ns = period_ns,
                             .kernel_tick_ns = KERNEL_TICK_NS,
                             .perf_period_ns = period_ns },
                   .has_perf = has_perf };
}

static guint64
send_tick (Kernel *kernel, gboolean is_from_perf)
{
  WickTickShare share;

  kernel->tick.is_from_perf = is_from_perf;
  kernel->tick.chance = g_rand_int (chances);
  share = wick_account_tick (&kernel->account, &kernel->tick);
  kernel->unseen_ns += share.unseen_ns;
  return share.weight * kernel->tick.period_ns;
}

/* Runs until the thread has used that much CPU time. Returns the milliseconds that it was given. */
static double
work (Kernel *kernel, double cpu_ms, Work kind)
{
  WickClockReadings *clocks = &kernel->tick.clocks;
  double kept = 1 - kind.stolen_share;
  guint64 given_ns = 0;

  for (guint64 end_ns = clocks->exact_ns + (guint64) (cpu_ms * MS); clocks->exact_ns < end_ns;)
    {
      kernel->now_ns += STEP_NS;
      kernel->perf_ns += STEP_NS;
      clocks->exact_ns += (guint64) (STEP_NS * kept);
      if (kernel->has_perf && kernel->perf_ns % kernel->tick.perf_period_ns == 0
          && !kind.is_in_kernel)
        given_ns += send_tick (kernel, TRUE);
      if (kernel->now_ns % KERNEL_TICK_NS != 0 || kind.is_hidden)
        continue;
      clocks->ticked_ns += (guint64) (KERNEL_TICK_NS * kept);
      clocks->ticked_user_ns += kind.is_in_kernel ? 0 : (guint64) (KERNEL_TICK_NS * kept);
      given_ns += send_tick (kernel, FALSE);
    }
  return (double) given_ns / MS;
}

static void
test_user_and_system_time (void)
{
  static const guint64 periods_ns[] = { MS / 10, MS, 10 * MS };

  for (size_t i = 0; i < 2 * G_N_ELEMENTS (periods_ns); i++)
    {
      Kernel kernel = new_kernel (periods_ns[i / 2], i % 2);

      for (int round = 0; round < 3; round++)
        {
          g_assert_cmpfloat_with_epsilon (work (&kernel, 600, (Work){ 0 }), 600, 12);
          g_assert_cmpfloat_with_epsilon (work (&kernel, 400, (Work){ .is_in_kernel = TRUE }), 400,
                                          12);
        }
      g_assert_cmpuint (kernel.unseen_ns, ==, 0);
    }
}

static void
test_stolen_time (void)
{
  for (int has_perf = 0; has_perf < 2; has_perf++)
    {
      Kernel kernel = new_kernel (MS, has_perf);

      g_assert_cmpfloat_with_epsilon (work (&kernel, 720, (Work){ .stolen_share = 0.5 }), 720, 15);
      g_assert_cmpfloat_with_epsilon (work (&kernel, 360, (Work){ .stolen_share = 0.5 }), 360, 8);
      g_assert_cmpfloat_with_epsilon (work (&kernel, 120, (Work){ .stolen_share = 0.5 }), 120, 8);
      g_assert_cmpfloat_with_epsilon (work (&kernel, 500, (Work){ 0 }), 500, 8);
    }
}

static void
test_hidden_time_spares_later_code (void)
{
  Kernel kernel = new_kernel (MS, FALSE);
  double later_ms;

  work (&kernel, 100, (Work){ 0 });
  g_assert_cmpfloat (work (&kernel, 300, (Work){ .is_hidden = TRUE }), ==, 0);
  later_ms = work (&kernel, 200, (Work){ 0 });
  g_assert_cmpfloat_with_epsilon (later_ms, 200 + WICK_MAX_MISSED_TICKS * 4, 1.5);
  g_assert_cmpfloat_with_epsilon (later_ms + (double) kernel.unseen_ns / MS, 500, 1.5);
}

/* The thread works for half of each kernel tick, and is always just waking when the tick comes. */
static void
test_ticks_in_step_spare_user_time (void)
{
  Kernel kernel = new_kernel (MS, TRUE);
  guint64 user_ns = 0, system_ns = 0;

  for (int i = 0; i < 500; i++)
    {
      for (int period = 0; period < 2; period++)
        {
          kernel.tick.clocks.exact_ns += MS;
          user_ns += send_tick (&kernel, TRUE);
        }
      kernel.tick.clocks.exact_ns += MS / 5;
      kernel.tick.clocks.ticked_ns += KERNEL_TICK_NS;
      system_ns += send_tick (&kernel, FALSE);
    }
  g_assert_cmpfloat_with_epsilon ((double) user_ns / MS, 1000, 5);
  g_assert_cmpfloat_with_epsilon ((double) system_ns / MS, 100, 15);
}

/* The kernel's ticks overstate a long system call by a third. */
static void
test_long_call_spares_later_code (void)
{
  Kernel kernel = new_kernel (MS, FALSE);

  work (&kernel, 100, (Work){ 0 });
  kernel.tick.clocks.exact_ns += 600 * MS;
  kernel.tick.clocks.ticked_ns += 800 * MS;
  g_assert_cmpfloat_with_epsilon ((double) send_tick (&kernel, FALSE) / MS, 600, 5);
  g_assert_cmpfloat_with_epsilon (work (&kernel, 200, (Work){ 0 }), 200, 5);
}

/* Each lasts for a tenth of a period, and a quarter of a kernel tick. */
static void
test_brief_threads_add_up (void)
{
  guint64 phase = 0;
  double given_ms = 0;

  for (guint64 i = 0; i < 4000; i++)
    {
      Kernel kernel = new_kernel (10 * MS, FALSE);

      kernel.now_ns = i * MS;
      kernel.tick.phase = phase >> 32;
      given_ms += work (&kernel, 1, (Work){ 0 });
      phase += kernel.account.has_ticked ? WICK_PHASE_STEP : 0;
    }
  g_assert_cmpfloat_with_epsilon (given_ms, 4000, 40);
}

/* A longer run of ticks without weight would show as a pause in the stack chart. */
static void
test_drops_few_ticks_in_a_row (void)
{
  WickAccount account = wick_account_start ((WickClockReadings){ 0 });
  WickTick tick = {
    .period_ns = 1000000, .kernel_tick_ns = 4000000, .perf_period_ns = 550000, .is_from_perf = true
  };
  guint n_dropped = 0;

  for (int i = 0; i < 100000; i++)
    {
      tick.chance = g_rand_int (chances);
      n_dropped = wick_account_tick (&account, &tick).weight > 0 ? 0 : n_dropped + 1;
      g_assert_cmpuint (n_dropped, <=, 3);
    }
}

/* Two ticks make a period, and a loop lasts for two ticks. A carried remainder would give all the
 * weight to one half of the loop. */
static void
test_rounding_is_not_in_step (void)
{
  Kernel kernel = new_kernel (MS, TRUE);
  double given_ms[2] = { 0 };

  kernel.tick.perf_period_ns = MS / 2;
  for (int i = 0; i < 8000; i++)
    given_ms[i % 2] += work (&kernel, 0.5, (Work){ 0 });
  g_assert_cmpfloat_with_epsilon (given_ms[0], 2000, 100);
  g_assert_cmpfloat_with_epsilon (given_ms[0] + given_ms[1], 4000, 12);
}

static struct sock_filter
make_random_instruction (GRand *random, guint n_left)
{
  static const guint16 operations[] = { BPF_ADD, BPF_SUB, BPF_MUL, BPF_OR, BPF_AND, BPF_XOR };
  static const guint16 jumps[] = { BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET };
  guint16 source = g_rand_boolean (random) ? BPF_K : BPF_X;
  guint32 small = g_rand_int_range (random, 1, 32);

  switch (g_rand_int_range (random, 0, 9))
    {
    case 0:
      return (struct sock_filter) BPF_STMT (BPF_LD | BPF_W | BPF_ABS, 16 + small % 12 * 4);
    case 1:
      return (struct sock_filter) BPF_STMT (BPF_MISC | (source ? BPF_TAX : BPF_TXA), 0);
    case 2:
      return (struct sock_filter) BPF_STMT (source ? BPF_ST : BPF_STX, 3);
    case 3:
      return (struct sock_filter) BPF_STMT ((source ? BPF_LD : BPF_LDX) | BPF_MEM, 3);
    case 4:
      return (struct sock_filter) BPF_STMT (BPF_ALU
                                                | (source      ? BPF_LSH
                                                   : small % 2 ? BPF_RSH
                                                               : BPF_DIV),
                                            small);
    case 5:
    case 6:
      return (struct sock_filter) BPF_STMT (BPF_ALU | operations[small % 6] | source, small);
    default:
      return (struct sock_filter) BPF_JUMP (BPF_JMP | jumps[small % 4] | source, small,
                                            g_rand_int_range (random, 0, n_left),
                                            g_rand_int_range (random, 0, n_left));
    }
}

/* In a child, since a filter is for good. Returns whether we and the kernel agreed on each call. */
static gboolean
try_random_filter (GRand *random)
{
  struct sock_filter rules[24] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, 0),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 1, 0),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    BPF_STMT (BPF_ST, 3),
    [21] = BPF_JUMP (BPF_JMP | BPF_JSET | BPF_K, 1, 0, 1),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
  };
  struct sock_fprog filter = { G_N_ELEMENTS (rules), rules };
  gboolean agrees;

  for (guint i = 4; i < 21; i++)
    rules[i] = make_random_instruction (random, MIN (G_N_ELEMENTS (rules) - 1 - i, 4));
  wick_sandbox_add_filter (&filter);
  agrees = prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
           && prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
  for (int call = 0; call < 200 && agrees; call++)
    {
      long a[6];

      for (int i = 0; i < 6; i++)
        a[i] = (long) g_rand_int_range (random, 0, 64) << 32 | g_rand_int_range (random, 0, 64);
      agrees = wick_sandbox_survives (SYS_getppid, a)
               && wick_sandbox_allows (SYS_getppid, a)
                      == (syscall (SYS_getppid, a[0], a[1], a[2], a[3], a[4], a[5]) >= 0);
    }
  return agrees;
}

static void
test_filters_agree_with_kernel (void)
{
  for (guint32 seed = 1; seed <= 200; seed++)
    {
      g_autoptr (GRand) random = g_rand_new_with_seed (seed);
      pid_t child = fork ();
      int status;

      if (child == 0)
        _exit (!try_random_filter (random));
      g_assert_cmpint (waitpid (child, &status, 0), ==, child);
      g_assert_cmpint (status, ==, 0);
    }
}

/* In these texts `|` stands for a NUL. */
static void
assert_title (const char *cmdline, const char *name, const char *command)
{
  g_autofree char *given = g_strdelimit (g_strdup (cmdline), "|", '\0');
  g_autofree char *expected = g_strdelimit (g_strdup (command), "|", '\0');
  WickTitle title = wick_title_parse (given, strlen (cmdline));

  g_assert_cmpstr (title.name, ==, name);
  g_assert_cmpmem (g_bytes_get_data (title.command, NULL), g_bytes_get_size (title.command),
                   expected, strlen (command));
  wick_title_clear (&title);
}

static void
test_titles (void)
{
  assert_title ("/usr/bin/grep|-r|a b||", "grep", "/usr/bin/grep|-r|a b||");
  assert_title ("/my tools/run||", "run", "/my tools/run||");
  assert_title ("nginx: master process /usr/sbin/nginx||||",
                "nginx: master process /usr/sbin/nginx", "nginx: master process /usr/sbin/nginx|");
  assert_title ("postgres: walwriter      |", "postgres: walwriter", "postgres: walwriter|");
  assert_title ("worker 3", "worker 3", "worker 3|");
  assert_title ("", "", "");
}

static void
test_secrets (void)
{
  static const char *const masked[][2] = {
    { "db|--password=a b|-v|", "db|--password=***|-v|" },
    { "up|--token|abc|file|", "up|--token|***|file|" },
    { "up|--API-Key|abc|", "up|--API-Key|***|" },
    { "env|PGPASSWORD=abc|psql|", "env|PGPASSWORD=***|psql|" },
    { "git|https://me:a@b@host/x|", "git|https://me:***@host/x|" },
    { "get|http://host/?token=abc&page=2|", "get|http://host/?token=***&page=2|" },
    { "sh|-c|db --password 'a b' -v|", "sh|-c|db --password *** -v|" },
    { "curl|-u|me:abc|", "curl|-u|me:***|" },
    { "curl|-H|Authorization: Bearer abc|", "curl|-H|Authorization: ***|" },
    { "curl|-d|{\"password\": \"abc\"}|", "curl|-d|{\"password\": \"***\"}|" },
  };
  static const char *const kept[] = { "db|--password-file=x|", "db|--no-password|x|",
                                      "db|--password|--verbose|", "get|http://host:80/a@b|",
                                      "grep|token|file|" };

  for (size_t i = 0; i < G_N_ELEMENTS (masked) + G_N_ELEMENTS (kept); i++)
    {
      gboolean is_masked = i < G_N_ELEMENTS (masked);
      const char *given = is_masked ? masked[i][0] : kept[i - G_N_ELEMENTS (masked)];
      g_autofree char *name = g_strndup (given, strcspn (given, "|"));

      assert_title (given, name, is_masked ? masked[i][1] : given);
    }
  assert_title ("db --token abc|", "db --token ***", "db --token ***|");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  chances = g_rand_new_with_seed (1);
  g_test_add_func ("/account/drops-few-ticks-in-a-row", test_drops_few_ticks_in_a_row);
  g_test_add_func ("/account/user-and-system-time", test_user_and_system_time);
  g_test_add_func ("/account/stolen-time", test_stolen_time);
  g_test_add_func ("/account/hidden-time-spares-later-code", test_hidden_time_spares_later_code);
  g_test_add_func ("/account/ticks-in-step-spare-user-time", test_ticks_in_step_spare_user_time);
  g_test_add_func ("/account/long-call-spares-later-code", test_long_call_spares_later_code);
  g_test_add_func ("/account/brief-threads-add-up", test_brief_threads_add_up);
  g_test_add_func ("/account/rounding-is-not-in-step", test_rounding_is_not_in_step);
  g_test_add_func ("/sandbox/filters-agree-with-kernel", test_filters_agree_with_kernel);
  g_test_add_func ("/title/names-and-padding", test_titles);
  g_test_add_func ("/title/secrets", test_secrets);
  return g_test_run ();
}
