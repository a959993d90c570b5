/* A name that means one function matches by itself, wherever the function has moved. Namesakes must
 * also agree in their module and their source file. Those in one file are then paired by their
 * lines, which an edit moves but seldom reorders. */
#include "core/analysis/function-ids.h"

#include "core/analysis/module-ids.h"
#include "core/util/columns.h"
#include "core/util/paths.h"

/* A function of one of the profiles. */
typedef struct
{
  const WickFunction *function;
  WickFunctionId *result;
  guint profile;
  guint32 module; /* an id that all profiles share, or WICK_NONE */
  guint32 file;   /* the same, within the module */
  guint32 build;  /* equal only where the lines of the functions are sure to be equal */
} Entry;

typedef struct
{
  GArray *entries;
  guint32 n_ids;
  gboolean has_modules;    /* every profile has */
  gboolean has_only_names; /* some profile has, as folded stacks do */
} Matcher;

typedef int (*EntryOrder) (const Entry *a, const Entry *b);

/* The number of entries from `first` on that are equal to it, among `n`. */
static guint
count_equal (const Entry *first, guint n, EntryOrder order)
{
  guint n_equal = 1;

  while (n_equal < n && order (first, &first[n_equal]) == 0)
    n_equal++;
  return n_equal;
}

static int
by_name (const Entry *a, const Entry *b)
{
  return strcmp (a->function->name, b->function->name);
}

static int
by_label (const Entry *a, const Entry *b)
{
  return (a->function->kind == WICK_FUNCTION_LABEL) - (b->function->kind == WICK_FUNCTION_LABEL);
}

static int
by_module (const Entry *a, const Entry *b)
{
  return WICK_COMPARE (a->module, b->module);
}

static int
by_file (const Entry *a, const Entry *b)
{
  return WICK_COMPARE (a->file, b->file);
}

static int
by_build (const Entry *a, const Entry *b)
{
  return WICK_COMPARE (a->build, b->build);
}

static int
by_line (const Entry *a, const Entry *b)
{
  return WICK_COMPARE (a->function->line, b->function->line);
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  static const EntryOrder orders[] = { by_name, by_label, by_module, by_file, by_build, by_line };
  int order = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (orders) && order == 0; i++)
    order = orders[i](a, b);
  return order;
}

static void
join (Matcher *matcher, const Entry *entries, guint n)
{
  for (guint i = 0; i < n; i++)
    entries[i].result->id = matcher->n_ids;
  matcher->n_ids++;
}

/* Where a function of one name and file begins. */
typedef struct
{
  guint32 line;
  guint32 id;
} Start;

static gint64
shift (const Start *old, const Start *new)
{
  return (gint64) new->line - old->line;
}

/* Pairs each of the shorter list with the nearest of the longer, keeping their order. */
static void
pair_nearest (const Start *old, guint n_old, Start *new, guint n_new)
{
  for (guint i = 0, j = 0; i < n_old && j < n_new;)
    if (n_old - i > n_new - j
        && ABS (shift (&old[i + 1], &new[j])) < ABS (shift (&old[i], &new[j])))
      i++;
    else if (n_new - j > n_old - i
             && ABS (shift (&old[i], &new[j + 1])) < ABS (shift (&old[i], &new[j])))
      j++;
    else
      new[j++].id = old[i++].id;
}

/* Whether the lists look more like one list that has moved than like two with lines in common. */
static gboolean
have_moved_together (const Start *old, guint n_old, const Start *new, guint n_new)
{
  guint n_same_shift = 1, n_same_line = 0;

  if (n_old != n_new)
    return FALSE;
  for (guint i = 1; i < n_old; i++)
    n_same_shift += shift (&old[i], &new[i]) == shift (&old[i - 1], &new[i - 1]);
  for (guint i = 0, j = 0; i < n_old && j < n_new;)
    {
      gint64 difference = shift (&old[i], &new[j]);

      n_same_line += difference == 0;
      i += difference >= 0;
      j += difference <= 0;
    }
  return n_same_shift > n_same_line;
}

