/* Unwinds real programs at every instruction. The test runs a program one instruction at a time and
 * notes each call and return, so it knows the true stack without any unwind table. */
#include "support/scratch.h"
#include "unwind/go-frames.h"
#include "unwind/libunwind.h"
#include "unwind/unwinder.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#define WORD sizeof (uintptr_t)
#define MAX_STEPS 200000
#define MAX_INSTRUCTION_BYTES 15
#define COPY_BYTES 32768
#define MAX_CHAIN 127

typedef struct
{
  const char *build;        /* a shell command; $W is the folder of the workloads */
  guint n_outer_frames;     /* the callers of `probe` */
  const char *go_functions; /* some that the steps must pass through */
} Program;

typedef struct
{
  pid_t pid;
  int memory_fd;
  WickTarget *target;
  struct user_regs_struct registers;
  GArray *calls;    /* the return addresses, outermost first */
  GHashTable *seen; /* the names of Go functions */
  guint n_cut_copies;
  uintptr_t pcs[WICK_MAX_FRAMES], cfas[WICK_MAX_FRAMES];
  uintptr_t bytes[COPY_BYTES / WORD];
} Stepper;

static size_t
read_memory (void *data, uintptr_t address, void *bytes, size_t size)
{
  ssize_t n_read = pread (((Stepper *) data)->memory_fd, bytes, size, (off_t) address);

  return MAX (n_read, 0);
}

static uintptr_t
read_word (Stepper *stepper, uintptr_t address)
{
  uintptr_t word = 0;

  read_memory (stepper, address, &word, sizeof word);
  return word;
}

static int
open_by_path (void *data, const WickMapping *mapping)
{
  return open (mapping->path, O_RDONLY);
}

static int
open_in_proc (pid_t pid, const char *name)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", pid, name);

  return open (path, O_RDONLY);
}

/* Go's signals for preemption are dropped. */
static void
resume (Stepper *stepper, enum __ptrace_request request)
{
  int status;

  do
    {
      g_assert_no_errno (ptrace (request, stepper->pid, NULL, NULL));
      g_assert_no_errno (waitpid (stepper->pid, &status, 0));
      g_assert_true (WIFSTOPPED (status));
    }
  while (WSTOPSIG (status) != SIGTRAP);
  g_assert_no_errno (ptrace (PTRACE_GETREGS, stepper->pid, NULL, &stepper->registers));
}

static const char *
get_go_name (Stepper *stepper, uintptr_t pc)
{
  const WickModule *module = wick_target_find_module (stepper->target, pc);
  WickGoTable *table = module != NULL ? wick_go_get_table (module->image) : NULL;
  WickGoFunction function;

  return table != NULL && wick_go_table_find_function (table, pc - module->bias, &function)
             ? wick_go_table_get_name (table, function.name)
             : "";
}

static bool
unwind (Stepper *stepper, WickStackSource *source, WickWalk *walk)
{
  const struct user_regs_struct *now = &stepper->registers;

  *walk = (WickWalk){ .registers = { now->rip, now->rsp, now->rbp, 0, true },
                      .pcs = stepper->pcs,
                      .cfas = stepper->cfas };
  source->target = stepper->target;
  return wick_unwind (walk, source);
}

/* Every frame must be a true one. A whole stack may end early only where Go's scheduler begins. */
static void
check_frames (Stepper *stepper, const WickWalk *walk, bool is_whole)
{
  static const char *const roots[] = { "runtime.mcall", "runtime.morestack", "runtime.gogo", "gogo",
                                       NULL };
  const GArray *calls = stepper->calls;

  for (guint i = 1; i < walk->n_frames; i++)
    if (i > calls->len || walk->pcs[i] + 1 != g_array_index (calls, uintptr_t, calls->len - i))
      g_error ("At %llx in %s, frame %u is wrong: %lx in %s, after %s", stepper->registers.rip,
               get_go_name (stepper, walk->pcs[0]), i, walk->pcs[i],
               get_go_name (stepper, walk->pcs[i]), get_go_name (stepper, walk->pcs[i - 1]));
  if (is_whole && walk->n_frames != calls->len + 1)
    g_assert_true (g_strv_contains (roots, get_go_name (stepper, walk->pcs[walk->n_frames - 1])));
}

