#include "core/analysis/filter-words.h"

#include "core/analysis/row-names.h"
#include "core/util/error.h"

#include <glib/gi18n.h>

#define NS_PER_SECOND 1000000000

/* By whether the path is inverted, and by whether it has only own code. */
static const char *const path_kinds[2][2] = { { "calls:", "own-calls:" },
                                              { "callers:", "own-callers:" } };

static void
add_option (GStrvBuilder *words, const char *option, const char *value)
{
  g_autofree char *word = g_strdup_printf ("--%s=%s", option, value);

  g_strv_builder_add (words, word);
}

static void
add_row (GStrvBuilder *words, const char *option, const WickProfile *profile, WickRowKind kind,
         guint32 row)
{
  g_autofree char *name = wick_name_one_row (profile, kind, row);

  add_option (words, option, name);
}

/* Seconds with every digit, and with a point in every locale. */
static void
add_time (GStrvBuilder *words, const char *option, gint64 time_ns)
{
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "%" G_GINT64_FORMAT ".%09d", time_ns / NS_PER_SECOND,
                   (int) (time_ns % NS_PER_SECOND));
  while (text->str[text->len - 1] == '0' && text->str[text->len - 2] != '.')
    g_string_truncate (text, text->len - 1);
  add_option (words, option, text->str);
}

static void
add_path (GStrvBuilder *words, const WickTransform *transform, const WickProfile *profile)
{
  g_autoptr (GString) text =
      g_string_new (path_kinds[transform->kind == WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE]
                              [transform->path_is_own_code != FALSE]);

  for (guint i = 0; i < transform->path->len; i++)
    {
      g_autofree char *name = wick_name_one_row (profile, WICK_ROW_FUNCTION,
                                                 g_array_index (transform->path, guint32, i));

      if (i > 0)
        g_string_append_c (text, ';');
      for (const char *at = name; *at != '\0'; at++)
        g_string_append_c (*at == ';' || *at == '\\' ? g_string_append (text, "\\") : text, *at);
    }
  add_option (words, "path", text->str);
}

static void
add_transform (GStrvBuilder *words, const WickTransform *transform, const WickProfile *profile)
{
  static const char *const options[] = {
    [WICK_TRANSFORM_FOCUS_FUNCTION] = "root",
    [WICK_TRANSFORM_MERGE_FUNCTION] = "merge",
    [WICK_TRANSFORM_COLLAPSE_SUBTREE] = "collapse",
    [WICK_TRANSFORM_COLLAPSE_RECURSION] = "collapse-recursion",
    [WICK_TRANSFORM_DROP_FUNCTION] = "drop-function",
    [WICK_TRANSFORM_COLLAPSE_LIBRARY] = "collapse-library",
    [WICK_TRANSFORM_FOCUS_MATCHING] = "focus",
    [WICK_TRANSFORM_DROP_MATCHING] = "drop",
  };

  if (transform->path != NULL)
    add_path (words, transform, profile);
  else if (transform->regex != NULL)
    add_option (words, options[transform->kind], g_regex_get_pattern (transform->regex));
  else
    add_row (words, options[transform->kind], profile,
             transform->kind == WICK_TRANSFORM_COLLAPSE_LIBRARY ? WICK_ROW_MODULE
                                                                : WICK_ROW_FUNCTION,
             transform->target);
}

void
wick_filter_to_words (const WickFilter *filter, const WickProfile *profile, GStrvBuilder *words)
{
  for (guint i = 0; i < filter->processes->len; i++)
    add_row (words, "process", profile, WICK_ROW_PROCESS,
             g_array_index (filter->processes, guint32, i));
  for (guint i = 0; i < filter->threads->len; i++)
    add_row (words, "thread", profile, WICK_ROW_THREAD,
             g_array_index (filter->threads, guint32, i));
  if (filter->from_ns >= 0)
    add_time (words, "from", filter->from_ns);
  if (filter->to_ns != G_MAXINT64)
    add_time (words, "to", filter->to_ns);
  if (filter->during != WICK_NONE)
    add_option (words, "during", profile->marker_names[filter->during]);
  for (guint i = 0; i < filter->transforms->len; i++)
    add_transform (words, &g_array_index (filter->transforms, WickTransform, i), profile);
  if (filter->only_my_code)
    g_strv_builder_add (words, "--only-my-code");
}

static gboolean
append_function (GArray *path, const WickProfile *profile, const char *name, GError **error)
{
  g_autoptr (GArray) rows = wick_find_named_rows (profile, WICK_ROW_FUNCTION, name);

  if (rows->len == 1)
    g_array_append_vals (path, rows->data, 1);
  else
    g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
                 rows->len == 0
                     ? _ ("The profile has no function “%s”.")
                     : _ ("Several functions are called “%s”. Add #1, #2 and so on to pick one."),
                 name);
  return rows->len == 1;
}

static GArray *
read_path (const WickProfile *profile, const char *text, GError **error)
{
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GString) name = g_string_new (NULL);

  for (const char *at = text; *at != '\0'; at++)
    if (*at != ';')
      g_string_append_c (name, *at == '\\' && at[1] != '\0' ? *++at : *at);
    else if (append_function (path, profile, name->str, error))
      g_string_truncate (name, 0);
    else
      return NULL;
  return append_function (path, profile, name->str, error) ? g_steal_pointer (&path) : NULL;
}

gboolean
wick_filter_add_written_path (WickFilter *filter, const WickProfile *profile, const char *text,
                              GError **error)
{
  for (int is_inverted = 0; is_inverted < 2; is_inverted++)
    for (int is_own = 0; is_own < 2; is_own++)
      if (g_str_has_prefix (text, path_kinds[is_inverted][is_own]))
        {
          g_autoptr (GArray) path = read_path (profile, strchr (text, ':') + 1, error);

          if (path == NULL)
            return FALSE;
          wick_filter_add_path_transform (filter,
                                          is_inverted ? WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE
                                                      : WICK_TRANSFORM_FOCUS_SUBTREE,
                                          path);
          g_array_index (filter->transforms, WickTransform, filter->transforms->len - 1)
              .path_is_own_code = is_own;
          return TRUE;
        }
  g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                       _ ("--path must start with calls:, callers:, own-calls: or own-callers:."));
  return FALSE;
}
