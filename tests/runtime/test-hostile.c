/* The collector as a privilege boundary. This process is the hostile client of a collector that it
 * has started, while a real program records into the same file. */
#include "format/file.h"
#include "runtime/hostile-fixture.h"
#include "support/measured.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <grp.h>
#include <link.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define NOBODY 65534

static GPid
start_honest_program (const Fixture *fixture)
{
  g_autofree char *workload = find_built ("tests/runtime/workloads/workload");
  g_autofree char *runtime = find_built ("runtime/libwick.so.0");
  g_autofree char *preload = g_strconcat ("LD_PRELOAD=", runtime, NULL);
  g_autofree char *address =
      g_strconcat (WICK_VARIABLE_COLLECTOR "=", (const char *) &fixture->address, NULL);
  GPid pid;

  g_assert_true (g_spawn_async (
      NULL, (char *[]){ workload, "equal_threads", NULL }, (char *[]){ preload, address, NULL },
      G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, &pid, NULL));
  return pid;
}

/* The CPU time of that process in stacks that have a frame of that name. */
static double
sum_ms (const WickProfile *profile, pid_t pid, const char *name)
{
  guint64 sum_ns = 0;

  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);
      guint32 stack = sample.stack;

      while (stack != WICK_NONE
             && !g_str_equal (profile->functions[profile->stack_function[stack]].name, name))
        stack = profile->stack_parent[stack];
      if (stack != WICK_NONE && !sample.off_cpu
          && profile->processes[profile->threads[sample.thread].process].pid == (guint32) pid)
        sum_ns += sample.amount.weight;
    }
  return sum_ns / 1e6;
}

static void
test_random_buffers (Fixture *fixture, gconstpointer data)
{
  Client *client = &fixture->client;
  GPid honest = start_honest_program (fixture);
  g_autoptr (WickProfile) profile = NULL;
  int status;

  for (guint32 seed = 1; seed <= 400; seed++)
    {
      g_rand_set_seed (client->random, seed);
      g_assert_true (client_connect (client, &fixture->address, getpid ()));
      for (int round = 0; round < 6; round++)
        {
          for (int i = 0; i < 12; i++)
            client_queue_sample (client,
                                 g_array_index (client->code, uintptr_t, i % 5) + round * i);
          client_queue_events (client);
          client_scribble (client, round * round * (seed % 20));
          client_request (client, round < 4 ? round % 2 : g_rand_int_range (client->random, 0, 6));
        }
      client_disconnect (client);
    }
  g_assert_cmpint (waitpid (honest, &status, 0), ==, honest);
  g_assert_cmpint (status, ==, 0);

  profile = finish (fixture);
  assert_near (sum_ms (profile, honest, "hot"), 2000, 100);
  /* The well-formed part got through, so the scribbles reached the code behind the first checks. */
  g_assert_cmpfloat (sum_ms (profile, getpid (), "g_strsplit"), >, 100);
  g_assert_cmpuint (profile->n_markers, >, 1000);
  g_assert_cmpuint (wick_profile_find_marker_name (profile, "loop turn"), !=, WICK_NONE);
}

/* Maps a copy of a library whose unwind tables are overwritten in places. Returns its code. */
static char *
map_damaged_library (Fixture *fixture, GBytes *original, int *fd, Elf64_Phdr *code)
{
  g_autofree char *path = g_build_filename (fixture->folder, "library-XXXXXX", NULL);
  size_t size = g_bytes_get_size (original);
  g_autofree char *copy = g_memdup2 (g_bytes_get_data (original, NULL), size);
  const Elf64_Ehdr *header = (const Elf64_Ehdr *) copy;
  const Elf64_Phdr *segments = (const Elf64_Phdr *) (copy + header->e_phoff);
  GRand *random = fixture->client.random;

  for (int i = 0; i < header->e_phnum; i++)
    if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_X)
      *code = segments[i];
    else if (segments[i].p_type == PT_GNU_EH_FRAME)
      for (int n = g_rand_int_range (random, 1, 60); n > 0; n--)
        copy[segments[i].p_offset + g_rand_int_range (random, 12, 600)] =
            (char) g_rand_int (random);
  *fd = g_mkstemp (path);
  g_assert_cmpint (wick_write_all (*fd, copy, size), ==, 0);
  return mmap (NULL, code->p_filesz, PROT_READ | PROT_EXEC, MAP_PRIVATE, *fd,
               (off_t) code->p_offset);
}

