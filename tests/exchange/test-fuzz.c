/* Replays what the fuzzers found, and damages their seeds at random. */
#include "exchange/fuzz/targets.h"
#include "exchange/support.h"

/* A finding's name starts with its target's. */
static void
test_findings (void)
{
  g_autofree char *folder = g_test_build_filename (G_TEST_DIST, "exchange/fuzz/findings", NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);

  g_assert_nonnull (dir);
  for (const char *name; (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      g_autofree char *input = NULL;
      const FuzzTarget *target = fuzz_targets;
      gsize size;

      g_test_message ("%s", name);
      while (target->name != NULL && !g_str_has_prefix (name, target->name))
        target++;
      g_assert_nonnull (target->name);
      g_assert_true (g_file_get_contents (path, &input, &size, NULL));
      fuzz_run (target, (const guint8 *) input, size);
    }
}

static void
test_damage (gconstpointer data)
{
  const FuzzTarget *target = data;
  g_autoptr (GBytes) seed = target->make_seed ();
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  gint32 size = g_bytes_get_size (seed);

  g_assert_true (fuzz_run (target, g_bytes_get_data (seed, NULL), size));
  for (int round = 0; round < 300; round++)
    {
      g_autofree guint8 *input = g_memdup2 (g_bytes_get_data (seed, NULL), size);

      for (int i = round % 4; i >= 0; i--)
        input[g_rand_int_range (rand, 0, size)] = g_rand_int (rand);
      fuzz_run (target, input, round % 3 == 0 ? g_rand_int_range (rand, 0, size) : size);
    }
}

void
add_fuzz_tests (void)
{
  g_test_add_func ("/fuzz/findings", test_findings);
  for (const FuzzTarget *target = fuzz_targets; target->name != NULL; target++)
    {
      g_autofree char *damage = g_strdup_printf ("/fuzz/%s/damage", target->name);

      g_test_add_data_func (damage, target, test_damage);
    }
}
