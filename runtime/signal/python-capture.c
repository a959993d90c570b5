#include "signal/python-capture.h"

#include "signal/python-walk.h"
#include "signal/system.h"

/* A tick whose walk is long is followed by a rest of this many times that length, in which the
 * thread takes no sample. Very deep stacks at a high frequency would otherwise leave the program no
 * time to run. */
#define REST_FACTOR 4
/* A longer walk must have been preempted. */
#define MAX_WALK_NS WICK_MILLISECOND

struct WickPythonCapture
{
  uint64_t last_walk_ns;
  WickPythonThread thread;
  WickPythonWalk walk;
};

WICK_SIGNAL_SAFE static bool
is_refusal (long result)
{
  return result < 0 && result != -EFAULT && result != -ENOMEM;
}

/* Both calls copy within this process. The kernel pins each piece on the "remote" side, which takes
 * ten times as long as copying it. So the pieces are best passed as the "local" side of a write.
 * But an unknown seccomp filter is more likely to kill for that call. */
WICK_SIGNAL_SAFE static size_t
gather (void *data, const struct iovec *pieces, size_t n_pieces, const struct iovec *into)
{
  const WickThread *thread = data;
  long result = -EPERM;

  if (!wick_process.channel->python.may_have_filter)
    result = wick_syscall (SYS_process_vm_writev, thread->tid, pieces, n_pieces, into, 1, 0);
  if (is_refusal (result))
    result = wick_syscall (SYS_process_vm_readv, thread->tid, into, 1, pieces, n_pieces, 0);
  if (is_refusal (result))
    wick_process.channel->python.cannot_read = true;
  return WICK_MAX (result, 0);
}

WICK_SIGNAL_SAFE static bool
has_frame_in (const WickWalk *walk, const WickPythonInterpreter *interpreter)
{
  for (uint32_t i = 0; i < walk->n_frames; i++)
    if (walk->pcs[i] >= interpreter->code_start && walk->pcs[i] < interpreter->code_end)
      return true;
  return false;
}

/* A rest moves the weight of its ticks to a later stack. So there is none unless two walks in a row
 * were too long for the period: a single one may have been preempted. */
WICK_SIGNAL_SAFE static void
rest_if_slow (WickThread *thread, uint64_t start_ns)
{
  uint64_t end_ns = wick_now (), walk_ns = WICK_MIN (end_ns - start_ns, MAX_WALK_NS);
  uint64_t rest_ns = REST_FACTOR * WICK_MIN (walk_ns, thread->python->last_walk_ns);

  thread->python->last_walk_ns = walk_ns;
  thread->rests_until_ns = rest_ns > wick_settings.period_ns ? end_ns + rest_ns : 0;
}

WICK_SIGNAL_SAFE const WickPythonStack *
wick_capture_python (WickThread *thread, const WickWalk *walk, bool is_complete)
{
  const WickChannelPython *shared = &wick_process.channel->python;
  const WickPythonInterpreter *interpreter = &shared->interpreter;
  WickPythonCapture *capture;
  uint64_t start_ns;
  bool has_frames;

  if (!atomic_load_explicit (&shared->is_found, memory_order_acquire) || shared->cannot_read
      || (is_complete && !has_frame_in (walk, interpreter)))
    return NULL;
  if (thread->python == NULL)
    thread->python = wick_map_pages (sizeof *thread->python);
  if ((capture = thread->python) == NULL)
    return NULL;
  if (capture->thread.tid != thread->tid)
    {
      capture->thread.tid = thread->tid;
      capture->thread.state = 0;
    }
  wick_python_code = interpreter->code_start;

  start_ns = wick_now ();
  has_frames = wick_python_walk (&capture->walk, interpreter, &capture->thread, gather, thread);
  if (thread->is_in_handler)
    rest_if_slow (thread, start_ns);
  return has_frames ? &capture->walk.stack : NULL;
}
