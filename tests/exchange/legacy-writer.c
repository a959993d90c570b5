/* Profiles itself as early profilers did: each stack is the pc from the signal's context, and then
 * all that backtrace() finds from inside the handler. The argument says how many of those frames to
 * skip. Writes the cpuprofile to standard output. */
#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>

#define N_SAMPLES 8
#define MAX_DEPTH 32

static uintptr_t slots[8 + N_SAMPLES * (3 + MAX_DEPTH)] = { 0, 3, 0, 1000, 0 }, *end = slots + 5;
static volatile sig_atomic_t n_wanted;
static int n_skipped;

static void
take_sample (int number, siginfo_t *info, void *context)
{
  const mcontext_t *registers = &((ucontext_t *) context)->uc_mcontext;
  void *pcs[MAX_DEPTH];
  int depth;

  if (n_wanted == 0)
    return;
  depth = backtrace (pcs, MAX_DEPTH);
  *end++ = 1;
  *end++ = 1 + depth - n_skipped;
#ifdef __x86_64__
  *end++ = registers->gregs[REG_RIP];
#else
  *end++ = registers->pc;
#endif
  for (int i = n_skipped; i < depth; i++)
    *end++ = (uintptr_t) pcs[i];
  n_wanted--;
}

__attribute__ ((noinline)) static void
spin (void)
{
  for (n_wanted = N_SAMPLES / 2; n_wanted > 0;)
    ;
}

__attribute__ ((noinline)) static void
draw (void)
{
  spin ();
}

int
main (int argc, char **argv)
{
  FILE *maps = fopen ("/proc/self/maps", "r");
  void *unused;

  n_skipped = (int) strtol (argv[1], NULL, 10);
  /* The first call loads a library, which a handler must not do. */
  backtrace (&unused, 1);
  sigaction (SIGPROF, &(struct sigaction){ .sa_sigaction = take_sample, .sa_flags = SA_SIGINFO },
             NULL);
  setitimer (ITIMER_PROF, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
  spin ();
  draw ();
  setitimer (ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
  end[1] = 1;
  fwrite (slots, sizeof *slots, end + 3 - slots, stdout);
  for (int byte; (byte = getc (maps)) != EOF;)
    putchar (byte);
  return fclose (maps);
}