/* Both lists are sorted by line. A profile lists only the functions that it has samples in, so
 * either list may lack some. */
static void
pair_starts (const Start *old, guint n_old, Start *new, guint n_new)
{
  guint old_first = 0, new_first = 0;

  if (!have_moved_together (old, n_old, new, n_new))
    for (guint i = 0, j = 0; i < n_old && j < n_new;)
      {
        gint64 difference = shift (&old[i], &new[j]);

        if (difference == 0)
          {
            pair_nearest (old + old_first, i - old_first, new + new_first, j - new_first);
            new[j].id = old[i].id;
            old_first = i + 1;
            new_first = j + 1;
          }
        i += difference >= 0;
        j += difference <= 0;
      }
  pair_nearest (old + old_first, n_old - old_first, new + new_first, n_new - new_first);
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const Start *) a)->line, ((const Start *) b)->line);
}

/* `known` has the latest start of each function of earlier builds, and gets those of this one. */
static void
match_build (Matcher *matcher, const Entry *entries, guint n, GArray *known)
{
  g_autoptr (GHashTable) ids = g_hash_table_new (NULL, NULL);
  g_autofree Start *starts = wick_column_new (Start, n);
  guint n_starts = 0, n_kept = 0;

  for (guint i = 0; i < n; i += count_equal (&entries[i], n - i, by_line))
    starts[n_starts++] = (Start){ entries[i].function->line, WICK_NONE };
  if (known->len > 0)
    pair_starts (&g_array_index (known, Start, 0), known->len, starts, n_starts);

  for (guint i = 0, j = 0; i < n; i++)
    {
      j += i > 0 && by_line (&entries[i - 1], &entries[i]) != 0;
      if (starts[j].id == WICK_NONE)
        starts[j].id = matcher->n_ids++;
      entries[i].result->id = starts[j].id;
      g_hash_table_add (ids, GUINT_TO_POINTER (starts[j].id));
    }

  for (guint i = 0; i < known->len; i++)
    if (!g_hash_table_contains (ids, GUINT_TO_POINTER (g_array_index (known, Start, i).id)))
      g_array_index (known, Start, n_kept++) = g_array_index (known, Start, i);
  g_array_set_size (known, n_kept);
  g_array_append_vals (known, starts, n_starts);
  g_array_sort (known, compare_starts);
}

static void
match_in_file (Matcher *matcher, const Entry *entries, guint n)
{
  g_autoptr (GArray) known = g_array_new (FALSE, FALSE, sizeof (Start));

  for (guint i = 0, n_equal; i < n; i += n_equal)
    {
      n_equal = count_equal (&entries[i], n - i, by_build);
      match_build (matcher, &entries[i], n_equal, known);
    }
}

/* Whether some profile knows the file of none of them, as without debug information. */
static gboolean
lacks_files (const Entry *entries, guint n)
{
  g_autoptr (GHashTable) with_file = g_hash_table_new (NULL, NULL);

  /* Those without a file are sorted last. */
  for (guint i = 0; i < n; i++)
    if (entries[i].file != WICK_NONE)
      g_hash_table_add (with_file, GUINT_TO_POINTER (entries[i].profile));
    else if (!g_hash_table_contains (with_file, GUINT_TO_POINTER (entries[i].profile)))
      return TRUE;
  return FALSE;
}

static void
match_in_module (Matcher *matcher, const Entry *entries, guint n)
{
  if (lacks_files (entries, n))
    join (matcher, entries, n);
  else
    for (guint i = 0, n_equal; i < n; i += n_equal)
      {
        n_equal = count_equal (&entries[i], n - i, by_file);
        match_in_file (matcher, &entries[i], n_equal);
      }
}

