#include "core/util/shell.h"

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./=:,+@"

/* In fish, a backslash can end or extend single quotes. */
static gboolean
needs_escapes (const char *word)
{
  if (!g_utf8_validate (word, -1, NULL))
    return TRUE;
  for (const char *at = word; *at != '\0'; at = g_utf8_next_char (at))
    if (*at == '\\' || !g_unichar_isprint (g_utf8_get_char (at)))
      return TRUE;
  return FALSE;
}

static void
append_escaped (GString *command, const char *word)
{
  g_string_append (command, "$'");
  for (const char *at = word; *at != '\0'; at++)
    if (g_ascii_isprint (*at) && *at != '\\' && *at != '\'' && *at != '!')
      g_string_append_c (command, *at);
    else
      g_string_append_printf (command, "\\%03o", (guint8) *at);
  g_string_append_c (command, '\'');
}

static void
append_word (GString *command, const char *word)
{
  gsize n_plain = strspn (word, PLAIN_CHARACTERS);
  const char *equals = g_str_has_prefix (word, "--") ? memchr (word, '=', n_plain) : NULL;
  /* The name of an option stays outside the quotes, to be easier to read. */
  const char *value = equals != NULL ? equals + 1 : word;
  g_autofree char *quoted = g_shell_quote (value);

  g_string_append_len (command, word, value - word);
  /* zsh expands a word that starts with `=`. */
  if (n_plain > 0 && word[n_plain] == '\0' && *value != '=')
    g_string_append (command, value);
  else if (needs_escapes (value))
    append_escaped (command, value);
  else
    g_string_append (command, quoted);
}

char *
wick_shell_join (const char *const *words)
{
  GString *command = g_string_new (NULL);

  for (guint i = 0; words[i] != NULL; i++)
    append_word (i > 0 ? g_string_append (command, " ") : command, words[i]);
  return g_string_free (command, FALSE);
}
