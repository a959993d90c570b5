/* Describes processes in a few words.
 *
 * A compiler's command line has hundreds of characters, and the name of the source file is
 * somewhere in the middle. So a long command is cut to the words that name source files, or else to
 * the output file, or else to its first words. Each gap is shown as an ellipsis. */
#include "config.h"

#include "core/analysis/process-text.h"

#include <glib/gi18n.h>

/* For the arguments, without the program's name. */
#define MAX_SHORT_CHARS 60

gboolean
wick_process_has_failed (const WickProcess *process)
{
  return process->exit_status.kind == WICK_EXIT_STATUS_SIGNAL
         || (process->exit_status.kind == WICK_EXIT_STATUS_CODE && process->exit_status.value != 0);
}

char *
wick_process_describe_status (const WickProcess *process)
{
  guint value = process->exit_status.value;

  if (process->exit_status.kind == WICK_EXIT_STATUS_CODE)
    /* Translators: a process ended with this exit code. */
    return g_strdup_printf (_ ("exit %u"), value);
  if (process->exit_status.kind == WICK_EXIT_STATUS_SIGNAL)
    return sigabbrev_np (value) != NULL ? g_strconcat ("SIG", sigabbrev_np (value), NULL)
                                        : g_strdup_printf (_ ("signal %u"), value);
  if (process->called_exec)
    return g_strdup ("exec");
  return g_strdup (process->was_running ? C_ ("exit status", "running")
                                        : C_ ("exit status", "unknown"));
}

char *
wick_process_get_command (const WickProcess *process)
{
  return process->argv != NULL ? g_strjoinv (" ", (char **) process->argv)
                               : g_strdup (process->name);
}

/* Each of these tests gets a word, and the word before it or "". */
typedef gboolean (*WordTest) (const char *word, const char *before);

static gboolean
is_source (const char *word, const char *before)
{
  static const char *const endings[] = { ".c",    ".cc",  ".cpp", ".cxx", ".c++",  ".C",     ".m",
                                         ".mm",   ".cu",  ".S",   ".rs",  ".go",   ".f",     ".f90",
                                         ".F90",  ".adb", ".d",   ".zig", ".vala", ".swift", ".hs",
                                         ".java", ".ml",  ".py",  ".js",  ".ts",   ".sh",    NULL };
  /* The values of these options of GCC and Clang look like sources, and are not. */
  static const char *const options[] = { "-o",
                                         "-MD",
                                         "-MMD",
                                         "-MF",
                                         "-dumpbase",
                                         "-dumpbase-ext",
                                         "-include",
                                         "-main-file-name",
                                         "-dependency-file",
                                         NULL };
  const char *ending = strrchr (word, '.');

  return word[0] != '-' && ending != NULL && g_strv_contains (endings, ending)
         && !g_strv_contains (options, before);
}

static gboolean
is_output (const char *word, const char *before)
{
  return g_str_equal (word, "-o") || g_str_equal (before, "-o");
}

static gboolean
is_any (const char *word, const char *before)
{
  return TRUE;
}

/* Arguments are split at white space too, since `sh -c` has a whole command in one. The name of a
 * file that any other program is given stays whole. */
static GPtrArray *
list_words (const char *program, const char *const *arguments)
{
  GPtrArray *words = g_ptr_array_new_with_free_func (g_free);
  gboolean is_shell = g_str_has_suffix (program, "sh");

  for (const char *before = ""; *arguments != NULL; before = *arguments++)
    {
      gboolean is_file =
          !is_shell && (is_source (*arguments, "") || is_output (*arguments, before));
      const char *separators = is_file ? "\n" : " \t\n";

      for (const char *at = *arguments; *(at += strspn (at, separators)) != '\0';)
        {
          size_t length = strcspn (at, separators);

          g_ptr_array_add (words, g_strndup (at, length));
          at += length;
        }
    }
  return words;
}

/* A path keeps its end, which has the file's name. */
static void
append_word (GString *text, const char *word)
{
  glong excess = g_utf8_strlen (word, -1) - MAX_SHORT_CHARS;

  g_string_append_printf (text, excess > 0 ? " …%s" : " %s",
                          g_utf8_offset_to_pointer (word, MAX (excess, 0)));
}

/* Returns NULL if no word passes the test. The first word after `-o` is always kept. */
static char *
join_passing_words (const char *name, GPtrArray *words, WordTest test)
{
  g_autoptr (GString) text = g_string_new (name);
  guint next = 0, n_chars = 0;

  for (guint i = 0; i < words->len; i++)
    {
      const char *word = words->pdata[i], *before = i > 0 ? words->pdata[i - 1] : "";

      if (!test (word, before))
        continue;
      n_chars += g_utf8_strlen (word, -1) + 1;
      if (next > 0 && n_chars > MAX_SHORT_CHARS && !(next == i && g_str_equal (before, "-o")))
        break;
      if (i > next)
        g_string_append (text, " …");
      append_word (text, word);
      next = i + 1;
    }
  if (next < words->len)
    g_string_append (text, " …");
  return next > 0 ? g_string_free (g_steal_pointer (&text), FALSE) : NULL;
}

char *
wick_process_get_short_command (const WickProcess *process)
{
  static const WordTest tests[] = { is_source, is_output, is_any };
  g_autoptr (GPtrArray) words = NULL;
  g_autofree char *arguments = NULL;
  char *text = NULL;

  if (process->argv == NULL || process->argv[0] == NULL || process->argv[1] == NULL)
    return g_strdup (process->name);
  arguments = g_strjoinv (" ", (char **) process->argv + 1);
  if (g_utf8_strlen (arguments, -1) <= MAX_SHORT_CHARS)
    return g_strconcat (process->name, " ", arguments, NULL);
  words = list_words (process->name, process->argv + 1);
  for (guint i = 0; i < G_N_ELEMENTS (tests) && text == NULL; i++)
    text = join_passing_words (process->name, words, tests[i]);
  return text != NULL ? text : g_strdup (process->name);
}
