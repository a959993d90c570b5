#include "collector/blocked-stack.h"

#include "collector/python.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The space for a label's text in the run's sample buffer, after the stack's window. */
#define LABEL_TEXT_BYTES (WICK_MAX_LABEL_BYTES + 9)

_Static_assert(WICK_STACK_WINDOW_BYTES + WICK_MAX_LABELS * (LABEL_TEXT_BYTES + sizeof (WickLabel_))
                   <= WICK_MAX_SAMPLE_BYTES,
               "the sample buffer holds a window of the stack, and all labels");

/* The kernel shows a thread that the collector's tracer has stopped as blocked. */
static bool
is_stopped_by_tracer (const WickClient *client, const WickClientThread *thread)
{
  siginfo_t info = { 0 };

  return client->outside.source == WICK_SOURCE_TRACER
         && waitid (P_PID, thread->ids.in_collector, &info, WSTOPPED | WNOHANG | WNOWAIT | __WALL)
                == 0
         && info.si_pid != 0;
}

/* The file holds "running", or else the system call and its arguments, then sp and pc. */
bool
wick_blocked_place_parse (char *text, WickBlockedPlace *place)
{
  char *last = strrchr (text, ' ');

  if (last == NULL)
    return false;
  place->pc = strtoull (last, NULL, 16);
  *last = '\0';
  last = strrchr (text, ' ');
  place->sp = last != NULL ? strtoull (last, NULL, 16) : 0;
  place->call = strtol (text, &last, 10);
  for (size_t i = 0; i < G_N_ELEMENTS (place->arguments); i++)
    place->arguments[i] = strtoull (last, &last, 16);
  return place->pc != 0;
}

/* After a stop, the kernel goes on with a sleep, a poll or a futex wait as restart_syscall. The
 * arguments are still those of the first call, and the function that sleeps tells which it was. */
static long
find_restarted_call (const WickClient *client, const WickClientThread *thread)
{
  char function[64];

  if (wick_proc_read (&client->run->proc, client->ids.in_proc, thread->ids.in_proc, "wchan",
                      function, sizeof function)
          <= 0
      || function[0] == '0')
    return SYS_restart_syscall;
  return strstr (function, "futex") != NULL  ? SYS_futex
         : strstr (function, "poll") != NULL ? SYS_ppoll
                                             : SYS_clock_nanosleep;
}

bool
wick_blocked_place_read (WickClient *client, WickClientThread *thread, WickBlockedPlace *place)
{
  const WickProc *proc = &client->run->proc;
  char text[256];
  char state;

  *place = (WickBlockedPlace){ .call = -1 };
  if ((thread->waits.syscall_fd >= 0
           ? wick_proc_read_again (thread->waits.syscall_fd, text, sizeof text)
           : wick_proc_read (proc, client->ids.in_proc, thread->ids.in_proc, "syscall", text,
                             sizeof text))
      > 0)
    {
      bool is_blocked = wick_blocked_place_parse (text, place);

      if (place->call == SYS_restart_syscall)
        place->call = find_restarted_call (client, thread);
      return is_blocked && !is_stopped_by_tracer (client, thread);
    }
  state = wick_proc_read_state (proc, client->ids.in_proc, thread->ids.in_proc);
  return state != 'R' && state != 'Z';
}

static uint32_t
read_labels (WickClient *client, const WickClientThread *thread)
{
  const WickThreadSlot *slot = wick_client_get_slot (client, thread);
  WickLabel_ *pushed = (WickLabel_ *) ((char *) client->run->sample + WICK_STACK_WINDOW_BYTES);
  char *text = (char *) (pushed + WICK_MAX_LABELS);
  WickTarget *target = client->target;
  uintptr_t stack = 0;
  size_t depth = 0;

  if (slot != NULL && slot->labels_address != 0)
    wick_target_read_memory (target, slot->labels_address, &stack, sizeof stack);
  if (stack == 0 || wick_target_read_memory (target, stack, &depth, sizeof depth) == 0
      || depth == 0)
    return 0;
  depth = wick_target_read_memory (target, stack + offsetof (WickLabelStack_, labels), pushed,
                                   MIN (depth, WICK_MAX_LABELS) * sizeof *pushed)
          / sizeof *pushed;
  for (size_t i = 0; i < depth; i++, text += LABEL_TEXT_BYTES)
    {
      text[wick_target_read_memory (target, (uintptr_t) pushed[i].text, text,
                                    WICK_MAX_LABEL_BYTES + 1)] = '\0';
      client->run->labels[i] =
          (WickStackLabel){ { (uintptr_t) pushed[i].cfa, (uintptr_t) pushed[i].return_address,
                              (uintptr_t) pushed[i].pc,
                              wick_text_size (text, WICK_MAX_LABEL_BYTES) },
                            text };
    }
  return depth;
}

WickStack
wick_blocked_stack_take (WickClient *client, WickClientThread *thread, WickBlockedPlace place)
{
  WickRun *run = client->run;
  WickWalk walk = { .registers = { place.pc, place.sp, WICK_UNKNOWN_FP, 0, true },
                    .pcs = run->pcs,
                    .cfas = run->cfas };
  WickStackSource source = { .target = client->target, .window = (uint8_t *) run->sample };
  WickStack stack = { .pcs = run->pcs, .cfas = run->cfas, .sp = place.sp, .labels = run->labels };

  if (place.pc != 0)
    {
      stack.is_complete = wick_unwind (&walk, &source);
      stack.n_frames = walk.n_frames;
      stack.n_labels = read_labels (client, thread);
      wick_python_add_frames (client, thread, &stack);
    }
  return stack;
}
