/* Code whose file is out of reach, or whose unwind rules are in an unusual place. The libraries are
 * in the current directory. */
#include "workload.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define LIBRARY "./library.so"

static void *
load (const char *path)
{
  void *library = dlopen (path, RTLD_NOW);

  CHECK (library != NULL);
  return library;
}

NAMED static void
call_library (void *library, const char *name)
{
  void (*function) (double) = dlsym (library, name);

  CHECK (function != NULL);
  function (HOT_MS);
  KEEP_FRAME ();
}

/* The test may give the symbol of the function to call. */
static void
call_entry (void *library)
{
  const char *name = getenv ("ENTRY");

  call_library (library, name != NULL ? name : "library_entry");
}

SCENARIO (library_in_file) { call_entry (load (LIBRARY)); }

SCENARIO (library_deleted_before_use)
{
  void *library = load (LIBRARY);

  CHECK (unlink (LIBRARY) == 0);
  call_entry (library);
  CHECK (dlclose (library) == 0);
}

SCENARIO (library_deleted_after_use)
{
  void *library = load (LIBRARY);

  call_entry (library);
  CHECK (dlclose (library) == 0 && unlink (LIBRARY) == 0);
}

SCENARIO (library_overwritten_and_deleted)
{
  void *library = load (LIBRARY);

  call_entry (library);
  CHECK (dlclose (library) == 0);
  CHECK (sendfile (open (LIBRARY, O_WRONLY), open ("another.so", O_RDONLY), NULL, 1 << 30) > 0);
  CHECK (unlink (LIBRARY) == 0);
}

static void *
load_from_memfd (const char *path, bool keeps_it_open)
{
  /* The loader tells libraries apart by their paths. */
  static int next_fd = 100;
  int file_fd = open (path, O_RDONLY), memory_fd = memfd_create ("library.so", 0);
  int fd = dup2 (memory_fd, next_fd++);
  const struct timespec times[2] = { { 1, 0 }, { 1, 0 } };
  char fd_path[64];
  void *library;

  CHECK (sendfile (fd, file_fd, NULL, 1 << 30) > 0 && futimens (fd, times) == 0);
  CHECK (close (file_fd) == 0 && close (memory_fd) == 0 && unlink (path) == 0);
  snprintf (fd_path, sizeof fd_path, "/proc/self/fd/%d", fd);
  library = load (fd_path);
  if (!keeps_it_open)
    close (fd);
  return library;
}

SCENARIO (library_in_open_memfd) { call_entry (load_from_memfd (LIBRARY, true)); }

SCENARIO (library_in_closed_memfd) { call_entry (load_from_memfd (LIBRARY, false)); }

static void
call_namesakes (bool keeps_them_open)
{
  call_library (load_from_memfd (LIBRARY, keeps_them_open), "library_entry");
  call_library (load_from_memfd ("./another.so", keeps_them_open), "another_entry");
}

SCENARIO (namesakes_in_open_memfds) { call_namesakes (true); }

SCENARIO (namesakes_in_closed_memfds) { call_namesakes (false); }

/* As huge-page loaders do: the same bytes at the same address, but in anonymous memory. */
static int
remap_text (struct dl_phdr_info *program, size_t info_size, void *data)
{
  uintptr_t page = getpagesize ();

  for (const Elf64_Phdr *at = program->dlpi_phdr; at < program->dlpi_phdr + program->dlpi_phnum;
       at++)
    if (at->p_type == PT_LOAD && at->p_flags & PF_X)
      {
        uintptr_t start = (program->dlpi_addr + at->p_vaddr) & -page;
        size_t size = (program->dlpi_addr + at->p_vaddr + at->p_memsz - start + page - 1) & -page;
        void *copy = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        CHECK (copy != MAP_FAILED);
        memcpy (copy, (void *) start, size);
        CHECK (mprotect (copy, size, PROT_READ | PROT_EXEC) == 0);
        CHECK (mremap (copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != MAP_FAILED);
      }
  return 1;
}

SCENARIO (text_remapped)
{
  dl_iterate_phdr (remap_text, NULL);
  hot (HOT_MS);
  KEEP_FRAME ();
}

SCENARIO (text_remapped_after_use)
{
  hot (HOT_MS / 2.0);
  dl_iterate_phdr (remap_text, NULL);
  hot (HOT_MS / 2.0);
  KEEP_FRAME ();
}
