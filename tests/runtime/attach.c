#include "runtime/attach.h"

#include <signal.h>

/* Reads no further than the line, so that run_finish gets the rest. */
static char *
read_line (GInputStream *stream)
{
  GString *line = g_string_new (NULL);

  for (char byte; g_input_stream_read (stream, &byte, 1, NULL, NULL) == 1 && byte != '\n';)
    g_string_append_c (line, byte);
  return g_string_free (line, FALSE);
}

Target *
target_start_in (Run *run, const char *const *argv)
{
  Target *target = g_new0 (Target, 1);
  g_autofree char *line = NULL;

  target->run = run;
  target->process = run_start (run, argv);
  target->pid_text = g_strdup (g_subprocess_get_identifier (target->process));
  target->pid = (GPid) g_ascii_strtoll (target->pid_text, NULL, 10);
  line = read_line (g_subprocess_get_stdout_pipe (target->process));
  assert_contains (line, "ready");
  return target;
}

Target *
target_start (const char *const *argv)
{
  return target_start_in (run_new (), argv);
}

void
target_finish (Target *target)
{
  g_subprocess_send_signal (target->process, SIGUSR1);
  run_finish (target->run, target->process);
}

void
target_free (Target *target)
{
  g_subprocess_force_exit (target->process);
  g_object_unref (target->process);
  run_free (target->run);
  g_free (target->pid_text);
  g_free (target);
}

Run *
run_new_with_clock (const char *clock)
{
  Run *run = run_new ();

  run_setenv (run, "WICK_CLOCK", clock);
  return run;
}

GSubprocess *
run_attach (Run *run, const char *const *options)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) command = NULL;
  g_autofree char *line = NULL;
  GSubprocess *wick;

  g_strv_builder_add_many (builder, WICK, "record", "--no-symbols", "-o", "profile", NULL);
  g_strv_builder_addv (builder, (const char **) options);
  command = g_strv_builder_end (builder);
  wick = run_start (run, (const char *const *) command);
  line = read_line (g_subprocess_get_stderr_pipe (wick));
  assert_contains (line, "wick: Recording.");
  return wick;
}

void
run_attach_until_end (Run *run, Target *target, const char *option)
{
  g_autoptr (GSubprocess) wick = run_attach (run, ARGS ("-p", target->pid_text, option));

  target_finish (target);
  run_finish (run, wick);
  g_assert_cmpint (run->status, ==, 0);
  run_load (run, "profile");
}

char *
read_process_file (GPid pid, const char *name)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", pid, name);
  g_autoptr (GError) error = NULL;
  char *text = NULL;

  g_file_get_contents (path, &text, NULL, &error);
  g_assert_no_error (error);
  return text;
}

void
add_test_for_each_clock (const char *path, GTestDataFunc test)
{
  static const char *const clocks[] = { "perf", "timer" };

  for (size_t i = 0; i < G_N_ELEMENTS (clocks); i++)
    {
      g_autofree char *full_path = g_strconcat (path, "/", clocks[i], NULL);

      add_measuring_data_test (full_path, clocks[i], test);
    }
}
