/* Generates code that keeps no frame pointer, and gives its unwind rules to libgcc_s. This program
 * is not linked with that library. */
#include "workload.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/mman.h>

SCENARIO (looks_for_libgcc)
{
  printf ("%d %d\n", dlsym (RTLD_DEFAULT, "__register_frame") != NULL,
          dlsym (RTLD_DEFAULT, "__deregister_frame") != NULL);
  printf ("%d\n", dlopen ("libgcc_s.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL);
  hot (10);
}

#ifdef __x86_64__

#define N_IDLE_FUNCTIONS 3000

/* A function that calls its argument, and its unwind table. */
typedef struct
{
  uint8_t code[32];
  uint8_t cie[24];
  struct __attribute__ ((packed))
  {
    uint32_t length, cie_distance;
    uint64_t start, size;
    uint8_t instructions[16];
  } fde;
  uint64_t terminator;
} Generated;

static void (*register_frame) (void *table), (*deregister_frame) (void *table);

static void
load_libgcc (const char *path, int flags)
{
  void *library = dlopen (path, RTLD_NOW | flags);

  CHECK (library != NULL);
  register_frame = dlsym (library, "__register_frame");
  deregister_frame = dlsym (library, "__deregister_frame");
}

static Generated *
allocate (size_t n_functions)
{
  void *pages = mmap (NULL, n_functions * sizeof (Generated), PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  CHECK (pages != MAP_FAILED);
  return pages;
}

/* `size` is that of the frame: 8 more than a multiple of 16, from 136 to 16,000. */
static void
generate (Generated *function, unsigned size)
{
  /* clang-format off */
  *function = (Generated){
    .code = {
      0x48, 0x81, 0xec, size & 0xff, size >> 8, 0, 0, /* sub $size, %rsp */
      0xff, 0xd7,                                     /* call *%rdi */
      0x48, 0x81, 0xc4, size & 0xff, size >> 8, 0, 0, /* add $size, %rsp */
      0xc3,                                           /* ret */
    },
    .cie = {
      20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0,
      0x0c, 7, 8, /* the CFA is rsp + 8 */
      0x90, 1,    /* the return address is right below it */
    },
    .fde = { sizeof function->fde - 4, sizeof function->cie + 4, (uintptr_t) function->code, 17, {
      0,
      0x47, 0x0e, ((size + 8) & 0x7f) | 0x80, (size + 8) >> 7, /* after the sub */
      0x49, 0x0e, 8,                                           /* after the add */
    } },
  };
  /* clang-format on */
  register_frame (function->cie);
}

NAMED static void
call_generated (Generated *function, void (*callback) (void))
{
  ((void (*) (void (*) (void))) function->code) (callback);
  KEEP_FRAME ();
}

NAMED static void
called_back (void)
{
  hot (HOT_MS / 10.0);
  KEEP_FRAME ();
}

/* libgcc_s gets past the generated code only if the table has reached it. */
static void
print_depth (void)
{
  void *frames[64];

  printf ("%d frames\n", backtrace (frames, 64));
}

/* Each function takes the place of the one before, and has a frame of another size. */
static void
generate_in_turn (void)
{
  Generated *function = allocate (1);

  for (unsigned i = 0; i < 10; i++)
    {
      generate (function, 520 + 160 * i);
      call_generated (function, called_back);
      call_generated (function, print_depth);
      deregister_frame (function->cie);
    }
}

SCENARIO (generated_with_private_libgcc)
{
  load_libgcc ("libgcc_s.so.1", RTLD_LOCAL);
  generate_in_turn ();
}

SCENARIO (generated_with_global_libgcc)
{
  load_libgcc ("libgcc_s.so.1", RTLD_GLOBAL);
  generate_in_turn ();
}

/* The copy is loaded first, but the global library is the one that gets the tables. */
SCENARIO (generated_with_two_libgccs)
{
  load_libgcc ("./libgcc_x.so.1", RTLD_LOCAL);
  load_libgcc ("libgcc_s.so.1", RTLD_GLOBAL);
  generate_in_turn ();
}

SCENARIO (generated_with_two_private_libgccs)
{
  load_libgcc ("./libgcc_x.so.1", RTLD_LOCAL);
  load_libgcc ("libgcc_s.so.1", RTLD_LOCAL);
  generate_in_turn ();
}

static void *
generate_on_thread (void *data)
{
  Generated *functions = allocate (N_IDLE_FUNCTIONS);

  for (int i = 0; i < N_IDLE_FUNCTIONS; i++)
    generate (&functions[i], 136);
  for (int i = 0; i < N_IDLE_FUNCTIONS; i += 2)
    deregister_frame (functions[i].cie);
  return NULL;
}

SCENARIO (generated_among_many)
{
  pthread_t threads[2];

  load_libgcc ("libgcc_s.so.1", RTLD_LOCAL);
  for (int i = 0; i < 2; i++)
    threads[i] = start_thread (generate_on_thread, 0);
  generate_in_turn ();
  for (int i = 0; i < 2; i++)
    join_thread (threads[i]);
}

SCENARIO (generated_before_fork)
{
  Generated *function = allocate (1);
  pid_t child;

  load_libgcc ("libgcc_s.so.1", RTLD_LOCAL);
  CHECK (dlsym (RTLD_DEFAULT, "no_such_function") == NULL);
  generate (function, 520);
  printf ("dlerror is %s\n", dlerror () != NULL ? "kept" : "lost");
  fflush (stdout);
  if ((child = fork ()) == 0)
    {
      for (int i = 0; i < 10; i++)
        call_generated (function, called_back);
      exit (0);
    }
  await_child (child);
}

#endif
