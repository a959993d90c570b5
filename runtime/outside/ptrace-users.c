#include "outside/ptrace-users.h"

#include "unwind/go-frames.h"
#include "unwind/sections.h"

#include <fcntl.h>

#define MAX_ENVIRONMENT_BYTES (256 * 1024)

/* AddressSanitizer contains LeakSanitizer. */
static bool
links_to_ptrace_user (WickImage *program)
{
  g_autoptr (GBytes) section = NULL;
  g_auto (WickSections) sections;
  const char *names;
  size_t size = 0;

  wick_sections_init (&sections, program);
  section = wick_sections_read (&sections, wick_sections_find (&sections, ".dynstr"));
  names = section != NULL ? g_bytes_get_data (section, &size) : NULL;
  for (size_t at = 0; at < size; at += strlen (names + at) + 1)
    if (g_str_equal (names + at, "ptrace") || g_str_has_prefix (names + at, "__lsan_")
        || g_str_has_prefix (names + at, "__asan_") || g_str_has_prefix (names + at, "liblsan.so"))
      return true;
  return false;
}

/* Go's linker drops the functions that nothing calls. */
static bool
has_go_function_for_ptrace (WickImage *program)
{
  const WickGoTable *table = wick_go_get_table (program);

  return table != NULL && wick_go_table_has_name_with (table, ".ptrace");
}

static bool
preloads_sanitizer (const WickProc *proc, pid_t pid)
{
  g_autofree char *variables = g_malloc (MAX_ENVIRONMENT_BYTES);
  ssize_t size = wick_proc_read (proc, pid, 0, "environ", variables, MAX_ENVIRONMENT_BYTES);

  for (ssize_t at = 0; at < size; at += (ssize_t) strlen (variables + at) + 1)
    if (g_str_has_prefix (variables + at, "LD_PRELOAD="))
      return g_regex_match_simple ("lib(clang_rt\\.)?[al]san", variables + at, G_REGEX_RAW, 0);
  return false;
}

bool
wick_process_uses_ptrace (const WickRun *run, pid_t pid)
{
  int fd = wick_proc_open (&run->proc, pid, 0, "exe", O_RDONLY);
  WickImage *program = fd >= 0 ? wick_images_get_file (run->images, fd) : NULL;
  bool uses_ptrace =
      program != NULL && (links_to_ptrace_user (program) || has_go_function_for_ptrace (program));

  g_clear_pointer (&program, wick_image_unref);
  return uses_ptrace || preloads_sanitizer (&run->proc, pid);
}
