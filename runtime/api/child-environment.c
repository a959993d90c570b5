#include "api/child-environment.h"

#include "channel/protocol.h"
#include "signal/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"
/* This variable lists what was added: "P" for the runtime's entry in LD_PRELOAD, and the index in
 * `names` of each other variable. */
#define ADDED "WICK_ADDED"
/* The kernel refuses a longer argument. */
#define MAX_COMMAND_BYTES (128 * 1024 - 1)

static const char *const names[] = { WICK_VARIABLE_COLLECTOR, "ASAN_OPTIONS",
                                     WICK_VARIABLE_MEMORY };

/* A copy, because programs overwrite their environment to set their title. */
static char collector_entry[sizeof WICK_VARIABLE_COLLECTOR + sizeof (WickCollectorAddress) + 1];
static char memory_entry[sizeof WICK_VARIABLE_MEMORY + 16]; /* empty without --memory */
static char *const entries[WICK_COUNT (names)] = { collector_entry,
                                                   "ASAN_OPTIONS=" WICK_ASAN_OPTION, memory_entry };
/* The part of LD_PRELOAD that is Wick's: the runtime, then the wrappers that `wick record` chose.
 */
static const char *own_preload;

static char *
value_of (char *entry, const char *name)
{
  size_t size = strlen (name);

  return strncmp (entry, name, size) == 0 && entry[size] == '=' ? entry + size + 1 : NULL;
}

char *
wick_environment_find (char *const *environment, const char *name)
{
  char *value = NULL;

  for (; environment != NULL && *environment != NULL && value == NULL; environment++)
    value = value_of (*environment, name);
  return value;
}

static void
remove_variable (const char *name)
{
  char **kept = environ;

  for (char **entry = environ; *entry != NULL; entry++)
    {
      char *text = *entry;

      *entry = NULL;
      if (value_of (text, name) == NULL)
        *kept++ = text;
    }
}

static size_t
count_entries (char *const *environment)
{
  size_t n_entries = 0;

  while (environment != NULL && environment[n_entries] != NULL)
    n_entries++;
  return n_entries;
}

void
wick_environment_set (const char *name, const char *value)
{
  size_t n_entries = count_entries (environ);
  char **grown = malloc ((n_entries + 2) * sizeof *grown);

  if (grown == NULL || asprintf (&grown[0], "%s=%s", name, value) < 0)
    {
      free (grown);
      return;
    }
  remove_variable (name);
  memcpy (grown + 1, environ, (n_entries + 1) * sizeof *grown);
  environ = grown;
}

/* `runtime` points to the runtime's path in LD_PRELOAD. Returns the end of the wrappers after it.
 */
static const char *
skip_own_libraries (const char *runtime)
{
  const char *end = strchrnul (runtime, ':');

  while (*end != '\0')
    {
      const char *next_end = strchrnul (end + 1, ':');
      const char *slash = memrchr (end, '/', next_end - end);

      if (slash == NULL
          || strncmp (slash + 1, WICK_WRAPPER_PREFIX, strlen (WICK_WRAPPER_PREFIX)) != 0)
        break;
      end = next_end;
    }
  return end;
}

/* Returns a copy that is never freed. */
static const char *
copy_own_preload (const char *runtime_path)
{
  const char *preload = wick_environment_find (environ, PRELOAD);
  const char *start = preload != NULL ? strstr (preload, runtime_path) : NULL;
  size_t size = start != NULL ? (size_t) (skip_own_libraries (start) - start) : 0;
  /* Not from malloc: the program's heap must be as it would be without Wick. */
  static char copy[PATH_MAX];

  return size > 0 && size < sizeof copy ? memcpy (copy, start, size) : runtime_path;
}

static void
remove_additions (const char *added)
{
  char *preload = wick_environment_find (environ, PRELOAD);

  for (size_t i = 0; i < WICK_COUNT (names); i++)
    if (strchr (added, '0' + (int) i) != NULL)
      remove_variable (names[i]);
  if (preload != NULL && strchr (added, 'P') != NULL)
    {
      const char *theirs = skip_own_libraries (preload);

      if (*theirs != '\0')
        memmove (preload, theirs + 1, strlen (theirs + 1) + 1);
      else
        remove_variable (PRELOAD);
    }
  remove_variable (ADDED);
}

