#include "core/analysis/matcher.h"

/* A regex takes a third of a second for a million markers, so a plain word does without. */
struct _WickMatcher
{
  GRegex *regex; /* or NULL, and then the next two are set */
  char *word;    /* ASCII, in lower case */
  char initials[3];
};

static GRegex *
compile (const char *search)
{
  GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_OPTIMIZE;
  g_autofree char *literal = g_regex_escape_string (search, -1);
  g_autofree char *either = g_strdup_printf ("%s|(?:%s)", literal, search);
  g_autoptr (GRegex) alone = g_regex_new (search, G_REGEX_CASELESS, 0, NULL);
  /* An expression that matches the empty text, like `operator||`, would find everything. */
  gboolean is_useful = alone != NULL && !g_regex_match (alone, "", 0, NULL);
  GRegex *regex = is_useful ? g_regex_new (either, flags, 0, NULL) : NULL;

  if (regex == NULL)
    regex = g_regex_new (literal, flags, 0, NULL);
  /* Text too long to compile is in no name. */
  return regex != NULL ? regex : g_regex_new ("(?!)", flags, 0, NULL);
}

WickMatcher *
wick_matcher_new (const char *search)
{
  WickMatcher *matcher = g_new0 (WickMatcher, 1);

  if (*search == '\0' || !g_str_is_ascii (search) || strpbrk (search, "\\^$.|?*+()[{") != NULL)
    matcher->regex = compile (search);
  else
    {
      matcher->word = g_ascii_strdown (search, -1);
      matcher->initials[0] = g_ascii_tolower (*search);
      matcher->initials[1] = g_ascii_toupper (*search);
    }
  return matcher;
}

void
wick_matcher_free (WickMatcher *matcher)
{
  g_clear_pointer (&matcher->regex, g_regex_unref);
  g_free (matcher->word);
  g_free (matcher);
}

gboolean
wick_matcher_matches (const WickMatcher *matcher, const char *text)
{
  if (text == NULL)
    return FALSE;
  if (matcher->regex != NULL)
    return g_regex_match (matcher->regex, text, 0, NULL);
  /* Not strcasestr(), which is slow to start and follows the locale's I and i. */
  for (; (text = strpbrk (text, matcher->initials)) != NULL; text++)
    if (g_ascii_strncasecmp (text, matcher->word, strlen (matcher->word)) == 0)
      return TRUE;
  return FALSE;
}
