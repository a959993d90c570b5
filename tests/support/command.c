#include "support/command.h"

#include "support/scratch.h"

#include <sys/wait.h>

char *
run (int status, char **errors, const char *format, ...)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *messages = NULL;
  char *output;
  int wait_status;
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *command = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_spawn_command_line_sync (command, &output, &messages, &wait_status, &error);
  g_assert_no_error (error);
  if (!WIFEXITED (wait_status) || WEXITSTATUS (wait_status) != status)
    g_error ("`%s` ended with 0x%x, not %d:\n%s%s", command, wait_status, status, output, messages);
  if (errors != NULL)
    *errors = g_steal_pointer (&messages);
  return output;
}

/* Returns an array of one match or more. */
static JsonNode *
query_all (const char *json, const char *path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonNode) root = json_from_string (json, &error);

  g_assert_no_error (error);

  g_autoptr (JsonNode) matches = json_path_query (path, root, &error);
  g_assert_no_error (error);
  if (json_array_get_length (json_node_get_array (matches)) == 0)
    g_error ("%s is not in:\n%s", path, json);
  return g_steal_pointer (&matches);
}

JsonNode *
query (const char *json, const char *path)
{
  g_autoptr (JsonNode) matches = query_all (json, path);

  return json_array_dup_element (json_node_get_array (matches), 0);
}

double
query_number (const char *json, const char *path)
{
  g_autoptr (JsonNode) node = query (json, path);

  return json_node_get_double (node);
}

double
query_sum (const char *json, const char *path)
{
  g_autoptr (JsonNode) matches = query_all (json, path);
  JsonArray *values = json_node_get_array (matches);
  double sum = 0;

  for (guint i = 0; i < json_array_get_length (values); i++)
    sum += json_array_get_double_element (values, i);
  return sum;
}

void
assert_query (const char *json, const char *path, const char *expected)
{
  g_autoptr (JsonNode) node = query (json, path);

  if (g_strcmp0 (json_node_get_string (node), expected) != 0)
    g_error ("%s is not “%s” in:\n%s", path, expected, json);
}

void
write_file (const char *name, const char *text)
{
  g_assert_true (g_file_set_contents (name, text, -1, NULL));
}

int
run_command_tests (void (*prepare) (void))
{
  const char *build = g_getenv ("WICK_TEST_BUILD_ROOT");
  char *folder = enter_scratch_folder ();
  g_autofree char *path =
      g_strdup_printf ("%s/viewer/cli:%s/data/example:%s/_build/test-clients/node_modules/.bin:%s",
                       build, build, g_getenv ("WICK_TEST_SOURCE_ROOT"), g_getenv ("PATH"));
  int status;

  g_setenv ("PATH", path, TRUE);
  g_setenv ("PROFILER_CLI_NO_SYMBOLICATE", "1", TRUE);
  g_setenv ("PROFILER_CLI_SESSION_DIR", folder, TRUE);
  if (prepare != NULL)
    prepare ();
  status = g_test_run ();
  leave_scratch_folder (folder);
  return status;
}