void
wick_child_environment_init (void)
{
  const char *added = wick_environment_find (environ, ADDED);
  const char *address = wick_environment_find (environ, WICK_VARIABLE_COLLECTOR);
  const char *interval = wick_environment_find (environ, WICK_VARIABLE_MEMORY);
  Dl_info info;

  if (dladdr (names, &info) != 0)
    own_preload = copy_own_preload (info.dli_fname);
  memcpy (stpcpy (collector_entry, WICK_VARIABLE_COLLECTOR "="), address,
          strnlen (address, sizeof (WickCollectorAddress)));
  if (interval != NULL)
    snprintf (memory_entry, sizeof memory_entry, WICK_VARIABLE_MEMORY "=%.15s", interval);
  if (added != NULL)
    remove_additions (added);
}

/* Whether the seccomp filters would let the runtime's system calls pass or merely fail. A new
 * program inherits the filters but not the runtime's copy of them, so its runtime cannot avoid any
 * call. */
static bool
survives_filters (void)
{
  static const long calls[][7] = {
    { SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC },
    { SYS_setsockopt, 3, SOL_SOCKET, SO_RCVTIMEO },
    { SYS_setsockopt, 3, SOL_SOCKET, SO_SNDTIMEO },
    { SYS_mmap, 0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, 3 },
    { SYS_madvise, 0, 4096, MADV_WIPEONFORK },
    { SYS_madvise, 0, 4096, MADV_DONTFORK },
    { SYS_prctl, PR_GET_NAME },
    { SYS_prctl, PR_SET_PTRACER },
    { SYS_futex, 0, FUTEX_WAKE },
    { SYS_futex, 0, FUTEX_WAIT },
    { SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID },
    { SYS_connect },
    { SYS_sendto },
    { SYS_sendmsg },
    { SYS_recvmsg },
    { SYS_mremap },
    { SYS_getpid },
    { SYS_getppid },
    { SYS_gettid },
    { SYS_tgkill },
    { SYS_faccessat },
    { SYS_clock_nanosleep },
    { SYS_timer_create },
    { SYS_timer_settime },
    { SYS_timer_delete },
    { SYS_sigaltstack },
    { SYS_rt_sigaction },
    { SYS_rt_sigprocmask },
    { SYS_rt_sigreturn },
    { SYS_rt_sigtimedwait },
    { SYS_process_vm_readv },
  };

  for (size_t i = 0; i < WICK_COUNT (calls); i++)
    if (!wick_sandbox_survives (calls[i][0], calls[i] + 1))
      return false;
  return true;
}

static bool
can_read_own_libraries (void)
{
  char *paths = alloca (strlen (own_preload) + 1);

  stpcpy (paths, own_preload);
  for (const char *path; (path = strsep (&paths, ":")) != NULL;)
    if (wick_syscall (SYS_faccessat, AT_FDCWD, path, R_OK) < 0)
      return false;
  return true;
}

/* The library must be readable, or the loader would complain on the program's stderr. */
static bool
child_can_load_runtime (void)
{
  return survives_filters () && can_read_own_libraries ();
}

/* Returns the position of the runtime's path in LD_PRELOAD, or NULL. */
static const char *
find_own_preload (char *const *environment)
{
  const char *preload = wick_environment_find (environment, PRELOAD);

  return preload != NULL ? strstr (preload, own_preload) : NULL;
}

static size_t
measure_array (char *const *environment)
{
  return (count_entries (environment) + WICK_COUNT (names) + 3) * sizeof (char *);
}