/* As a tracer does. Returns the last frame if the stack is not whole, and otherwise 0. */
static uintptr_t
check_from_memory (Stepper *stepper)
{
  WickStackSource source = { .window = (uint8_t *) stepper->bytes };
  WickWalk walk;
  bool is_whole = unwind (stepper, &source, &walk);

  check_frames (stepper, &walk, is_whole);
  return is_whole ? 0 : walk.pcs[walk.n_frames - 1];
}

/* As with a sample from perf: a copy of the stack, and the chain that the kernel would find. */
static void
check_from_copy (Stepper *stepper)
{
  uintptr_t low = stepper->registers.rsp - WICK_RED_ZONE_BYTES;
  uint64_t chain[MAX_CHAIN] = { stepper->registers.rip };
  WickStackSource source = {
    .view = { low, low + read_memory (stepper, low, stepper->bytes, COPY_BYTES),
              (uintptr_t) stepper->bytes - low },
    .fp_chain = chain,
    .n_fp_chain = 1,
  };
  WickWalk walk;
  bool is_whole;

  for (uintptr_t fp = stepper->registers.rbp; fp != 0 && source.n_fp_chain < MAX_CHAIN;
       fp = read_word (stepper, fp))
    chain[source.n_fp_chain++] = read_word (stepper, fp + WORD);
  is_whole = unwind (stepper, &source, &walk);
  check_frames (stepper, &walk, is_whole);
  stepper->n_cut_copies += !is_whole;
}

static void
step (Stepper *stepper)
{
  struct user_regs_struct before = stepper->registers;
  const struct user_regs_struct *now = &stepper->registers;
  uintptr_t top;

  resume (stepper, PTRACE_SINGLESTEP);
  top = read_word (stepper, now->rsp);
  if (now->rsp == before.rsp - WORD && top - before.rip - 1 < MAX_INSTRUCTION_BYTES
      && now->rip != top)
    g_array_append_val (stepper->calls, top);
  /* Go's scheduler returns by a jump, and past several calls. */
  else if (now->rsp == before.rsp + WORD || g_str_equal (get_go_name (stepper, before.rip), "gogo")
           || g_str_equal (get_go_name (stepper, before.rip), "runtime.gogo"))
    for (guint i = stepper->calls->len; i-- > 0;)
      if (g_array_index (stepper->calls, uintptr_t, i) == now->rip)
        {
          g_array_set_size (stepper->calls, i);
          break;
        }
}

static void
step_through_probe (Stepper *stepper, const Program *program)
{
  g_auto (GStrv) functions = g_strsplit (program->go_functions, " ", -1);
  WickStackSource source = { .window = (uint8_t *) stepper->bytes };
  guint n_steps = 0, n_cut = 0;
  WickWalk walk;

  /* The returns that follow prove these first frames. */
  g_assert_true (unwind (stepper, &source, &walk));
  g_assert_cmpuint (walk.n_frames, >, program->n_outer_frames);
  for (guint i = walk.n_frames; i-- > 1;)
    g_array_append_val (stepper->calls, (uintptr_t){ walk.pcs[i] + 1 });
  for (; stepper->calls->len >= program->n_outer_frames; step (stepper))
    {
      uintptr_t cut_at = check_from_memory (stepper);

      if (cut_at != 0)
        g_test_message ("cut at %lx %s", cut_at, get_go_name (stepper, cut_at));
      n_cut += cut_at != 0;
      check_from_copy (stepper);
      g_hash_table_add (stepper->seen, (gpointer) get_go_name (stepper, stepper->registers.rip));
      g_assert_cmpuint (++n_steps, <, MAX_STEPS);
    }
  g_test_message ("%u steps; %u stacks cut, and %u from a copy", n_steps, n_cut,
                  stepper->n_cut_copies);
  g_assert_cmpuint (n_steps, >, 1000);
  g_assert_cmpuint (n_cut, <=, n_steps / 100);
  /* C code without frame pointers breaks the chain that leads back to a goroutine. */
  if (strstr (program->go_functions, "asmcgocall") == NULL)
    g_assert_cmpuint (stepper->n_cut_copies, <=, n_steps / 100);
  for (char **name = functions; *name != NULL; name++)
    if (!g_hash_table_contains (stepper->seen, *name))
      g_error ("No step was in %s", *name);
}

