#include "cli/record/program.h"

#include "core/util/error.h"
#include "core/util/locations.h"
#include "format/protocol.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>

static sigset_t awaited;
static sigset_t mask_before;
static int signal_for_caller;

/* NULL if it is not an ELF file, or is one that takes our runtime. */
static char *
describe_elf (const char *name, int fd)
{
  Elf64_Ehdr header;
  Elf64_Phdr segment;

  if (pread (fd, &header, sizeof header, 0) != sizeof header
      || memcmp (header.e_ident, ELFMAG, SELFMAG) != 0)
    return NULL;
  if (header.e_ident[EI_CLASS] != ELFCLASS64)
    return g_strdup_printf (
        _ ("%s is a 32-bit program, so the runtime cannot be preloaded into it"), name);
  for (guint i = 0; i < header.e_phnum; i++)
    if (pread (fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment) > 0
        && segment.p_type == PT_INTERP)
      return NULL;
  return g_strdup_printf (_ ("%s is statically linked, so the runtime cannot be preloaded into it; "
                             "link it dynamically"),
                          name);
}

static char *
find_obstacle (const char *name, const char *path)
{
  struct stat status;
  char *obstacle;
  int fd;

  if (stat (path, &status) == 0
      && ((status.st_mode & S_ISUID && status.st_uid != getuid ())
          || (status.st_mode & S_ISGID && status.st_gid != getgid ())
          || (getuid () != 0 && getxattr (path, "security.capability", NULL, 0) > 0)))
    return g_strdup_printf (_ ("%s is setuid or otherwise privileged, so the runtime cannot be "
                               "preloaded into it; record a copy without the privilege"),
                            name);
  fd = open (path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return NULL;
  obstacle = describe_elf (name, fd);
  close (fd);
  return obstacle;
}

static void
set_run_error (GError **error, const char *name, const char *cause)
{
  g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, _ ("cannot run %s: %s"), name, cause);
}

gboolean
wick_program_check (const char *name, char **obstacle, GError **error)
{
  g_autofree char *path = g_find_program_in_path (name);

  if (path != NULL)
    *obstacle = find_obstacle (name, path);
  else if (strchr (name, '/') == NULL)
    set_run_error (error, name,
                   g_file_test (name, G_FILE_TEST_IS_EXECUTABLE)
                       ? _ ("command not found; put ./ before a program in this folder")
                       : _ ("command not found"));
  else
    set_run_error (error, name, g_strerror (access (name, X_OK) < 0 ? errno : EISDIR));
  return path != NULL;
}

/* LD_PRELOAD splits at spaces and colons and has no quoting, so such a path gets a link. */
static char *
find_runtime (GError **error)
{
  g_autofree char *path = wick_locate (WICK_LOCATION_RUNTIME);
  g_autofree char *folder = NULL, *link = NULL;

  if (access (path, R_OK) < 0)
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, _ ("cannot read the runtime %s: %s"), path,
                   g_strerror (errno));
      return NULL;
    }
  if (strpbrk (path, " :") == NULL)
    return g_steal_pointer (&path);

  folder = g_strdup_printf ("%s/wick/%08x", g_get_user_cache_dir (), g_str_hash (path));
  link = g_build_filename (folder, "libwick.so.0", NULL);
  if (strpbrk (link, " :") != NULL)
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
                   _ ("cannot preload %s: set XDG_CACHE_HOME to a path with no space or colon"),
                   path);
      return NULL;
    }
  if (g_mkdir_with_parents (folder, 0755) == 0 && (symlink (path, link) == 0 || errno == EEXIST))
    return g_steal_pointer (&link);
  g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, _ ("cannot write %s: %s"), link,
               g_strerror (errno));
  return NULL;
}

static char **
prepend (char **environment, const char *name, const char *value)
{
  const char *before = g_environ_getenv (environment, name);
  g_autofree char *joined = g_strjoin (":", value, before, NULL);

  return g_environ_setenv (environment, name, joined, TRUE);
}

