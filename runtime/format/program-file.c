#include "format/program-file.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MAX_DYNAMIC_BYTES 4096
/* Go's linker gives every program this section, and stripping keeps it. */
#define GO_SECTION ".go.buildinfo"

/* The dynamic loader can be run as a program. Like a static program it has no PT_INTERP, but
 * unlike one it has a DT_SONAME. */
static bool
has_soname (int fd, const Elf64_Phdr *segment)
{
  Elf64_Dyn entries[MAX_DYNAMIC_BYTES / sizeof (Elf64_Dyn)];
  ssize_t size =
      segment->p_type == PT_DYNAMIC ? pread (fd, entries, sizeof entries, segment->p_offset) : 0;

  for (ssize_t i = 0; i < size / (ssize_t) sizeof *entries && entries[i].d_tag != DT_NULL; i++)
    if (entries[i].d_tag == DT_SONAME)
      return true;
  return false;
}

static WickProgramKind
read_kind (int fd, const Elf64_Ehdr *header)
{
  Elf64_Phdr segment;

  if (header->e_ident[EI_CLASS] != ELFCLASS64)
    return WICK_PROGRAM_32_BIT;
  for (unsigned i = 0;
       i < header->e_phnum
       && pread (fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment) > 0;
       i++)
    if (segment.p_type == PT_INTERP || has_soname (fd, &segment))
      return WICK_PROGRAM_DYNAMIC;
  return WICK_PROGRAM_STATIC;
}

static bool
has_go_section (int fd, const Elf64_Ehdr *header)
{
  Elf64_Shdr section;
  char names[4096];
  ssize_t size;

  if (pread (fd, &section, sizeof section, header->e_shoff + header->e_shstrndx * sizeof section)
      != sizeof section)
    return false;
  size = pread (fd, names, sizeof names, section.sh_offset);
  return size > 0 && memmem (names, size, GO_SECTION, sizeof GO_SECTION) != NULL;
}

WickProgramFile
wick_program_file_examine (const char *path)
{
  WickProgramFile file = { WICK_PROGRAM_OTHER, false, false };
  struct stat status;
  Elf64_Ehdr header;
  int fd;

  if (stat (path, &status) < 0 || !S_ISREG (status.st_mode))
    return file;
  file.is_privileged = (status.st_mode & S_ISUID && status.st_uid != getuid ())
                       || (status.st_mode & S_ISGID && status.st_gid != getgid ())
                       || (getuid () != 0 && getxattr (path, "security.capability", NULL, 0) > 0);
  if ((fd = open (path, O_RDONLY | O_CLOEXEC)) < 0)
    return file;
  if (pread (fd, &header, sizeof header, 0) == sizeof header
      && memcmp (header.e_ident, ELFMAG, SELFMAG) == 0)
    {
      file.kind = read_kind (fd, &header);
      file.is_go = file.kind != WICK_PROGRAM_32_BIT && has_go_section (fd, &header);
    }
  close (fd);
  return file;
}

WickProgramFile
wick_program_file_of_process (pid_t pid)
{
  char path[64];

  snprintf (path, sizeof path, "/proc/%d/exe", pid);
  return wick_program_file_examine (path);
}
