/* Tells from a program's file how it can be recorded. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef enum
{
  WICK_PROGRAM_OTHER, /* a script, or a file that cannot be read */
  WICK_PROGRAM_DYNAMIC,
  WICK_PROGRAM_STATIC, /* no dynamic loader runs in it, so nothing can be preloaded */
  WICK_PROGRAM_32_BIT,
} WickProgramKind;

typedef struct
{
  WickProgramKind kind;
  bool is_go;
  bool is_privileged; /* running it gives the caller another user, group or capabilities */
} WickProgramFile;

WickProgramFile wick_program_file_examine (const char *path);
/* The same for the program that a process or thread runs. `pid` is its number in /proc. */
WickProgramFile wick_program_file_of_process (pid_t pid);
