/* libFuzzer's entry points. `run`, in this folder, says how to use them. */
#include "exchange/fuzz/targets.h"

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);

static const FuzzTarget *target;

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  const char *seed_path = g_getenv ("WICK_FUZZ_SEED");

  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  target = fuzz_targets;
  while (target->name != NULL && g_strcmp0 (target->name, g_getenv ("WICK_FUZZ_TARGET")) != 0)
    target++;
  if (target->name == NULL)
    g_error ("WICK_FUZZ_TARGET names no target");
  if (seed_path != NULL)
    {
      g_autoptr (GBytes) seed = target->make_seed ();

      g_file_set_contents (seed_path, g_bytes_get_data (seed, NULL), g_bytes_get_size (seed), NULL);
    }
  return 0;
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  fuzz_run (target, data, size);
  return 0;
}
