/* The walk over Python's frames, on memory that holds anything. */
#include "collector/python-layouts.h"
#include "signal/python-walk.h"

#include <glib.h>
#include <string.h>

#define BASE 0x10000000ul
#define PAGE 4096
#define N_PAGES 256
#define N_WORDS (N_PAGES * PAGE / sizeof (uint64_t))
#define TID 1

typedef struct
{
  uint64_t words[N_WORDS];
  bool is_hole[N_PAGES];
  guint n_calls;
} Memory;

static bool
is_readable (const Memory *memory, uint64_t address)
{
  return address - BASE < sizeof memory->words && !memory->is_hole[(address - BASE) / PAGE];
}

static size_t
gather (void *data, const struct iovec *pieces, size_t n_pieces, const struct iovec *into)
{
  Memory *memory = data;
  size_t size = 0;

  memory->n_calls++;
  g_assert_cmpuint (n_pieces, <=, WICK_MAX_GATHERED_PIECES);
  for (size_t i = 0; i < n_pieces; i++)
    for (uint64_t at = (uintptr_t) pieces[i].iov_base, end = at + pieces[i].iov_len; at < end;)
      {
        size_t part = MIN (end - at, PAGE - at % PAGE);

        if (!is_readable (memory, at))
          return size;
        g_assert_cmpuint (size + part, <=, into->iov_len);
        memcpy ((char *) into->iov_base + size, (char *) memory->words + (at - BASE), part);
        size += part;
        at += part;
      }
  return size;
}

static uint64_t
choose_address (void)
{
  return BASE + g_test_rand_int_range (0, N_WORDS) * sizeof (uint64_t);
}

/* Most words are pointers, so that a walk gets far. BASE serves as the address of every type. */
static Memory *
make_memory (void)
{
  Memory *memory = g_new0 (Memory, 1);

  for (size_t i = 0; i < N_WORDS; i++)
    {
      int kind = g_test_rand_int_range (0, 20);

      memory->words[i] = kind < 10   ? choose_address ()
                         : kind < 14 ? BASE
                         : kind < 16 ? TID
                         : kind < 19 ? (uint64_t) g_test_rand_int_range (0, 256)
                                     : (uint64_t) g_test_rand_int () * g_test_rand_int ();
    }
  for (int i = 0; i < N_PAGES / 32; i++)
    memory->is_hole[g_test_rand_int_range (0, N_PAGES)] = true;
  return memory;
}

static void
test_cache_reads_what_is_there (void)
{
  g_autofree Memory *memory = make_memory ();
  static WickMemoryCache cache;
  static WickCacheHints hints;

  for (int i = 0; i < 40000; i++)
    {
      uint64_t address = choose_address () + g_test_rand_int_range (-PAGE, PAGE);
      size_t size = g_test_rand_int_range (1, i % 50 == 0 ? PAGE : 300);
      bool is_there = is_readable (memory, address) && is_readable (memory, address + size - 1);
      uint8_t bytes[PAGE];

      if (i % 10000 == 0)
        wick_memory_cache_begin (&cache, gather, memory, &hints);
      if (i % 1000 < 500)
        {
          wick_memory_cache_want (&cache, address, size);
          continue;
        }
      g_assert_cmpint (wick_memory_cache_read (&cache, address, bytes, size), ==, is_there);
      if (is_there)
        g_assert_cmpmem (bytes, size, (char *) memory->words + (address - BASE), size);
    }
}

static void
test_second_walk_takes_one_call (void)
{
  g_autofree Memory *memory = g_new0 (Memory, 1);
  static WickMemoryCache cache;
  static WickCacheHints hints;

  for (uint64_t i = 0; i < 100; i++)
    memory->words[i * 500] = BASE + (i + 1) * 500 * sizeof (uint64_t);
  for (int round = 0; round < 2; round++)
    {
      memory->n_calls = 0;
      wick_memory_cache_begin (&cache, gather, memory, &hints);
      for (uint64_t at = BASE; at != 0;)
        at = wick_memory_cache_get_word (&cache, at);
      g_assert_cmpuint (memory->n_calls, ==, round == 0 ? 101 : 1);
    }
}

static void
assert_text_is_within (const WickPythonHeader *header, WickPythonText text)
{
  g_assert_cmpuint (text.offset + text.n_bytes, <=, header->n_text_bytes);
}

static void
test_any_memory (void)
{
  g_autofree Memory *memory = make_memory ();
  static WickPythonWalk walk;
  static WickPythonThread thread = { .tid = TID };
  const WickPythonHeader *header = &walk.stack.header;
  guint n_threads_found = 0;

  for (int i = 0; i < 7000; i++)
    {
      WickPythonInterpreter interpreter = {
        .runtime = choose_address (),
        .code_type = BASE,
        .string_type = BASE,
        .layout = wick_python_versions[i % wick_n_python_versions].layout,
      };
      bool has_frames = wick_python_walk (&walk, &interpreter, &thread, gather, memory);

      n_threads_found += thread.state != 0;
      g_assert_cmpuint (header->n_frames, <=, WICK_MAX_PYTHON_FRAMES);
      g_assert_cmpuint (header->n_functions, <=, WICK_MAX_PYTHON_FUNCTIONS);
      g_assert_cmpuint (header->n_text_bytes, <=, WICK_MAX_PYTHON_TEXT_BYTES);
      for (uint32_t f = 0; has_frames && f < header->n_frames; f++)
        {
          g_assert_cmpuint (walk.frames[f].function, <, header->n_functions);
          assert_text_is_within (header, walk.functions[walk.frames[f].function].name);
          assert_text_is_within (header, walk.functions[walk.frames[f].function].file);
        }
    }
  g_assert_cmpuint (n_threads_found, >, 50);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/python-walk/cache-reads-what-is-there", test_cache_reads_what_is_there);
  g_test_add_func ("/python-walk/second-walk-takes-one-call", test_second_walk_takes_one_call);
  g_test_add_func ("/python-walk/any-memory", test_any_memory);
  return g_test_run ();
}