static void
test_damaged_tables (Fixture *fixture, gconstpointer data)
{
  g_autofree char *path = find_built ("tests/runtime/workloads/plugin-cxx.so");
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);
  g_autoptr (GBytes) original = g_mapped_file_get_bytes (file);
  g_autoptr (WickProfile) profile = NULL;
  Client *client = &fixture->client;

  g_assert_true (client_connect (client, &fixture->address, getpid ()));
  for (guint32 seed = 1; seed <= 200; seed++)
    {
      Elf64_Phdr segment = { 0 };
      char *code;
      int fd;

      g_rand_set_seed (client->random, seed);
      code = map_damaged_library (fixture, original, &fd, &segment);
      g_assert_true (code != MAP_FAILED);
      for (int round = 0; round < 2; round++)
        {
          for (int i = 0; i < 40; i++)
            client_queue_sample (
                client,
                (uintptr_t) code + g_rand_int_range (client->random, 0, (int) segment.p_filesz));
          client_request (client, WICK_REQUEST_SYNC);
          /* A reader that had mapped it would get SIGBUS now. */
          g_assert_no_errno (ftruncate (fd, 0));
        }
      munmap (code, segment.p_filesz);
      close (fd);
      client_request (client, WICK_REQUEST_SYNC);
    }
  client_disconnect (client);
  profile = finish (fixture);
  g_assert_cmpuint (profile->n_modules, >, 200);
}

static void
damage (GRand *random, char *bytes, size_t size, int n_places)
{
  static const uint8_t extremes[] = { 0, 1, 0x7f, 0x80, 0xff };

  for (; size > 0 && n_places > 0; n_places--)
    bytes[g_rand_int_range (random, 0, (int) size)] =
        (char) (g_rand_boolean (random) ? g_rand_int (random) : extremes[g_rand_int (random) % 5]);
}

/* Returns a memfd with the library, whose section headers and sections are overwritten in places.
 */
static int
copy_with_damaged_sections (GRand *random, GMappedFile *original, Elf64_Phdr *code)
{
  size_t size = g_mapped_file_get_length (original);
  const char *bytes = g_mapped_file_get_contents (original);
  const Elf64_Ehdr *header = (const Elf64_Ehdr *) bytes;
  const Elf64_Phdr *segments = (const Elf64_Phdr *) (bytes + header->e_phoff);
  const Elf64_Shdr *sections = (const Elf64_Shdr *) (bytes + header->e_shoff);
  g_autofree char *copy = g_memdup2 (bytes, size);
  int fd = memfd_create ("library", MFD_CLOEXEC);

  for (int i = 0; i < header->e_phnum; i++)
    if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_X)
      *code = segments[i];
  for (int i = 0; i < header->e_shnum; i++)
    {
      Elf64_Shdr *section = (Elf64_Shdr *) (copy + header->e_shoff) + i;

      if (section->sh_type != SHT_NOBITS && g_rand_boolean (random))
        damage (random, copy + sections[i].sh_offset, sections[i].sh_size, 4);
      if (g_rand_int_range (random, 0, 20) == 0)
        section->sh_flags |= SHF_COMPRESSED;
      damage (random, (char *) section, sizeof *section, g_rand_boolean (random));
    }
  g_assert_cmpint (wick_write_all (fd, copy, size), ==, 0);
  return fd;
}

