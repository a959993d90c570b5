/* A JIT compiler that announces its code in a jitdump or a perf map. It writes both formats from
 * their specifications, without Wick's headers. */
#include "workload.h"

#include <sys/mman.h>
#include <sys/stat.h>

#define STEP_MS 60

/* Counts its argument down to 0, in a frame. */
#ifdef __x86_64__
static const uint8_t countdown[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
                                     0xcf, 0x75, 0xfb, 0x5d, 0xc3 };
enum
{
  LOOP_START = 4,
  LOOP_END = 9
};
#else
static const uint32_t countdown[] = { 0xa9bf7bfd, 0x910003fd, 0xf1000400,
                                      0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
enum
{
  LOOP_START = 8,
  LOOP_END = 16
};
#endif

static FILE *dump;

static char *
make_code (void)
{
  char *page =
      mmap (NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  CHECK (page != MAP_FAILED);
  memcpy (page, countdown, sizeof countdown);
  __builtin___clear_cache (page, page + sizeof countdown);
  return page;
}

NAMED static void
call_code (const char *label, char *code, double ms)
{
  uint64_t start_ns = cpu_ns ();

  while (cpu_ns () < start_ns + ms * 1e6)
    ((void (*) (long)) code) (2000000);
  printf ("%s %f\n", label, (cpu_ns () - start_ns) / 1e6);
}

#define PUT(type, ...) fwrite ((type[]){ __VA_ARGS__ }, sizeof (type[]){ __VA_ARGS__ }, 1, dump)

/* The file is buffered until exit, as V8's is. */
static void
open_dump (uint64_t flags)
{
  char path[64];

  snprintf (path, sizeof path, "/tmp/jit-%d.dump", getpid ());
  CHECK ((dump = fopen (path, "w+")) != NULL);
  CHECK (mmap (NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno (dump), 0) != MAP_FAILED);
  unlink (path);
  PUT (uint32_t, 0x4A695444, 1, 40, 0, 0, getpid ());
  PUT (uint64_t, wall_ns (), flags);
}

static void
begin_record (uint32_t kind, uint32_t size)
{
  PUT (uint32_t, kind, 16 + size);
  PUT (uint64_t, wall_ns ());
}

/* The loop is at `line`, and what comes before and after it at the lines around that. */
static void
announce (const char *name, char *code, uint32_t line, uint64_t line_shift)
{
  const uint64_t offsets[] = { 0, LOOP_START, LOOP_END };
  const char *const files[] = { "count.jl", "\xff", "count.jl" };

  begin_record (2, 16 + 3 * 16 + 2 * sizeof "count.jl" + sizeof "\xff");
  PUT (uint64_t, (uintptr_t) code, 3);
  for (int i = 0; i < 3; i++)
    {
      PUT (uint64_t, (uintptr_t) code + offsets[i] + line_shift);
      PUT (uint32_t, line - 1 + i, 0);
      fwrite (files[i], strlen (files[i]) + 1, 1, dump);
    }
  begin_record (0, 40 + strlen (name) + 1 + sizeof countdown);
  PUT (uint32_t, getpid (), getpid ());
  PUT (uint64_t, (uintptr_t) code, (uintptr_t) code, sizeof countdown, line);
  fwrite (name, strlen (name) + 1, 1, dump);
  fwrite (countdown, sizeof countdown, 1, dump);
}

static void
replace_and_move (uint64_t flags, uint64_t line_shift, void (*after_first) (void))
{
  char *here = make_code (), *there = make_code ();

  open_dump (flags);
  announce ("never_runs", make_code (), 5, line_shift);
  announce ("first", here, 10, line_shift);
  if (after_first != NULL)
    after_first ();
  call_code ("first", here, STEP_MS);
  announce ("_Z6secondl", here, 20, line_shift);
  call_code ("second", here, STEP_MS);
  begin_record (1, 48);
  PUT (uint32_t, getpid (), getpid ());
  PUT (uint64_t, (uintptr_t) there, (uintptr_t) here, (uintptr_t) there, sizeof countdown, 20);
  call_code ("moved", there, STEP_MS);
  /* As Java does, this announces the code after it has begun to run. */
  call_code ("early", here, STEP_MS / 2.0);
  announce ("third", here, 30, line_shift);
  call_code ("third", here, STEP_MS);
}

SCENARIO (jitdump) { replace_and_move (0, 0, NULL); }

SCENARIO (jitdump_when_attached) { replace_and_move (0, 0, await_start); }

SCENARIO (jitdump_of_llvm) { replace_and_move (0, 0x40, NULL); }

SCENARIO (jitdump_in_cycles) { replace_and_move (1, 0, NULL); }

static FILE *
open_map (void)
{
  char path[64];
  FILE *map;

  snprintf (path, sizeof path, "/tmp/perf-%d.map", getpid ());
  CHECK ((map = fopen (path, "w")) != NULL);
  printf ("pid %d\n", getpid ());
  return map;
}

/* The map is written only as the process exits. */
SCENARIO (perf_map_at_exit)
{
  char *code = make_code ();

  call_code ("late", code, STEP_MS);
  fprintf (open_map (), "0x%lx 0x%zx late\n", (uintptr_t) code, sizeof countdown);
}

SCENARIO (perf_map_of_v8)
{
  FILE *map = open_map ();
  char *code = make_code ();

  setvbuf (map, NULL, _IOLBF, 0);
  fprintf (map, "%lx %zx JS:*first /a.js:1:1\n", (uintptr_t) code, sizeof countdown);
  call_code ("first", code, 6 * STEP_MS);
  fprintf (map, "%lx %zx JS:*second /a.js:2:1\n", (uintptr_t) code, sizeof countdown);
  call_code ("second", code, 6 * STEP_MS);
}

/* It announces its code in a jitdump and a map, and then takes away its own right to read them. */
SCENARIO (unreadable_announcements)
{
  char *code = make_code ();
  FILE *map = open_map ();

  open_dump (0);
  announce ("secret", code, 10, 0);
  fprintf (map, "%lx %zx secret\n", (uintptr_t) code, sizeof countdown);
  CHECK (fflush (NULL) == 0 && fchmod (fileno (map), 0) == 0 && fchmod (fileno (dump), 0) == 0);
  call_code ("unnamed", code, STEP_MS);
}

SCENARIO (map_is_a_link)
{
  char *code = make_code (), path[64], other_path[64];
  FILE *map = open_map ();

  fprintf (map, "%lx %zx secret\n", (uintptr_t) code, sizeof countdown);
  snprintf (path, sizeof path, "/tmp/perf-%d.map", getpid ());
  snprintf (other_path, sizeof other_path, "/tmp/perf-%d.other", getpid ());
  CHECK (fclose (map) == 0 && rename (path, other_path) == 0 && symlink (other_path, path) == 0);
  call_code ("unnamed", code, STEP_MS);
}

SCENARIO (unannounced_code) { call_code ("unannounced", make_code (), 2 * STEP_MS); }

#ifdef __x86_64__

/* Calls its fourth argument, and keeps no frame pointer. */
static const uint8_t trampoline[] = { 0x48, 0x83, 0xec, 0x08, 0xff, 0xd1,
                                      0x48, 0x83, 0xc4, 0x08, 0xc3 };

typedef void Trampoline (char *next, long, long, void (*function) (char *next));

NAMED static void
evaluate (char *next)
{
  if (next != NULL)
    ((Trampoline *) next) (NULL, 0, 0, evaluate);
  else
    hot (100);
  KEEP_FRAME ();
}

SCENARIO (trampolines)
{
  char *outer = make_code (), *inner = outer + sizeof trampoline;

  memcpy (outer, trampoline, sizeof trampoline);
  memcpy (inner, trampoline, sizeof trampoline);
  fprintf (open_map (), "%lx b py::outer:/a.py\n%lx b py::inner:/a.py\n", (uintptr_t) outer,
           (uintptr_t) inner);
  ((Trampoline *) outer) (inner, 0, 0, evaluate);
  KEEP_FRAME ();
}

#endif
