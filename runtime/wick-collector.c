/* wick-collector: the process that turns what the runtime samples into a profile.
 * `wick record` or the runtime starts it, as channel/protocol.h describes. */
#include "config.h"

#include "collector/listener.h"
#include "collector/passes.h"
#include "collector/wake-page.h"
#include "format/file.h"
#include "outside/outside.h"
#include "unwind/fault-guard.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <locale.h>
#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* One in this many descriptors is left free for new processes, /proc, mapped files and sealing. */
#define SPARE_FD_PARTS 4

typedef struct
{
  WickRun *run;
  WickOutput *shared_output; /* the file of `wick record`, or NULL */
  WickProcesses *processes;
  WickOutside *outside;
  WickListener *listener;
  WickWakeFds wake_page;
  int control_fd; /* -1 once it is closed */
  bool must_quit;
} Collector;

/* Detaches the collector from the program's session, descriptors and folder, and ignores signals.
 * Whatever ends the program, its terminal or its process group, the collector must still finish the
 * file. */
static void
detach_from_program (void)
{
  static const int ignored[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                 SIGUSR2, SIGPIPE, SIGXFSZ, SIGIO };
  int null_fd;
  sigset_t blocked;

  setsid ();
  closefrom (WICK_OUTPUT_FD + 1);
  null_fd = open ("/dev/null", O_RDWR);
  if (null_fd < 0)
    null_fd = eventfd (0, 0);
  for (int fd = 0; fd <= STDERR_FILENO; fd++)
    dup2 (null_fd, fd);
  if (null_fd > STDERR_FILENO)
    close (null_fd);
  (void) !chdir ("/");
  for (size_t i = 0; i < G_N_ELEMENTS (ignored); i++)
    signal (ignored[i], SIG_IGN);
  /* The tracer takes SIGCHLD from a descriptor, and the kernel sends none while it is ignored. */
  signal (SIGCHLD, SIG_DFL);
  sigemptyset (&blocked);
  sigaddset (&blocked, SIGCHLD);
  sigprocmask (SIG_SETMASK, &blocked, NULL);
}

