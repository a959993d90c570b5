#include "runtime/hostile-fixture.h"

#include "format/file.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/wait.h>

char *
find_built (const char *path)
{
  return g_build_filename (g_getenv ("WICK_TEST_BUILD_ROOT"), path, NULL);
}

void
set_up (Fixture *fixture, gconstpointer is_wall)
{
  static WickCollectorOptions options = { WICK_PROTOCOL_VERSION, 1000,
                                          .perf_policy = WICK_PERF_UNLESS_FILTERED,
                                          .slow_turn_ns = WICK_SLOW_TURN_NS };
  const uintptr_t code[] = { (uintptr_t) getsid, (uintptr_t) g_strsplit, (uintptr_t) set_up,
                             (uintptr_t) client_scribble, (uintptr_t) g_regex_new };
  g_autofree char *program = find_built ("runtime/wick-collector");
  WickCollectorStarted started;
  int fd, ends[2];

  fixture->folder = g_dir_make_tmp ("wick-test-XXXXXX", NULL);
  fixture->path = g_build_filename (fixture->folder, "profile", NULL);
  fd = open (fixture->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  g_assert_cmpint (wick_file_begin (fd, 1000, 7), ==, 0);
  g_assert_no_errno (socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
  g_assert_true (g_spawn_async_with_pipes_and_fds (
      NULL, (const char *[]){ program, NULL }, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, -1, -1,
      -1, (int[]){ ends[1], fd }, (int[]){ WICK_CONTROL_FD, WICK_OUTPUT_FD }, 2,
      &fixture->collector, NULL, NULL, NULL, NULL));
  close (fd);
  close (ends[1]);
  fixture->control_fd = ends[0];
  options.is_wall = is_wall != NULL;
  g_assert_no_errno (send (ends[0], &options, sizeof options, 0));
  g_assert_cmpint (recv (ends[0], &started, sizeof started, 0), ==, sizeof started);
  g_assert_cmpint (started.error, ==, 0);
  fixture->address = started.address;

  fixture->client.random = g_rand_new_with_seed (1);
  fixture->client.code = g_array_new (FALSE, FALSE, sizeof (uintptr_t));
  g_array_append_vals (fixture->client.code, code, G_N_ELEMENTS (code));
  /* A channel can ask for a perf clock on this process. */
  signal (SIGPROF, SIG_IGN);
}

WickProfile *
finish (Fixture *fixture)
{
  g_autoptr (GError) error = NULL;
  WickProfile *profile;
  int status;

  g_assert_no_errno (send (fixture->control_fd, &(WickOrder){ .kind = WICK_ORDER_QUIT },
                           sizeof (WickOrder), MSG_NOSIGNAL));
  g_assert_cmpint (waitpid (fixture->collector, &status, 0), ==, fixture->collector);
  g_assert_cmpint (status, ==, 0);
  profile = wick_load ((const char *[]){ fixture->path, NULL }, NULL, NULL, &error);
  g_assert_no_error (error);
  for (guint32 i = 0; i < profile->n_notices; i++)
    g_assert_cmpint (profile->notices[i].kind, !=, WICK_NOTICE_DAMAGED);
  return profile;
}

void
tear_down (Fixture *fixture, gconstpointer data)
{
  g_spawn_sync (NULL, (char *[]){ "/bin/rm", "-rf", fixture->folder, NULL }, NULL, G_SPAWN_DEFAULT,
                NULL, NULL, NULL, NULL, NULL, NULL);
  close (fixture->control_fd);
  g_rand_free (fixture->client.random);
  g_array_unref (fixture->client.code);
  g_free (fixture->folder);
  g_free (fixture->path);
}