/* Whether one profile has several of them, or one build has them in several places. */
static gboolean
are_namesakes (const Entry *entries, guint n)
{
  g_autoptr (GHashTable) profiles = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) builds = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < n; i++)
    {
      const Entry *other = g_hash_table_lookup (builds, GUINT_TO_POINTER (entries[i].build));

      if (!g_hash_table_add (profiles, GUINT_TO_POINTER (entries[i].profile))
          || (other != NULL
              && (by_file (other, &entries[i]) != 0 || by_line (other, &entries[i]) != 0)))
        return TRUE;
      g_hash_table_insert (builds, GUINT_TO_POINTER (entries[i].build), (gpointer) &entries[i]);
    }
  return FALSE;
}

static void
match_name (Matcher *matcher, const Entry *entries, guint n)
{
  guint n_code = matcher->has_only_names ? n : count_equal (entries, n, by_label);

  if (n_code < n)
    join (matcher, &entries[n_code], n - n_code);
  if (matcher->has_only_names || !are_namesakes (entries, n_code))
    join (matcher, entries, n_code);
  else
    for (guint i = 0, n_equal; i < n_code; i += n_equal)
      {
        n_equal = count_equal (&entries[i], n_code - i, by_module);
        match_in_module (matcher, &entries[i], n_equal);
      }
}

/* The entries are of one build. */
static void
identify_files_of_build (WickPathMatcher *files, Entry *entries, guint n)
{
  g_autoptr (GHashTable) indexes = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();

  for (guint i = 0; i < n; i++)
    {
      gpointer file = (gpointer) entries[i].function->file;

      if (file != NULL && !g_hash_table_contains (indexes, file))
        {
          g_hash_table_insert (indexes, file, GUINT_TO_POINTER (paths->len));
          g_ptr_array_add (paths, file);
        }
    }

  g_autofree guint32 *ids = wick_column_new_unset (paths->len);
  wick_path_matcher_match (files, paths, ids);
  wick_path_matcher_add (files, paths, ids);
  for (guint i = 0; i < n; i++)
    if (entries[i].function->file != NULL)
      entries[i].file =
          ids[GPOINTER_TO_UINT (g_hash_table_lookup (indexes, entries[i].function->file))];
}

static int
compare_builds (gconstpointer a, gconstpointer b)
{
  return by_module (a, b) != 0 ? by_module (a, b) : by_build (a, b);
}

/* Source files are matched between the builds of each module. */
static void
identify_files (GArray *list)
{
  Entry *entries = (Entry *) (gpointer) list->data;

  g_array_sort (list, compare_builds);
  for (guint i = 0; i < list->len;)
    {
      g_autoptr (WickPathMatcher) files = wick_path_matcher_new ();
      guint end = i + count_equal (&entries[i], list->len - i, by_module);

      for (guint n_equal; i < end; i += n_equal)
        {
          n_equal = count_equal (&entries[i], end - i, by_build);
          identify_files_of_build (files, &entries[i], n_equal);
        }
    }
}

typedef struct
{
  guint32 number;
  guint n_profiles; /* that have it */
  guint last_profile;
} Build;

static Build *
find_build (GHashTable *builds, const char *key, guint profile)
{
  Build *build = g_hash_table_lookup (builds, key);

  if (build == NULL)
    {
      build = g_memdup2 (&(Build){ g_hash_table_size (builds), 1, profile }, sizeof *build);
      g_hash_table_insert (builds, g_strdup (key), build);
    }
  build->n_profiles += build->last_profile != profile;
  build->last_profile = profile;
  return build;
}

/* For each module, and then for code in no module. Addresses are taken to be the same where only
 * the path is known, but lines are not, since pairing them is safe when they have not moved. */
typedef struct
{
  const Build *addresses, *lines;
} ModuleBuilds;

