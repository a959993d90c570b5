/* Shortens C++ and Rust names as text, because other formats bring them demangled already.
 * Whatever does not look like one of the two stays as it is. */
#include "core/symbols/short-name.h"

#include <glib.h>
#include <string.h>

#define ELIDED "<…>"

typedef struct
{
  const char *at;
  GString *out;
  size_t last_word; /* where the output goes on after its last space */
  gboolean in_operator;
} Shortener;

static gboolean
is_word_char (char c)
{
  return g_ascii_isalnum (c) || c == '_' || (c & 0x80);
}

static gboolean
take (const char **at, const char *text)
{
  size_t size = strlen (text);

  if (strncmp (*at, text, size) != 0)
    return FALSE;
  *at += size;
  return TRUE;
}

/* Namespaces that nobody writes. */
static gboolean
skip_hidden_namespace (const char **at)
{
  return take (at, "(anonymous namespace)::") || take (at, "__cxx11::") || take (at, "__1::");
}

/* The length of "operator<<" and its kin at `at`, whose brackets pair with nothing; or 0. */
static size_t
measure_operator (const char *at)
{
  static const char *const signs[] = { "()", "<=>", "<<=", ">>=", "->*", "<<",
                                       ">>", "<=",  ">=",  "->",  "<",   ">" };
  const char *end = at;

  if (*at != 'o' || !take (&end, "operator") || is_word_char (*end))
    return 0;
  for (size_t i = 0; i < G_N_ELEMENTS (signs) && !take (&end, signs[i]); i++)
    ;
  return end - at;
}

/* Returns what follows the bracket that closes the one at `at`, or NULL. */
static const char *
skip_brackets (const char *at)
{
  int n_angles = 0, n_parentheses = 0;

  do
    {
      size_t operator_size = measure_operator (at);

      if (*at == '\0')
        return NULL;
      if (operator_size > 0 && !is_word_char (at[-1]))
        at += operator_size - 1;
      else if (at[0] == '-' && at[1] == '>')
        at++;
      else if (*at == '(' || *at == ')')
        n_parentheses += *at == '(' ? 1 : -1;
      else if (n_parentheses == 0 && (*at == '<' || *at == '>'))
        n_angles += *at == '<' ? 1 : -1;
      at++;
    }
  while (n_angles > 0 || n_parentheses > 0);
  return at;
}

/* Rust's "<a::Vec<T> as b::Drop>" becomes "<Vec<…> as Drop>". */
static void
append_rust_impl (GString *out, const char *at, const char *end)
{
  size_t word;

  g_string_append_c (out, *at++);
  word = out->len;
  while (at != NULL && at < end)
    if (take (&at, "::"))
      g_string_truncate (out, word);
    else if (*at == '<')
      {
        g_string_append (out, ELIDED);
        at = skip_brackets (at);
        word = out->len;
      }
    else
      {
        g_string_append_c (out, *at);
        if (!is_word_char (*at++))
          word = out->len;
      }
}

static gboolean
shorten_angles (Shortener *self)
{
  const char *start = self->at, *end = skip_brackets (start);
  GString *out = self->out;
  gboolean after_path = g_str_has_suffix (out->str, "::");

  if (end == NULL)
    return FALSE;
  self->at = end;
  if ((out->len == 0 && g_str_has_prefix (end, "::"))
      || (after_path && g_str_has_prefix (start, "<impl ")))
    append_rust_impl (out, start, end);
  else if (out->len == 0 || out->str[out->len - 1] == '.'
           || (start[-1] == ' ' && !self->in_operator))
    return FALSE; /* "<module>", "List.<init>" */
  else
    {
      /* "f::<T>" */
      g_string_truncate (out, out->len - (after_path ? 2 : 0));
      g_string_append (out, ELIDED);
    }
  return TRUE;
}

static gboolean
drop_parameters (Shortener *self)
{
  GString *out = self->out;
  const char *end = skip_brackets (self->at);
  gboolean is_decltype =
      g_str_has_suffix (out->str, "decltype ") || g_str_has_suffix (out->str, "decltype");

  if (end == NULL || out->len == 0 || (!is_decltype && strchr (" .", self->at[-1]) != NULL))
    return FALSE; /* "main.(*T).f", "f (a.py:3)" */
  self->at = end;
  if (is_decltype)
    return TRUE;

  while (take (&self->at, " const") || take (&self->at, " volatile") || take (&self->at, " &&")
         || take (&self->at, " &"))
    ;
  if (g_str_has_prefix (self->at, " [clone "))
    self->at += strlen (self->at);
  /* Only the names of templates start with a return type. */
  if (g_str_has_suffix (out->str, ELIDED))
    {
      g_string_erase (out, 0, self->last_word);
      self->last_word = 0;
    }
  self->in_operator = FALSE;
  return strchr (":#}@.", *self->at) != NULL;
}

static gboolean
shorten_next (Shortener *self)
{
  GString *out = self->out;
  gboolean in_word = out->len > 0 && is_word_char (self->at[-1]);
  size_t operator_size = in_word ? 0 : measure_operator (self->at);

  if (operator_size > 0)
    {
      g_string_append_len (out, self->at, operator_size);
      self->at += operator_size;
      self->in_operator = TRUE;
    }
  else if (!in_word && skip_hidden_namespace (&self->at))
    return TRUE;
  else if (take (&self->at, "[abi:"))
    {
      self->at += strcspn (self->at, "]");
      return take (&self->at, "]");
    }
  else if (*self->at == '<')
    return shorten_angles (self);
  else if (*self->at == '(')
    return drop_parameters (self);
  else
    {
      g_string_append_c (out, *self->at);
      if (*self->at++ == ' ' && !self->in_operator)
        self->last_word = out->len;
    }
  return TRUE;
}

char *
wick_shorten_name (const char *name)
{
  g_autoptr (GString) out = NULL;
  Shortener self = { .at = name };

  if (strpbrk (name, "<([") == NULL)
    return g_strdup (name);
  self.out = out = g_string_new (NULL);
  while (*self.at != '\0')
    if (!shorten_next (&self))
      return g_strdup (name);
  return g_strdup (out->len > 0 ? out->str : name);
}
