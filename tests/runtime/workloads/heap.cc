// Usage: heap SCENARIO
//
// Allocates known amounts, each in a function of its own. It is linked with glibc's allocator, with
// jemalloc and with tcmalloc.
#include <wick.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMED extern "C" __attribute__ ((noinline))

// plugin-early.c has allocated this before the runtime started.
extern "C" void *early_block;

// Keeps the compiler from removing an allocation, or from ending its caller with a jump to it.
static inline void *
use (void *block)
{
  asm volatile("" : "+r"(block) : : "memory");
  return block;
}

static void *blocks[1 << 16];

NAMED void
churn ()
{
  for (int i = 0; i < 20000000; i++)
    free (use (malloc (100)));
}

NAMED void
spike ()
{
  for (int i = 0; i < 6000; i++)
    blocks[i] = use (malloc (50000));
  usleep (20000);
  for (int i = 0; i < 6000; i++)
    free (blocks[i]);
}

NAMED void
leak ()
{
  for (int i = 0; i < 200000; i++)
    use (malloc (500));
}

NAMED void
grow ()
{
  void *buffer = nullptr;

  for (size_t i = 1; i <= 200; i++)
    buffer = use (realloc (buffer, i * 50000));
  free (buffer);
}

static void
known ()
{
  churn ();
  spike ();
  grow ();
  leak ();
}

// Each of these allocates `n_blocks` blocks of 1024 bytes, and frees three in four of them.
static int n_blocks;
constexpr size_t SIZE = 1024;
constexpr std::align_val_t ALIGN{ 256 };

#define FORM(name, allocate, release)                                                              \
  NAMED void by_##name ()                                                                          \
  {                                                                                                \
    for (int i = 0; i < n_blocks; i++)                                                             \
      {                                                                                            \
        void *block = nullptr;                                                                     \
                                                                                                   \
        block = use (allocate);                                                                    \
        if (i % 4 != 0)                                                                            \
          release;                                                                                 \
      }                                                                                            \
  }

#define FOR_EACH_FORM(X)                                                                           \
  X (malloc, malloc (SIZE), free (block))                                                          \
  X (calloc, calloc (SIZE / 8, 8), free (block))                                                   \
  X (realloc, realloc (use (block), SIZE), free (realloc (block, 0)))                              \
  X (reallocarray, reallocarray (use (block), SIZE / 8, 8), free (block))                          \
  X (posix_memalign, posix_memalign (&block, 256, SIZE) == 0 ? block : nullptr, free (block))      \
  X (aligned_alloc, aligned_alloc (256, SIZE), free (block))                                       \
  X (memalign, memalign (256, SIZE), free (block))                                                 \
  X (valloc, valloc (SIZE), free (block))                                                          \
  X (new, operator new (SIZE), operator delete (block))                                            \
  X (new_array, operator new[] (SIZE), operator delete[] (block))                                  \
  X (sized, operator new (SIZE), operator delete (block, SIZE))                                    \
  X (sized_array, operator new[] (SIZE), operator delete[] (block, SIZE))                          \
  X (nothrow, operator new (SIZE, std::nothrow), operator delete (block, std::nothrow))            \
  X (nothrow_array, operator new[] (SIZE, std::nothrow), operator delete[] (block, std::nothrow))  \
  X (aligned, operator new (SIZE, ALIGN), operator delete (block, ALIGN))                          \
  X (aligned_array, operator new[] (SIZE, ALIGN), operator delete[] (block, ALIGN))                \
  X (aligned_sized, operator new (SIZE, ALIGN), operator delete (block, SIZE, ALIGN))              \
  X (aligned_sized_array, operator new[] (SIZE, ALIGN), operator delete[] (block, SIZE, ALIGN))    \
  X (aligned_nothrow, operator new (SIZE, ALIGN, std::nothrow),                                    \
                      operator delete (block, ALIGN, std::nothrow))                                \
  X (aligned_nothrow_array, operator new[] (SIZE, ALIGN, std::nothrow),                            \
                            operator delete[] (block, ALIGN, std::nothrow))

FOR_EACH_FORM (FORM)

