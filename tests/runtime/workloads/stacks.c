/* Stacks that are hard to take. */
#include "workload.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>

#define FIBER_STACK_BYTES 2048

static ucontext_t scheduler, fibers[4];

NAMED static void
fiber (int index)
{
  for (;;)
    {
      hot (HOT_MS / 20.0);
      swapcontext (&fibers[index], &scheduler);
    }
}

/* Each stack is smaller than a signal frame, and has nothing below it. */
SCENARIO (small_fibers)
{
  for (int i = 0; i < 4; i++)
    {
      char *pages = mmap (NULL, 3 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

      CHECK (mprotect (pages + 4096, 4096, PROT_READ | PROT_WRITE) == 0);
      getcontext (&fibers[i]);
      fibers[i].uc_stack = (stack_t){ .ss_sp = pages + 4096, .ss_size = FIBER_STACK_BYTES };
      makecontext (&fibers[i], (void (*) (void)) fiber, 1, i);
    }
  for (int turn = 0; turn < 20; turn++)
    swapcontext (&scheduler, &fibers[turn % 4]);
}

/* Pushes, ruins the frame pointer and counts down, all without unwind data. */
void bare_assembly (long n_rounds);
/* Its CFA is kept in a general register, which no cached rule can say. */
void odd_frame (void (*function) (void));

#ifdef __x86_64__
/* push rbp; mov rbp, rsp; call rdi; pop rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
__asm__(".text\n.type bare_assembly, @function\nbare_assembly:\n"
        "push %rbp\n push %rbx\n mov $7, %rbp\n"
        "1: dec %rdi\n jnz 1b\n"
        "pop %rbx\n pop %rbp\n ret\n.size bare_assembly, .-bare_assembly\n");
__asm__(".text\n.type odd_frame, @function\nodd_frame:\n.cfi_startproc\n"
        "push %rbx\n.cfi_adjust_cfa_offset 8\n.cfi_offset %rbx, -16\n"
        "mov %rsp, %rbx\n.cfi_def_cfa_register %rbx\n"
        "and $-64, %rsp\n call *%rdi\n mov %rbx, %rsp\n.cfi_def_cfa_register %rsp\n"
        "pop %rbx\n.cfi_adjust_cfa_offset -8\n ret\n.cfi_endproc\n.size odd_frame, .-odd_frame\n");
#else
/* stp x29, x30, [sp, -48]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 48; ret */
static const uint32_t code[] = { 0xa9bd7bfd, 0x910003fd, 0xd63f0000, 0xa8c37bfd, 0xd65f03c0 };
__asm__(".text\n.type bare_assembly, %function\nbare_assembly:\n"
        "mov x9, x29\n mov x29, 7\n1: subs x0, x0, 1\n b.ne 1b\n"
        "mov x29, x9\n ret\n.size bare_assembly, .-bare_assembly\n");
__asm__(".text\n.type odd_frame, %function\nodd_frame:\n.cfi_startproc\n"
        "stp x19, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n"
        ".cfi_offset x19, -16\n.cfi_offset x30, -8\n"
        "mov x19, sp\n.cfi_def_cfa_register x19\n"
        "and sp, x19, -64\n blr x0\n mov sp, x19\n.cfi_def_cfa_register sp\n"
        "ldp x19, x30, [sp], 16\n.cfi_def_cfa_offset 0\n.cfi_restore x19\n.cfi_restore x30\n"
        "ret\n.cfi_endproc\n.size odd_frame, .-odd_frame\n");
#endif

NAMED static void
calls_assembly (void)
{
  for (uint64_t end_ns = cpu_ns () + 100000000; cpu_ns () < end_ns;)
    bare_assembly (500000);
}

static void
half_hot (void)
{
  hot (HOT_MS / 2.0);
}

SCENARIO (generated_code)
{
  void *page =
      mmap (NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  memcpy (page, code, sizeof code);
  __builtin___clear_cache (page, (char *) page + sizeof code);
  ((void (*) (void (*) (void))) page) (half_hot);
  odd_frame (half_hot);
  calls_assembly ();
  KEEP_FRAME ();
}

SCENARIO (generated_code_after_unload)
{
  void *plugin = dlopen (beside ("plugin-a.so"), RTLD_NOW);

  CHECK (plugin != NULL);
  ((void (*) (double)) dlsym (plugin, "work_in_a")) (50);
  CHECK (dlclose (plugin) == 0);
  generated_code ();
}

NAMED static void
recurse (int depth, double ms)
{
  if (depth > 1)
    recurse (depth - 1, ms);
  else
    hot (ms);
  KEEP_FRAME ();
}

SCENARIO (deep_recursion)
{
  recurse (4000, HOT_MS);
  KEEP_FRAME ();
}

SCENARIO (too_deep_recursion) { recurse (6000, HOT_MS); }

NAMED static void
megabyte_frame (int depth)
{
  volatile char frame[1 << 20];

  frame[0] = (char) depth;
  if (depth > 1)
    megabyte_frame (depth - 1);
  else
    hot (HOT_MS);
  frame[1] = frame[0];
}

SCENARIO (megabyte_frames)
{
  megabyte_frame (2);
  KEEP_FRAME ();
}

static pthread_barrier_t barrier;

static void *
meet (void *data)
{
  pthread_barrier_wait (&barrier);
  spin (20000);
  pthread_barrier_wait (&barrier);
  return NULL;
}

SCENARIO (many_threads)
{
  static pthread_t threads[2000];
  pthread_attr_t attributes;

  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, 65536);
  pthread_barrier_init (&barrier, NULL, 2001);
  for (int i = 0; i < 2000; i++)
    CHECK (pthread_create (&threads[i], &attributes, meet, NULL) == 0);
  pthread_barrier_wait (&barrier);
  /* Ticks miss some of the time to wake them all, and make up for it on what comes next. */
  spin_for (HOT_MS);
  hot (HOT_MS);
  pthread_barrier_wait (&barrier);
  for (int i = 0; i < 2000; i++)
    join_thread (threads[i]);
}
