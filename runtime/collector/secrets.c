#include "collector/secrets.h"

#define MASK "***"

/* The endings of option and variable names that hold a secret. `--password-file` does not match. */
#define SECRET_NAME                                                                                \
  "(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|auth|authorization|cookie"             \
  "|(?:api|access|private|secret|auth|license|encryption)[-_]?key)"
/* An option with such a name, at the start of a word. `--no-password` and `--ask-password` take no
 * value, and are excluded. */
#define OPTION "(?<![^\\s\\0'\"])(?!--no-|--ask-)--?[\\w.-]{0,64}?" SECRET_NAME
/* A value inside a longer text, such as a shell's command or a URL. */
#define WORD "(?:'[^'\\0]*'|\"[^\"\\0]*\"|[^\\s\\0&;'\"]+)"

/* In each alternative, \K marks the start of the masked text. A value that runs to the end of its
 * argument may hold spaces. */
static const char pattern[] =
    /* --password=VALUE and PGPASSWORD=VALUE */
    "(?<![^\\0])[\\w.-]{0,64}?" SECRET_NAME "=\\K[^\\0]+"
    "|" SECRET_NAME "=\\K" WORD
    /* --token VALUE */
    "|" OPTION "\\0\\K[^\\0-][^\\0]*"
    "|" OPTION " +\\K(?!-)" WORD
    /* scheme://user:VALUE@host */
    "|://[^\\s\\0/:]{0,256}:\\K[^\\s\\0/]{1,1024}(?=@)"
    /* curl -u user:VALUE */
    "|(?<![^\\s\\0])(?:-u|--user)[ =\\0][^\\s\\0:]{1,256}:\\K[^\\s\\0]+"
    /* Authorization: VALUE, and "password": "VALUE" */
    "|" SECRET_NAME "\"\\s{0,8}:\\s{0,8}\"\\K[^\"\\0]+"
    "|(?:authorization|cookie|api-key|-token): *\\K[^\\0'\"]+";

static GRegex *
get_regex (void)
{
  static GRegex *regex;

  if (regex == NULL)
    regex = g_regex_new (pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  return regex;
}

GString *
wick_mask_secrets (const char *arguments, size_t size)
{
  GString *masked = g_string_sized_new (size);
  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GError) error = NULL;
  int copied = 0, start, end;

  for (g_regex_match_full (get_regex (), arguments, (gssize) size, 0, 0, &match, &error);
       error == NULL && g_match_info_matches (match); g_match_info_next (match, &error))
    if (g_match_info_fetch_pos (match, 0, &start, &end))
      {
        g_string_append (g_string_append_len (masked, arguments + copied, start - copied), MASK);
        copied = end;
      }
  /* If the search failed, the rest of the text may hold a secret, so all of it is masked. */
  if (error != NULL)
    return g_string_append (masked, MASK);
  return g_string_append_len (masked, arguments + copied, (gssize) size - copied);
}
