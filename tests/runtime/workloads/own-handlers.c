/* Programs whose handlers must get the stack and the signals that they would get alone. */
#include "workload.h"

#include <errno.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

#define LARGE_FRAME_BYTES (1024 * 1024)
#define N_ROUNDS 20000

static char own_signal_stack[128 * 1024];
static sigjmp_buf way_out;
static volatile int must_jump;

static void
install (int number, void (*handler) (int, siginfo_t *, void *), int flags)
{
  struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags }, seen;

  CHECK (sigaction (number, &action, NULL) == 0 && sigaction (number, NULL, &seen) == 0);
  CHECK (seen.sa_sigaction == handler && (seen.sa_flags & SA_ONSTACK) == (flags & SA_ONSTACK));
}

NAMED static void
large_handler (int number, siginfo_t *info, void *context)
{
  volatile char frame[LARGE_FRAME_BYTES];

  for (size_t i = sizeof frame; i > 0; i -= 1024)
    frame[i - 1] = 1;
  CHECK (info->si_signo == number && !sigismember (&((ucontext_t *) context)->uc_sigmask, number));
  hot (HOT_MS / 4.0);
  if (must_jump)
    siglongjmp (way_out, frame[1023]);
}

/* The sum lives in a vector register while a timer's signal comes and returns. */
static void
run_large_handler (int number)
{
  struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = number };
  double sum = 0;
  timer_t timer;

  CHECK (timer_create (CLOCK_MONOTONIC, &event, &timer) == 0);
  CHECK (timer_settime (timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1000000 }, NULL) == 0);
  for (int i = 0; i < 20000000; i++)
    sum += 0.5;
  printf ("sum %.1f\n", sum);
  raise (number);
  must_jump = 1;
  for (volatile int i = 0; i < 2; i++)
    if (sigsetjmp (way_out, 1) == 0)
      raise (number);
}

SCENARIO (onstack_handler_without_stack)
{
  install (SIGUSR1, large_handler, SA_ONSTACK);
  run_large_handler (SIGUSR1);
  printf ("signal gives it back: %d\n",
          (void *) signal (SIGUSR1, SIG_DFL) == (void *) large_handler);
}

/* Without SA_ONSTACK it must not get the signal stack, which is too small for it. */
SCENARIO (large_sigprof_handler)
{
  CHECK (sigaltstack (&(stack_t){ .ss_sp = own_signal_stack, .ss_size = sizeof own_signal_stack },
                      NULL)
         == 0);
  /* With SA_NODEFER it can be sampled too. */
  install (SIGPROF, large_handler, SA_NODEFER);
  run_large_handler (SIGPROF);
}

static void
tell_stack (int number, siginfo_t *info, void *context)
{
  printf ("on its signal stack: %d\n",
          (size_t) ((char *) &number - own_signal_stack) < sizeof own_signal_stack);
}

SCENARIO (sigprof_on_own_stack)
{
  CHECK (sigaltstack (&(stack_t){ .ss_sp = own_signal_stack, .ss_size = sizeof own_signal_stack },
                      NULL)
         == 0);
  install (SIGPROF, tell_stack, SA_ONSTACK);
  hot (HOT_MS);
  raise (SIGPROF);
}

static sem_t answered;
static volatile pid_t receiver_tid;
static volatile int is_over;

static void
answer (int number, siginfo_t *info, void *context)
{
  CHECK (info->si_code != SI_TKILL || info->si_pid == getpid ());
  sem_post (&answered);
}

SCENARIO (sigprof_interrupts_read)
{
  struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF };
  int ends[2];
  timer_t timer;
  char byte;

  install (SIGPROF, answer, 0);
  hot (HOT_MS);
  CHECK (pipe (ends) == 0 && timer_create (CLOCK_MONOTONIC, &event, &timer) == 0);
  CHECK (timer_settime (timer, 0, &(struct itimerspec){ { 0, 50000000 }, { 0, 50000000 } }, NULL)
         == 0);
  CHECK (read (ends[0], &byte, 1) < 0 && errno == EINTR);
  CHECK (timer_delete (timer) == 0);
}

static void *
receive (void *data)
{
  receiver_tid = gettid ();
  while (!is_over)
    spin (1000);
  return NULL;
}

/* As the samplers of V8 and Gecko do: one lost signal would leave the sender waiting. */
SCENARIO (sends_sigprof_to_thread)
{
  pthread_t receiver;

  install (SIGPROF, answer, SA_RESTART);
  sem_init (&answered, 0, 0);
  receiver = start_thread (receive, 0);
  hot (HOT_MS);
  CHECK (receiver_tid != 0);
  for (uint64_t i = 0, end_ns = wall_ns () + 1000000000; i < N_ROUNDS && wall_ns () < end_ns; i++)
    {
      CHECK ((i % 3 == 0   ? pthread_kill (receiver, SIGPROF)
              : i % 3 == 1 ? tgkill (getpid (), receiver_tid, SIGPROF)
                           : syscall (SYS_tgkill, getpid (), receiver_tid, SIGPROF))
             == 0);
      while (sem_wait (&answered) < 0)
        ;
    }
  is_over = 1;
  join_thread (receiver);
  printf ("answers too many: %d\n", sem_trywait (&answered) == 0);
}

static void
exec_with_another_pending (int number, siginfo_t *info, void *context)
{
  kill (getpid (), SIGPROF);
  execl (arguments[0], arguments[0], "after_exec", NULL);
}

/* Inside the handler the signal is really blocked, so the second one waits in the kernel. */
SCENARIO (execs_in_sigprof_handler)
{
  install (SIGPROF, exec_with_another_pending, 0);
  hot (HOT_MS / 2.0);
  raise (SIGPROF);
}