static ModuleBuilds *
list_builds (GHashTable *builds, const WickProfile *profile, guint index)
{
  ModuleBuilds *list = wick_column_new (ModuleBuilds, profile->n_modules + 1);
  g_autofree char *own_key = g_strdup_printf ("\n%u", index);
  const Build *own = find_build (builds, own_key, index);

  for (guint32 i = 0; i < profile->n_modules; i++)
    {
      g_autofree char *key = wick_describe_build (&profile->modules[i]);

      list[i].addresses = find_build (builds, key != NULL ? key : profile->modules[i].path, index);
      list[i].lines = key != NULL ? list[i].addresses : own;
    }
  list[profile->n_modules] = (ModuleBuilds){ own, own };
  return list;
}

static guint32
find_lump (Matcher *matcher, GHashTable *lumps, guint32 module)
{
  if (!g_hash_table_contains (lumps, GUINT_TO_POINTER (module)))
    g_hash_table_insert (lumps, GUINT_TO_POINTER (module), GUINT_TO_POINTER (matcher->n_ids++));
  return GPOINTER_TO_UINT (g_hash_table_lookup (lumps, GUINT_TO_POINTER (module)));
}

/* Adds the entries, except for lumped code, which gets its id at once. */
static void
list_entries (Matcher *matcher, GPtrArray *profiles, GPtrArray *results)
{
  g_autoptr (GPtrArray) module_ids = wick_identify_modules (profiles);
  g_autoptr (GPtrArray) module_builds = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) builds = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GHashTable) lumps = g_hash_table_new (NULL, NULL);

  for (guint p = 0; p < profiles->len; p++)
    g_ptr_array_add (module_builds, list_builds (builds, profiles->pdata[p], p));
  for (guint p = 0; p < profiles->len; p++)
    {
      const WickProfile *profile = profiles->pdata[p];

      for (guint32 i = 0; i < profile->n_functions; i++)
        {
          guint32 module = matcher->has_modules ? profile->functions[i].module : WICK_NONE;
          const ModuleBuilds *build =
              (ModuleBuilds *) module_builds->pdata[p] + MIN (module, profile->n_modules);
          Entry entry = {
            .function = &profile->functions[i],
            .result = (WickFunctionId *) results->pdata[p] + i,
            .profile = p,
            .module = module != WICK_NONE ? ((guint32 *) module_ids->pdata[p])[module] : WICK_NONE,
            .file = WICK_NONE,
            .build = build->lines->number,
          };

          /* A function that is named after its address is another one in another build. */
          if (entry.function->kind == WICK_FUNCTION_UNNAMED && matcher->has_modules
              && build->addresses->n_profiles < profiles->len)
            *entry.result = (WickFunctionId){ find_lump (matcher, lumps, entry.module), TRUE };
          else
            g_array_append_val (matcher->entries, entry);
        }
    }
}

static gboolean
has_only_names (const WickProfile *profile)
{
  for (guint32 i = 0; i < profile->n_functions; i++)
    if (profile->functions[i].file != NULL)
      return FALSE;
  return profile->n_modules == 0;
}

GPtrArray *
wick_identify_functions (GPtrArray *profiles)
{
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  GPtrArray *results = g_ptr_array_new_with_free_func (g_free);
  Matcher matcher = { .entries = entries, .has_modules = TRUE };

  for (guint p = 0; p < profiles->len; p++)
    {
      const WickProfile *profile = profiles->pdata[p];
      WickFunctionId *ids = wick_column_new0 (WickFunctionId, profile->n_functions);

      for (guint32 i = 0; i < profile->n_functions; i++)
        ids[i].id = i;
      g_ptr_array_add (results, ids);
      matcher.has_modules &= profile->n_modules > 0;
      matcher.has_only_names |= has_only_names (profile);
    }
  if (profiles->len == 1)
    return results;

  list_entries (&matcher, profiles, results);
  identify_files (entries);
  g_array_sort (entries, compare_entries);
  for (guint i = 0, n_equal; i < entries->len; i += n_equal)
    {
      n_equal = count_equal (&g_array_index (entries, Entry, i), entries->len - i, by_name);
      match_name (&matcher, &g_array_index (entries, Entry, i), n_equal);
    }
  return results;
}