static void
family ()
{
#define CALL(name, allocate, release)                                                              \
  by_##name ();                                                                                    \
  puts ("by_" #name);
  FOR_EACH_FORM (CALL)
}

NAMED void
fill (int first, int end)
{
  for (int i = first; i < end; i++)
    blocks[i] = use (malloc (1000));
}

static void
release (int first, int end)
{
  for (int i = first; i < end; i++)
    free (blocks[i]);
}

static pthread_key_t key;

// It frees in the last round of destructors, when the runtime has already left the thread.
static void
free_at_thread_exit (void *round)
{
  if ((uintptr_t) round < PTHREAD_DESTRUCTOR_ITERATIONS)
    pthread_setspecific (key, (char *) round + 1);
  else
    {
      release (100, 200);
      use (malloc (7777));
    }
}

NAMED void *
consume (void *)
{
  release (0, 100);
  pthread_setspecific (key, (void *) 1);
  return nullptr;
}

NAMED void
in_child ()
{
  release (200, 300);
  fill (0, 50);
  release (0, 20);
}

// The parent keeps 100 of its 300 blocks, and the child 30 of its own 50.
static void
hand_over ()
{
  pthread_t thread;

  {
    WICK_LABEL ("loading");
    fill (0, 300);
  }
  pthread_key_create (&key, free_at_thread_exit);
  pthread_create (&thread, nullptr, consume, nullptr);
  pthread_join (thread, nullptr);
  if (fork () == 0)
    {
      in_child ();
      _exit (0);
    }
  wait (nullptr);
  free (early_block);
}

NAMED void *
early (void *)
{
  WICK_LABEL ("loading");
  pthread_setname_np (pthread_self (), "loader");
  fill (0, 400);
  release (300, 400);
  return nullptr;
}

NAMED void
late ()
{
  fill (300, 350);
  release (0, 100);
}

// Keeps 300 blocks from its start, and does nothing for `n_blocks` milliseconds. Then it adds 50
// blocks, and frees 100 of the first.
static void
ages ()
{
  pthread_t thread;

  pthread_create (&thread, nullptr, early, nullptr);
  pthread_join (thread, nullptr);
  usleep (n_blocks * 1000);
  late ();
  for (int i = 0; i < 30000; i++)
    free (use (malloc (1)));
}

static void
tell (const char *what, const void *block)
{
  printf ("%s: %s, errno %d\n", what, block != nullptr ? "block" : "null", errno);
  errno = EDOM;
}

NAMED void
survivor ()
{
  blocks[0] = use (malloc (5000));
}

NAMED void
after_failures ()
{
  use (malloc (6000));
}

static void
fail ()
{
  static int n_handler_calls;
  volatile size_t huge = size_t (1) << 40, half = SIZE_MAX / 2;
  struct rlimit limit = { size_t (1) << 34, size_t (1) << 34 };
  void *block = &limit;

  setrlimit (RLIMIT_AS, &limit);
  puts ("failing");
  survivor ();
  errno = EDOM;
  tell ("small", use (malloc (10)));
  free (use (malloc (10)));
  tell ("free", nullptr);
  tell ("malloc", use (malloc (huge)));
  tell ("largest", use (malloc (2 * half + 1)));
  tell ("calloc", use (calloc (half, 4)));
  tell ("realloc", use (realloc (use (blocks[0]), huge)));
  tell ("reallocarray", use (reallocarray (use (blocks[0]), half, 4)));
  printf ("posix_memalign: %d\n", posix_memalign (&block, 3, 100));
  printf ("unchanged: %d\n", block == &limit);
  tell ("nothrow", use (operator new (huge, std::nothrow)));
  std::set_new_handler ([] {
    if (++n_handler_calls == 3)
      std::set_new_handler (nullptr);
  });
  try
    {
      use (operator new[] (huge));
    }
  catch (const std::bad_alloc &)
    {
      printf ("bad_alloc after %d calls of the handler\n", n_handler_calls);
    }
  after_failures ();
}

static void
killed ()
{
  spike ();
  leak ();
  raise (SIGKILL);
}

static void
maps ()
{
  leak ();
  (void) mmap (nullptr, 200 << 20, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  for (int i = 0; i < 15; i++)
    usleep (20000);
}

// Replaces blocks of 16 to 271 bytes at random in a set of its own, and writes to each.
NAMED void *
replace_blocks (void *seed)
{
  static thread_local char *own[4096];
  uint64_t random = (uintptr_t) seed;

  for (int i = 0; i < n_blocks; i++)
    {
      random = random * 6364136223846793005 + 1442695040888963407;
      size_t size = 16 + (random >> 40) % 256;
      char **place = &own[random >> 52];

      free (*place);
      *place = (char *) use (memset (use (malloc (size)), i, size));
    }
  return nullptr;
}

static void
threads ()
{
  pthread_t ids[4];

  for (uintptr_t i = 0; i < 4; i++)
    pthread_create (&ids[i], nullptr, replace_blocks, (void *) i);
  for (pthread_t id : ids)
    pthread_join (id, nullptr);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*run) ();
  } scenarios[] = { { "known", known }, { "family", family },   { "hand_over", hand_over },
                    { "fail", fail },   { "killed", killed },   { "maps", maps },
                    { "churn", churn }, { "threads", threads }, { "ages", ages } };

  n_blocks = argc > 2 ? atoi (argv[2]) : 0;
  use (early_block);
  for (const auto &scenario : scenarios)
    if (argc > 1 && strcmp (argv[1], scenario.name) == 0)
      {
        scenario.run ();
        return 0;
      }
  return 2;
}