static void
build (const char *command)
{
  g_autofree char *script = g_strconcat ("W=$WICK_TEST_SOURCE_ROOT/tests/runtime/workloads\n"
                                         "export GOCACHE=$WICK_TEST_BUILD_ROOT/tests/go-cache\n",
                                         command, NULL);
  int status;

  g_assert_true (g_spawn_sync (NULL, (char *[]){ "/bin/sh", "-ec", script, NULL }, NULL, 0, NULL,
                               NULL, NULL, NULL, &status, NULL));
  g_assert_cmpint (status, ==, 0);
}

static pid_t
start (void)
{
  pid_t pid = fork ();
  int status;

  if (pid == 0)
    {
      /* Lazy binding could be unwound only with all registers. */
      setenv ("LD_BIND_NOW", "1", 1);
      if (ptrace (PTRACE_TRACEME, 0, NULL, NULL) == 0)
        execl ("./program", "program", NULL);
      _exit (1);
    }
  g_assert_no_errno (waitpid (pid, &status, 0));
  return WIFSTOPPED (status) && ptrace (PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_EXITKILL) == 0 ? pid
                                                                                              : 0;
}

static void
trace (Stepper *stepper, const Program *program)
{
  WickRules *rules = g_aligned_alloc0 (1, sizeof *rules, _Alignof(WickRules));
  WickLibunwind *libunwind = wick_libunwind_new ();
  WickImages *images = wick_images_new ();
  WickTargetAccess access = { .maps_fd = open_in_proc (stepper->pid, "maps"),
                              .read_memory = read_memory,
                              .open_file = open_by_path,
                              .data = stepper };

  stepper->memory_fd = open_in_proc (stepper->pid, "mem");
  stepper->target = wick_target_new (&access, images, libunwind, rules);
  resume (stepper, PTRACE_CONT);
  step_through_probe (stepper, program);
  kill (stepper->pid, SIGKILL);
  waitpid (stepper->pid, NULL, 0);

  wick_target_free (stepper->target);
  wick_images_free (images);
  wick_libunwind_free (libunwind);
  g_aligned_free (rules);
  close (access.maps_fd);
  close (stepper->memory_fd);
}

static void
test_program (gconstpointer data)
{
  const Program *program = data;
  g_autoptr (GArray) calls = g_array_new (FALSE, FALSE, sizeof (uintptr_t));
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  Stepper *stepper = g_new0 (Stepper, 1);
  char *folder = enter_scratch_folder ();

  build (program->build);
  stepper->calls = calls;
  stepper->seen = seen;
  stepper->pid = start ();
  if (stepper->pid == 0)
    g_test_skip ("This system does not let a process trace its child.");
  else
    trace (stepper, program);
  g_free (stepper);
  leave_scratch_folder (folder);
}

#define GO_FUNCTIONS "main.frameless runtime.newstack runtime.systemstack time.now"

static void
add_tests (void)
{
  static const Program static_c = {
    "gcc -O2 -static -s -Wl,--no-eh-frame-hdr $W/stepped.c -o program\n"
    "! readelf -l program | grep -q GNU_EH_FRAME",
    4, ""
  };
  static const Program go = { "go build -ldflags='-s -w' -o program $W/stepped.go", 3,
                              GO_FUNCTIONS };
  static const Program cgo = {
    "go build -buildmode=pie -ldflags='-s -w' -o program $W/stepped.go $W/stepped-cgo.go", 3,
    GO_FUNCTIONS " runtime.asmcgocall main.calledBack"
  };

  g_test_add_data_func ("/stepping/static-without-search-table", &static_c, test_program);
  g_test_add_data_func ("/stepping/go", &go, test_program);
  if (g_test_thorough ())
    g_test_add_data_func ("/stepping/cgo", &cgo, test_program);
}
#else
static void
skip (void)
{
  g_test_skip ("The test knows the calls and registers of x86-64 only.");
}

static void
add_tests (void)
{
  g_test_add_func ("/stepping", skip);
}
#endif

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_tests ();
  return g_test_run ();
}