size_t
wick_child_environment_measure (char *const *environment)
{
  const char *preload;
  int n_present;

  if (own_preload == NULL)
    return 0;
  preload = wick_environment_find (environment, PRELOAD);
  n_present = (find_own_preload (environment) != NULL)
              + (wick_environment_find (environment, WICK_VARIABLE_COLLECTOR) != NULL);
  if (n_present == (child_can_load_runtime () ? 2 : 0))
    return 0;
  return measure_array (environment) + sizeof ADDED + WICK_COUNT (names) + sizeof PRELOAD
         + strlen (own_preload) + (preload != NULL ? strlen (preload) : 0) + 8;
}

static char *const *
leave_runtime_out (char *const *environment, void *memory)
{
  const char *preload = wick_environment_find (environment, PRELOAD);
  const char *ours = find_own_preload (environment);
  char *entry = (char *) memory + measure_array (environment);
  char **next = memory;

  if (ours != NULL)
    {
      const char *after = ours + strlen (own_preload);

      stpcpy (mempcpy (stpcpy (entry, PRELOAD "="), preload, ours - preload),
              after + (*after != '\0'));
    }
  for (size_t i = 0, n_entries = count_entries (environment); i < n_entries; i++)
    if (ours != NULL && value_of (environment[i], PRELOAD) != NULL)
      {
        if (entry[sizeof PRELOAD] != '\0')
          *next++ = entry;
      }
    else if (value_of (environment[i], WICK_VARIABLE_COLLECTOR) == NULL)
      *next++ = environment[i];
  *next = NULL;
  return memory;
}

static char *const *
add_runtime (char *const *environment, void *memory)
{
  const char *preload = wick_environment_find (environment, PRELOAD);
  bool adds_preload = find_own_preload (environment) == NULL;
  char *text = (char *) memory + measure_array (environment);
  char **next = memory, *preload_entry = text;

  text = stpcpy (stpcpy (text, PRELOAD "="), own_preload);
  if (preload != NULL)
    text = stpcpy (stpcpy (text, ":"), preload);
  for (size_t i = 0, n_entries = count_entries (environment); i < n_entries; i++)
    *next++ =
        adds_preload && value_of (environment[i], PRELOAD) != NULL ? preload_entry : environment[i];
  if (preload == NULL)
    *next++ = preload_entry;

  *next++ = ++text;
  text = stpcpy (text, adds_preload ? ADDED "=P" : ADDED "=");
  for (size_t i = 0; i < WICK_COUNT (names); i++)
    if (entries[i][0] != '\0' && wick_environment_find (environment, names[i]) == NULL)
      {
        *next++ = entries[i];
        *text++ = (char) ('0' + i);
      }
  *text = '\0';
  *next = NULL;
  return memory;
}

char *const *
wick_child_environment_adjust (char *const *environment, void *memory)
{
  return child_can_load_runtime () ? add_runtime (environment, memory)
                                   : leave_runtime_out (environment, memory);
}

static void
put_quoted (FILE *script, const char *before, const char *text, const char *after)
{
  fprintf (script, "%s'", before);
  for (; *text != '\0'; text++)
    if (*text == '\'')
      fputs ("'\\''", script);
    else
      fputc (*text, script);
  fprintf (script, "'%s", after);
}

static bool
has_entry (char *const *environment, const char *entry)
{
  for (; environment != NULL && *environment != NULL; environment++)
    if (*environment == entry)
      return true;
  return false;
}

char *
wick_child_environment_wrap_command (const char *command)
{
  size_t size = command != NULL ? wick_child_environment_measure (environ) : 0;
  char *text = NULL;
  FILE *script;

  if (size == 0 || !child_can_load_runtime ())
    return NULL;
  char *const *adjusted = add_runtime (environ, alloca (size));
  if ((script = open_memstream (&text, &size)) == NULL)
    return NULL;
  for (; *adjusted != NULL; adjusted++)
    if (!has_entry (environ, *adjusted))
      put_quoted (script, "export ", *adjusted, "; ");
  put_quoted (script, "exec /bin/sh -c -- ", command, " sh");
  if (fclose (script) == 0 && size <= MAX_COMMAND_BYTES)
    return text;
  free (text);
  return NULL;
}
