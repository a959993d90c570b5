/* With the widest SVE registers, a signal frame on AArch64 has a second part, to which the first
 * points. This program's handlers must get such a frame on its own stack, and return from it. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#ifdef __aarch64__
#define VECTOR_BYTES 256

static uintptr_t main_frame;
static volatile int n_on_own_stack, n_with_second_part;

static void
handle (int number, siginfo_t *info, void *data)
{
  const ucontext_t *context = data;

  n_on_own_stack += main_frame - (uintptr_t) context < 65536;
  for (const struct _aarch64_ctx *record = (const void *) context->uc_mcontext.__reserved;
       record->size != 0; record = (const void *) ((const char *) record + record->size))
    n_with_second_part += record->magic == EXTRA_MAGIC;
  __asm__ volatile("mov z0.b, #0" : : : "v0");
}

/* A system call discards the vectors, so the signal comes from a timer. */
static int
keeps_vector (void)
{
  int before = n_with_second_part;
  uint8_t kept[VECTOR_BYTES], expected[VECTOR_BYTES];

  __asm__ volatile("mov z0.b, #7\n"
                   "1: ldr w9, [%1]\n\tcmp w9, %w2\n\tb.eq 1b\n\t"
                   "str z0, [%0]"
                   :
                   : "r"(kept), "r"(&n_with_second_part), "r"(before)
                   : "x9", "v0", "cc", "memory");
  memset (expected, 7, sizeof expected);
  return memcmp (kept, expected, sizeof kept) == 0;
}

int
main (void)
{
  const int numbers[] = { SIGPROF, SIGUSR1 };
  int n_kept = 0;

  main_frame = (uintptr_t) __builtin_frame_address (0);
  if (prctl (PR_SVE_SET_VL, VECTOR_BYTES) != VECTOR_BYTES)
    return 1;
  for (int i = 0; i < 2; i++)
    {
      struct sigaction action = { .sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK };
      struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = numbers[i] };
      timer_t timer;

      sigaction (numbers[i], &action, NULL);
      timer_create (CLOCK_PROCESS_CPUTIME_ID, &event, &timer);
      timer_settime (timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 100000000 }, NULL);
      n_kept += keeps_vector ();
    }
  printf ("%d %d %d\n", n_on_own_stack, n_with_second_part, n_kept);
  return 0;
}
#endif