static char **
set_number (char **environment, const char *name, guint64 value)
{
  g_autofree char *text = g_strdup_printf ("%" G_GUINT64_FORMAT, value);

  return value != 0 ? g_environ_setenv (environment, name, text, TRUE)
                    : g_environ_unsetenv (environment, name);
}

static char **
make_environment (const char *runtime, const WickRuntimeSettings *settings)
{
  char **environment = prepend (g_get_environ (), "LD_PRELOAD", runtime);

  /* AddressSanitizer otherwise refuses to run behind a preloaded library. */
  environment = prepend (environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
  environment = g_environ_setenv (environment, WICK_VARIABLE_OUTPUT, settings->output_path, TRUE);
  environment = set_number (environment, WICK_VARIABLE_RUN, settings->run_id);
  environment = set_number (environment, WICK_VARIABLE_FREQUENCY, settings->frequency);
  environment = set_number (environment, WICK_VARIABLE_WALL, settings->is_wall);
  return set_number (environment, WICK_VARIABLE_GENERATION_MS, settings->generation_ms);
}

static void
hold_signals (int own_signal)
{
  static const int passed_on[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD };

  sigemptyset (&awaited);
  for (size_t i = 0; i < G_N_ELEMENTS (passed_on); i++)
    sigaddset (&awaited, passed_on[i]);
  if (own_signal != 0)
    sigaddset (&awaited, own_signal);
  signal_for_caller = own_signal;
  sigprocmask (SIG_BLOCK, &awaited, &mask_before);
}

/* GLib's and libc's spawn functions each change which signals the program ignores. */
pid_t
wick_program_start (char **arguments, const WickRuntimeSettings *settings, int own_signal,
                    GError **error)
{
  g_autofree char *runtime = find_runtime (error);
  g_auto (GStrv) environment = runtime != NULL ? make_environment (runtime, settings) : NULL;
  sighandler_t child_action;
  int failure_pipe[2], failure = 0;
  pid_t pid;

  if (runtime == NULL || !g_unix_open_pipe (failure_pipe, FD_CLOEXEC, error))
    return -1;
  hold_signals (own_signal);
  child_action = signal (SIGCHLD, SIG_DFL);
  pid = fork ();
  if (pid == 0)
    {
      signal (SIGCHLD, child_action);
      sigprocmask (SIG_SETMASK, &mask_before, NULL);
      execvpe (arguments[0], arguments, environment);
      failure = errno;
      _exit (write (failure_pipe[1], &failure, sizeof failure) < 0);
    }

  /* A limit on file size must end neither us nor the recording. */
  signal (SIGXFSZ, SIG_IGN);
  if (pid < 0)
    failure = errno;
  close (failure_pipe[1]);
  if (pid > 0 && read (failure_pipe[0], &failure, sizeof failure) > 0)
    waitpid (pid, NULL, 0);
  close (failure_pipe[0]);
  if (failure == 0)
    return pid;
  set_run_error (error, arguments[0],
                 failure == ENOENT ? _ ("its interpreter does not exist") : g_strerror (failure));
  return -1;
}

WickWaitResult
wick_program_wait (pid_t pid, guint timeout_ms, int *status)
{
  const struct timespec timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000000L };
  int wait_status = 0;

  while (waitpid (pid, &wait_status, WNOHANG) == 0)
    {
      siginfo_t info;
      int number = sigtimedwait (&awaited, &info, timeout_ms > 0 ? &timeout : NULL);

      if (number < 0 && errno == EAGAIN)
        return WICK_WAIT_TIMED_OUT;
      if (number > 0 && number == signal_for_caller)
        return WICK_WAIT_OWN_SIGNAL;
      /* What the terminal sends has reached the program by itself. */
      if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL && info.si_pid != pid)
        kill (pid, number);
    }
  *status = WIFSIGNALED (wait_status) ? 128 + WTERMSIG (wait_status) : WEXITSTATUS (wait_status);
  return WICK_WAIT_ENDED;
}

void
wick_program_release_signals (void)
{
  while (sigtimedwait (&awaited, NULL, &(struct timespec){ 0 }) > 0)
    ;
  sigprocmask (SIG_SETMASK, &mask_before, NULL);
}