static rlim_t
raise_limit (int resource)
{
  struct rlimit limit = { 0 };

  getrlimit (resource, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit (resource, &limit);
  return limit.rlim_cur;
}

static void
init_run (WickRun *run)
{
  rlim_t max_fds = raise_limit (RLIMIT_NOFILE);
  uint32_t policy = run->options.perf_policy;
  struct timespec tick = { 0 };

  /* Perf rings count as locked memory. */
  raise_limit (RLIMIT_MEMLOCK);
  max_fds = MIN (max_fds, INT_MAX);
  clock_getres (CLOCK_MONOTONIC_COARSE, &tick);
  run->kernel_tick_ns = tick.tv_nsec;
  run->start_ns = wick_monotonic_ns ();
  run->period_ns = wick_period_us (run->options.frequency) * 1000;
  run->n_cpus = get_nprocs_conf ();
  run->max_kept_fd = (int) (max_fds - max_fds / SPARE_FD_PARTS);
  run->phase = (uint64_t) g_random_int () << 32;
  /* A seccomp filter may kill the collector for calling perf_event_open, as systemd's filters do,
   * and there is no way to find that out beforehand. */
  run->perf_was_refused = policy == WICK_PERF_UNLESS_FILTERED && prctl (PR_GET_SECCOMP) > 0;
  run->uses_perf = policy != WICK_PERF_NEVER && !run->perf_was_refused;
  run->starter_pid = run->options.output_kind == WICK_OUTPUT_SHARED ? getppid () : 0;
  run->discards_output = run->options.is_delayed;
  run->images = wick_images_new ();
  run->libunwind = wick_libunwind_new ();
  wick_proc_init (&run->proc);
}

static WickOutput *
open_output (const WickRun *run, int *error)
{
  WickCredentials starter;
  pid_t pid;
  int pidfd;

  if (run->options.output_kind == WICK_OUTPUT_SHARED)
    return wick_output_join (WICK_OUTPUT_FD, error);
  pid = wick_credentials_of_peer (WICK_CONTROL_FD, &starter);
  wick_credentials_clear (&starter);
  pidfd = (int) syscall (SYS_pidfd_open, pid, 0);
  pid = wick_proc_find (&run->proc, pid, pidfd);
  if (pidfd >= 0)
    close (pidfd);
  return wick_output_begin (WICK_OUTPUT_FD, run->period_ns / 1000,
                            wick_proc_identify (&run->proc, pid),
                            run->options.output_kind == WICK_OUTPUT_CONTINUED, error);
}

/* Returns 0 or -errno. */
static int
start (Collector *collector)
{
  WickRun *run = collector->run;
  WickOutput *output;
  int result;

  init_run (run);
  if ((output = open_output (run, &result)) == NULL)
    return result;
  if (run->options.output_kind == WICK_OUTPUT_SHARED)
    collector->shared_output = output;
  collector->processes = wick_processes_new (run, output);
  collector->outside = wick_outside_new (collector->processes);
  if ((result = wick_wake_page_start (&collector->wake_page)) < 0)
    return result;
  collector->listener =
      wick_listener_new (run, collector->processes, collector->wake_page.page_fd, &result);
  return result;
}

static void
close_control (Collector *collector)
{
  close (collector->control_fd);
  collector->control_fd = -1;
  /* `wick record` has ended or was killed, so sealing the file is now the collector's job. */
  if (collector->shared_output != NULL)
    collector->shared_output->may_seal = true;
  collector->must_quit = collector->run->options.scope == WICK_SCOPE_ATTACHED;
}

/* A process in the perf rings is removed only once those have been read after its exit. */
static void
flush (Collector *collector)
{
  wick_processes_handle_exits (collector->processes);
  wick_outside_work (collector->outside);
  wick_passes_flush (collector->processes);
}

static void
follow_order (Collector *collector)
{
  WickOrder order;
  WickOrderAnswer answer = { 0 };

  if (recv (collector->control_fd, &order, sizeof order, 0) != sizeof order)
    {
      close_control (collector);
      return;
    }
  if (order.kind == WICK_ORDER_WATCH)
    wick_processes_watch (collector->processes, order.pid);
  else if (order.kind == WICK_ORDER_EXITED)
    wick_processes_take_wait_status (collector->processes, order.pid, order.wait_status);
  else if (order.kind == WICK_ORDER_FLUSH)
    flush (collector);
  else if (order.kind == WICK_ORDER_RECONCILE)
    {
      flush (collector);
      wick_processes_reconcile (collector->processes, order.reaped_cpu_ns);
    }
  else if (order.kind == WICK_ORDER_ATTACH)
    answer.attach = wick_outside_attach (collector->outside, order.pid);
  else if (order.kind == WICK_ORDER_FOLLOW)
    answer.attach = wick_outside_follow (collector->outside, order.pid);
  else if (order.kind == WICK_ORDER_END_DELAY)
    {
      flush (collector);
      wick_passes_end_delay (collector->processes);
    }
  collector->must_quit = order.kind == WICK_ORDER_QUIT;
  answer.n_running = wick_processes_count (collector->processes);
  send (collector->control_fd, &answer, sizeof answer, MSG_NOSIGNAL);
}

static void
serve (Collector *collector)
{
  while (!collector->must_quit
         && (collector->control_fd >= 0 || !wick_processes_are_over (collector->processes)))
    {
      /* While `wick record` is there to finish the file, exits are handled at the next pass, so
       * that the collector does not wake up for each one. */
      bool watches_exits = collector->control_fd < 0;
      struct pollfd sources[] = {
        { wick_listener_get_fd (collector->listener), POLLIN, 0 },
        { watches_exits ? wick_processes_get_exit_fd (collector->processes) : -1, POLLIN, 0 },
        { collector->control_fd, POLLIN, 0 },
        { collector->wake_page.event_fd, POLLIN, 0 },
        { wick_outside_get_perf_fd (collector->outside), POLLIN, 0 },
        { wick_outside_get_tracer_fd (collector->outside), POLLIN, 0 },
      };
      uint64_t due_ns = wick_passes_get_due_time (collector->processes);
      struct timespec pause = wick_timespec (wick_excess (
          MIN (due_ns, wick_outside_get_due_time (collector->outside)), wick_monotonic_ns ()));
      eventfd_t n_wake_ups;

      ppoll (sources, G_N_ELEMENTS (sources), &pause, NULL);
      /* Stopped threads come first, and then connecting processes, which wait for their answer. */
      wick_outside_work (collector->outside);
      if (sources[0].revents != 0)
        wick_listener_serve (collector->listener);
      if (sources[2].revents != 0)
        follow_order (collector);
      if (sources[3].revents != 0)
        eventfd_read (collector->wake_page.event_fd, &n_wake_ups);
      if (sources[1].revents != 0 || sources[3].revents != 0 || wick_monotonic_ns () >= due_ns)
        {
          wick_processes_handle_exits (collector->processes);
          wick_passes_work (collector->processes);
        }
    }
}

static bool
read_options (WickCollectorOptions *options)
{
  if (recv (WICK_CONTROL_FD, options, sizeof *options, 0) != sizeof *options)
    return false;
  options->family_path[sizeof options->family_path - 1] = '\0';
  options->temporary_folder[sizeof options->temporary_folder - 1] = '\0';
  return options->version == WICK_PROTOCOL_VERSION && options->frequency > 0
         && options->frequency <= WICK_MAX_FREQUENCY;
}

int
main (void)
{
  g_autofree WickRun *run = g_new0 (WickRun, 1);
  Collector collector = { .run = run, .control_fd = WICK_CONTROL_FD };
  WickCollectorStarted started = { 0 };

  if (!read_options (&run->options))
    {
      setlocale (LC_ALL, "");
      bindtextdomain (GETTEXT_PACKAGE, WICK_LOCALEDIR);
      g_printerr ("%s\n", dgettext (GETTEXT_PACKAGE,
                                    "wick-collector is started by wick and by its runtime, which "
                                    "must be of the same version."));
      return 2;
    }
  detach_from_program ();
  wick_fault_guard_install ();
  /* Each process needs a large WickStream, of which little is touched. These settings make malloc
   * reuse heap memory for streams, and not map and unmap each one. */
  mallopt (M_MMAP_THRESHOLD, 1024 * 1024);
  mallopt (M_TRIM_THRESHOLD, 64 * 1024 * 1024);

  started.error = -start (&collector);
  if (started.error == 0)
    started.address = *wick_listener_get_address (collector.listener);
  send (WICK_CONTROL_FD, &started, sizeof started, MSG_NOSIGNAL);
  if (collector.shared_output == NULL)
    close_control (&collector);
  if (started.error == 0)
    serve (&collector);

  g_clear_pointer (&collector.listener, wick_listener_free);
  if (collector.outside != NULL)
    wick_outside_stop (collector.outside);
  g_clear_pointer (&collector.processes, wick_processes_free);
  if (collector.outside != NULL)
    wick_outside_leave (collector.outside);
  if (run->options.temporary_folder[0] != '\0')
    wick_remove_folder (run->options.temporary_folder);
  wick_socket_names_clear (&run->socket_names);
  wick_images_free (run->images);
  wick_libunwind_free (run->libunwind);
  g_clear_pointer (&collector.outside, wick_outside_free);
  return started.error != 0;
}