/* The library has its rules in .debug_frame, and the collector has to name its functions. */
static void
test_damaged_sections (Fixture *fixture, gconstpointer data)
{
  g_autofree char *path = find_built ("tests/runtime/workloads/plugin-names.so");
  g_autoptr (GMappedFile) original = g_mapped_file_new (path, FALSE, NULL);
  size_t size = g_mapped_file_get_length (original);
  g_autoptr (WickProfile) profile = NULL;
  Client *client = &fixture->client;

  for (guint32 seed = 1; seed <= 600; seed++)
    {
      Elf64_Phdr code = { 0 };
      char *start;
      int fd;

      g_rand_set_seed (client->random, seed);
      g_assert_true (client_connect (client, &fixture->address, getpid ()));
      fd = copy_with_damaged_sections (client->random, original, &code);
      start = mmap (NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
      g_assert_no_errno (mprotect (start + (code.p_offset & -getpagesize ()), code.p_filesz,
                                   PROT_READ | PROT_EXEC));
      /* Without the descriptor, an ordinary user's collector reads the library from memory. */
      if (seed % 3 == 0)
        close (fd);
      for (int i = 0; i < 20; i++)
        client_queue_sample (client,
                             (uintptr_t) start + code.p_offset
                                 + g_rand_int_range (client->random, 0, (int) code.p_filesz));
      client_request (client, WICK_REQUEST_END);
      client_disconnect (client);
      munmap (start, size);
      if (seed % 3 != 0)
        close (fd);
    }
  profile = finish (fixture);
  g_assert_cmpfloat (sum_ms (profile, getpid (), "inner"), >, 0);
}

#define GENERATED_BYTES 4096
#define N_GENERATED 16

/* A CIE, and the FDE of one function with random instructions. */
static void
make_frame_table (GRand *random, char table[256], uint64_t start)
{
  const uint8_t cie[24] = {
    20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0, 0x0c, WICK_REGISTER_SP, 8, 0x90, 1
  };
  const uint64_t fde[3] = { 100 | (sizeof cie + 4) << 32, start, GENERATED_BYTES / N_GENERATED };

  memset (table, 0, 256);
  memcpy (mempcpy (table, cie, sizeof cie), fde, sizeof fde);
  for (int i = g_rand_int_range (random, 0, 70); i > 0; i--)
    table[sizeof cie + sizeof fde + i] = (char) g_rand_int_range (random, 0, 0x18);
  damage (random, table, 132, g_rand_int_range (random, 0, 3));
}

static void
test_damaged_registered_tables (Fixture *fixture, gconstpointer data)
{
  char *code =
      mmap (NULL, GENERATED_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Client *client = &fixture->client;
  static char tables[N_GENERATED][256];
  static uint64_t slots[N_GENERATED];
  guint n_used = 0;

  for (guint32 seed = 1; seed <= 600; seed++)
    {
      g_rand_set_seed (client->random, seed);
      g_assert_true (client_connect (client, &fixture->address, getpid ()));
      for (uint64_t round = 1; round <= 3; round++)
        {
          for (int i = 0; i < N_GENERATED; i++)
            {
              make_frame_table (client->random, tables[i],
                                (uintptr_t) code + i * GENERATED_BYTES / N_GENERATED);
              slots[i] = (uintptr_t) tables[i] | round << WICK_FRAME_TABLE_ADDRESS_BITS;
            }
          client->frame_tables = (WickFrameTables){ round, N_GENERATED, (uintptr_t) slots };
          damage (client->random, (char *) slots, sizeof slots, 2);
          damage (client->random, (char *) &client->frame_tables, sizeof (WickFrameTables),
                  seed % 4 == 0);
          for (int i = 0; i < 20; i++)
            client_queue_sample (client,
                                 (uintptr_t) code + g_rand_int (client->random) % GENERATED_BYTES);
          client_request (client, WICK_REQUEST_SYNC);
        }
      n_used += client->channel->used_frame_tables.words[0] != 0;
      client_disconnect (client);
    }
  munmap (code, GENERATED_BYTES);
  g_object_unref (finish (fixture));
  /* The collector did get as far as the tables. */
  g_assert_cmpuint (n_used, >, 400);
}

static void
test_needs_token (Fixture *fixture, gconstpointer data)
{
  WickCollectorAddress wrong = fixture->address;
  g_autoptr (WickProfile) profile = NULL;

  wrong.client_token[WICK_TOKEN_BYTES - 1] ^= 1;
  g_assert_false (client_connect (&fixture->client, &wrong, getpid ()));
  profile = finish (fixture);
  g_assert_cmpuint (profile->n_samples, ==, 0);
}

static void
test_memory_is_sealed (Fixture *fixture, gconstpointer data)
{
  Client *client = &fixture->client;

  g_assert_true (client_connect (client, &fixture->address, getpid ()));
  g_assert_cmpint (ftruncate (client->fds[0], 0), <, 0);
  g_assert_cmpint (ftruncate (client->fds[1], 0), <, 0);
  g_assert_cmpint (pwrite (client->fds[1], "x", 1, 0), <, 0);
  g_assert_true (mmap (NULL, 1, PROT_WRITE, MAP_SHARED, client->fds[1], 0) == MAP_FAILED);
  client_request (client, WICK_REQUEST_SYNC);
  client_disconnect (client);
  g_object_unref (finish (fixture));
}

/* One tick would end the busy process whose id the client gives as that of its own thread. */
static void
test_ticks_only_its_own_threads (Fixture *fixture, gconstpointer data)
{
  Client *client = &fixture->client;
  pid_t other;
  int status;

  signal (SIGPROF, SIG_DFL);
  if ((other = fork ()) == 0)
    for (alarm (60);;)
      ;
  g_assert_true (client_connect (client, &fixture->address, other));
  client_get_slot (client)->perf_state = WICK_PERF_WANTED;
  client->channel->wants_ticks = client->channel->wants_perf = TRUE;
  client_request (client, WICK_REQUEST_SYNC);
  g_assert_cmpuint (client_get_slot (client)->perf_state, ==, WICK_PERF_ANSWERED);
  g_usleep (100000);
  kill (other, SIGKILL);
  g_assert_cmpint (waitpid (other, &status, 0), ==, other);
  g_assert_cmpint (WTERMSIG (status), ==, SIGKILL);
  client_disconnect (client);
  g_object_unref (finish (fixture));
}

/* As nobody: maps a file of its own, and then makes that name lead to `secret`. */
static void
swap_mapped_file (Fixture *fixture, const char *secret)
{
  g_autofree char *own = g_build_filename (fixture->folder, "own", NULL);
  char *code;

  g_assert_true (setgroups (0, NULL) == 0 && setgid (NOBODY) == 0 && setuid (NOBODY) == 0);
  g_assert_true (g_file_set_contents (own, "code", -1, NULL));
  code = mmap (NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, open (own, O_RDONLY), 0);
  g_assert_true (code != MAP_FAILED && unlink (own) == 0 && symlink (secret, own) == 0);
  g_assert_true (client_connect (&fixture->client, &fixture->address, getpid ()));
  for (int i = 0; i < 10; i++)
    client_queue_sample (&fixture->client, (uintptr_t) code);
  client_request (&fixture->client, WICK_REQUEST_SYNC);
}

static void
test_reads_no_other_file (Fixture *fixture, gconstpointer data)
{
  g_autofree char *secret = g_build_filename (fixture->folder, "secret", NULL);
  int watch_fd = inotify_init1 (IN_NONBLOCK), status;
  char events[256];
  pid_t child;

  if (getuid () == 0)
    {
      g_assert_true (g_file_set_contents_full (secret, ELFMAG, -1, 0, 0600, NULL));
      g_assert_no_errno (g_chmod (fixture->folder, 0777));
      g_assert_no_errno (inotify_add_watch (watch_fd, secret, IN_ACCESS));
      if ((child = fork ()) == 0)
        {
          swap_mapped_file (fixture, secret);
          _exit (0);
        }
      g_assert_cmpint (waitpid (child, &status, 0), ==, child);
      g_assert_cmpint (status, ==, 0);
      g_assert_cmpint (read (watch_fd, events, sizeof events), <, 0);
    }
  else
    g_test_skip ("only root's collector has more rights than its client");
  close (watch_fd);
  g_object_unref (finish (fixture));
}

static pthread_rwlock_t forged_lock = PTHREAD_RWLOCK_INITIALIZER;
static GMutex futex_lock;

static gpointer
wait_for_lock (gpointer data)
{
  _Atomic pid_t *tid = data;
  gboolean is_first = *tid == 0;

  *tid = gettid ();
  if (is_first)
    {
      pthread_rwlock_wrlock (&forged_lock);
      pthread_rwlock_unlock (&forged_lock);
    }
  else
    {
      g_mutex_lock (&futex_lock);
      g_mutex_unlock (&futex_lock);
    }
  return NULL;
}

/* Threads really wait for locks, while the owner in the lock and all that the channel says about
 * locks are made up. */
static void
test_forged_holders (Fixture *fixture, gconstpointer data)
{
  Client *client = &fixture->client;
  g_autoptr (WickProfile) profile = NULL;
  _Atomic pid_t tids[2] = { 0, -1 };
  GThread *threads[2];
  guint n_locks = 0;

  pthread_rwlock_rdlock (&forged_lock);
  g_mutex_lock (&futex_lock);
  for (int i = 0; i < 2; i++)
    for (threads[i] = g_thread_new ("waiter", wait_for_lock, &tids[i]); tids[i] <= 0;)
      g_usleep (1000);
  for (int session = 0; session < 20; session++)
    {
      g_assert_true (client_connect (client, &fixture->address, tids[session % 2]));
      for (int round = 0; round < 6; round++)
        {
          forged_lock.__data.__cur_writer = round % 2    ? 0
                                            : round == 2 ? tids[0]
                                                         : (pid_t) g_rand_int (client->random);
          client_get_slot (client)->thread_pointer = (uintptr_t) &forged_lock << round % 3 * 9;
          damage (client->random, (char *) &client->channel->locks, sizeof client->channel->locks,
                  200);
          client_queue_sample (client, (uintptr_t) getsid);
          client_queue_holds (client, round % 2 ? (void *) &futex_lock : &forged_lock);
          g_usleep (3000);
          client_request (client, WICK_REQUEST_SYNC);
        }
      client_request (client, WICK_REQUEST_END);
      client_disconnect (client);
    }
  forged_lock.__data.__cur_writer = 0;
  pthread_rwlock_unlock (&forged_lock);
  g_mutex_unlock (&futex_lock);
  for (int i = 0; i < 2; i++)
    g_thread_join (threads[i]);

  profile = finish (fixture);
  for (guint32 i = 0; i < profile->n_waits; i++)
    n_locks +=
        profile->waits[i].is_blocking && g_str_equal (profile->waits[i].object, "futex_lock");
  g_assert_cmpuint (n_locks, >, 0);
}

typedef struct
{
  const char *path;
  const char *is_wall;
  void (*test) (Fixture *fixture, gconstpointer is_wall);
} Case;

static void
run_case (gconstpointer data)
{
  const Case *test = data;
  Fixture fixture = { 0 };

  set_up (&fixture, test->is_wall);
  test->test (&fixture, test->is_wall);
  tear_down (&fixture, test->is_wall);
}

int
main (int argc, char **argv)
{
  static const Case cases[] = {
    { "/hostile/random-buffers/cpu", NULL, test_random_buffers },
    { "/hostile/random-buffers/wall", "wall", test_random_buffers },
    { "/hostile/damaged-tables", NULL, test_damaged_tables },
    { "/hostile/damaged-sections", NULL, test_damaged_sections },
    { "/hostile/damaged-registered-tables", NULL, test_damaged_registered_tables },
    { "/hostile/forged-holders", "wall", test_forged_holders },
    { "/hostile/needs-token", NULL, test_needs_token },
    { "/hostile/memory-is-sealed", NULL, test_memory_is_sealed },
    { "/hostile/ticks-only-its-own-threads", NULL, test_ticks_only_its_own_threads },
    { "/hostile/reads-no-other-file", NULL, test_reads_no_other_file },
  };

  g_test_init (&argc, &argv, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    add_measuring_data_test (cases[i].path, &cases[i], run_case);
  return g_test_run ();
}
