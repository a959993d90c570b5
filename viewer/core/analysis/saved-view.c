#include "core/analysis/saved-view.h"

#include "core/analysis/row-keys.h"
#include "core/util/error.h"

#include <glib/gi18n.h>

#define MAX_VIEW_BYTES (16 << 20)

enum
{
  FLAG_INVERTED = 1,
  FLAG_ONLY_MY_CODE = 2,
  FLAG_SHOWS_SOURCE = 4,
  FLAG_RANGE = 8,
  FLAG_DURING = 16,
};

/* The file has these numbers for the kinds of transform. */
G_STATIC_ASSERT (WICK_TRANSFORM_COLLAPSE_LIBRARY == 5 && WICK_TRANSFORM_FOCUS_SUBTREE == 6
                 && WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE == 7);

/* The functions or modules that a view names. The view refers to each by its place in `rows`. */
typedef struct
{
  GArray *rows;
  GHashTable *places; /* by row, plus one */
} Table;

static GArray *
new_rows (void)
{
  return g_array_new (FALSE, FALSE, sizeof (guint32));
}

/* Writes the number of rows, and the place of each in the table. */
static void
put_places (GByteArray *out, Table *table, const guint32 *rows, guint n_rows)
{
  wick_put_uint (out, n_rows);
  for (guint i = 0; i < n_rows; i++)
    {
      gpointer row = GUINT_TO_POINTER (rows[i]);

      if (!g_hash_table_contains (table->places, row))
        g_hash_table_insert (table->places, row,
                             GUINT_TO_POINTER (g_array_append_val (table->rows, rows[i])->len));
      wick_put_uint (out, GPOINTER_TO_UINT (g_hash_table_lookup (table->places, row)) - 1);
    }
}

static void
put_transforms (GByteArray *out, const GArray *transforms, Table *functions, Table *modules)
{
  wick_put_uint (out, transforms->len);
  for (guint i = 0; i < transforms->len; i++)
    {
      const WickTransform *transform = &g_array_index (transforms, WickTransform, i);

      g_return_if_fail (transform->regex == NULL);
      wick_put_uint (out, transform->kind * 2 + (transform->path_is_own_code != FALSE));
      if (transform->path != NULL)
        put_places (out, functions, (const guint32 *) transform->path->data, transform->path->len);
      else
        put_places (out, transform->kind == WICK_TRANSFORM_COLLAPSE_LIBRARY ? modules : functions,
                    &transform->target, 1);
    }
}

static void
put_settings (GByteArray *out, const WickSavedView *view, const WickProfile *profile)
{
  const WickFilter *filter = view->filter;
  gboolean has_range = wick_filter_has_range (filter);

  wick_put_uint (
      out, (view->inverted ? FLAG_INVERTED : 0) | (filter->only_my_code ? FLAG_ONLY_MY_CODE : 0)
               | (view->shows_source ? FLAG_SHOWS_SOURCE : 0) | (has_range ? FLAG_RANGE : 0)
               | (filter->during != WICK_NONE ? FLAG_DURING : 0));
  wick_put_text (out, profile->measures[view->measure].name);
  wick_put_text (out, view->page);
  wick_put_text (out, view->search);
  wick_put_text (out, filter->during != WICK_NONE ? profile->marker_names[filter->during] : NULL);
  wick_put_uint (out, has_range ? MAX (filter->from_ns, 0) : 0);
  wick_put_uint (out, has_range ? MIN (filter->to_ns, profile->duration_ns) : 0);
  wick_put_uint (out, view->zoom_from_ns);
  wick_put_uint (out, view->zoom_to_ns);
}

GBytes *
wick_saved_view_encode (const WickSavedView *view, const WickProfile *profile, GError **error)
{
  g_autoptr (GArray) function_rows = new_rows (), module_rows = new_rows (), markers = new_rows ();
  g_autoptr (GHashTable) function_places = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) module_places = g_hash_table_new (NULL, NULL);
  g_autoptr (GByteArray) out = g_byte_array_new (), references = g_byte_array_new ();
  Table functions = { function_rows, function_places }, modules = { module_rows, module_places };

  put_transforms (references, view->filter->transforms, &functions, &modules);
  put_places (references, &functions, &view->function, view->function != WICK_NONE);
  put_places (references, &functions, view->path != NULL ? (guint32 *) view->path->data : NULL,
              view->path != NULL ? view->path->len : 0);
  g_array_append_vals (markers, &view->marker, view->marker != WICK_NONE);

  put_settings (out, view, profile);
  wick_put_row_keys (out, profile, WICK_KEY_THREAD, view->filter->threads);
  wick_put_row_keys (out, profile, WICK_KEY_PROCESS, view->filter->processes);
  wick_put_row_keys (out, profile, WICK_KEY_MARKER, markers);
  wick_put_row_keys (out, profile, WICK_KEY_MODULE, module_rows);
  wick_put_row_keys (out, profile, WICK_KEY_FUNCTION, function_rows);
  g_byte_array_append (out, references->data, references->len);

  if (out->len <= MAX_VIEW_BYTES && view->filter->transforms->len <= WICK_MAX_SAVED_TRANSFORMS
      && strlen (view->search) <= WICK_MAX_STRING_BYTES)
    return g_byte_array_free_to_bytes (g_steal_pointer (&out));
  g_set_error_literal (
      error, WICK_ERROR, WICK_ERROR_LIMIT,
      _ ("The view is too large to be saved. Remove some filters, or shorten the search."));
  return NULL;
}

static char *
take_text (WickDecoder *in)
{
  WickBytes text = wick_decode_bytes (in);

  return g_utf8_make_valid (text.data, (gssize) text.size);
}

static gint64
take_time_ns (WickDecoder *in)
{
  guint64 time_ns = wick_decode_uint (in);

  return MIN (time_ns, (guint64) G_MAXINT64);
}

static void
take_times (WickDecoder *in, WickSavedView *view, const WickProfile *profile, gboolean has_range)
{
  gint64 from_ns = take_time_ns (in), to_ns = take_time_ns (in);
  gint64 zoom_from_ns = take_time_ns (in), zoom_to_ns = take_time_ns (in);

  if (has_range && from_ns < to_ns && to_ns <= profile->duration_ns)
    {
      view->filter->from_ns = from_ns;
      view->filter->to_ns = to_ns;
    }
  else
    view->is_partial |= has_range;
  if (zoom_from_ns < zoom_to_ns && zoom_to_ns <= profile->duration_ns)
    {
      view->zoom_from_ns = zoom_from_ns;
      view->zoom_to_ns = zoom_to_ns;
    }
}

static void
take_settings (WickDecoder *in, WickSavedView *view, const WickProfile *profile)
{
  guint64 flags = wick_decode_uint (in);
  g_autofree char *measure = take_text (in), *during = NULL;

  view->inverted = (flags & FLAG_INVERTED) != 0;
  view->filter->only_my_code = (flags & FLAG_ONLY_MY_CODE) != 0;
  view->shows_source = (flags & FLAG_SHOWS_SOURCE) != 0;
  view->measure = wick_profile_find_measure (profile, measure);
  if (view->measure == WICK_NONE)
    {
      view->measure = profile->default_measure;
      view->is_partial = TRUE;
    }
  view->page = take_text (in);
  view->search = take_text (in);
  if (strlen (view->search) > WICK_MAX_STRING_BYTES)
    wick_decoder_fail (in);
  during = take_text (in);
  if (flags & FLAG_DURING)
    {
      view->filter->during = wick_profile_find_marker_name (profile, during);
      view->is_partial |= view->filter->during == WICK_NONE;
    }
  take_times (in, view, profile, (flags & FLAG_RANGE) != 0);
}

/* Appends the rows that the profile has to `rows`, each once. */
static void
take_known_rows (WickDecoder *in, WickSavedView *view, const WickProfile *profile, WickKeyKind kind,
                 GArray *rows)
{
  g_autoptr (GArray) all = wick_take_row_keys (in, profile, kind);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < all->len; i++)
    {
      guint32 row = g_array_index (all, guint32, i);

      if (row == WICK_NONE)
        view->is_partial = TRUE;
      else if (g_hash_table_add (seen, GUINT_TO_POINTER (row)))
        g_array_append_val (rows, row);
    }
}

/* Returns NULL if the list is empty, or if the profile lacks one of its rows. */
static GArray *
take_places (WickDecoder *in, WickSavedView *view, const GArray *table)
{
  g_autoptr (GArray) rows = new_rows ();
  gboolean has_all = TRUE;

  for (guint64 n_rows = wick_decode_uint (in); n_rows > 0 && !in->failed; n_rows--)
    {
      guint64 place = wick_decode_uint (in);
      guint32 row = place < table->len ? g_array_index (table, guint32, place) : WICK_NONE;

      has_all &= row != WICK_NONE;
      g_array_append_val (rows, row);
    }
  view->is_partial |= !has_all;
  return has_all && rows->len > 0 ? g_steal_pointer (&rows) : NULL;
}

static void
take_transform (WickDecoder *in, WickSavedView *view, const GArray *functions,
                const GArray *modules)
{
  guint64 code = wick_decode_uint (in), kind = code / 2;
  g_autoptr (GArray) rows =
      take_places (in, view, kind == WICK_TRANSFORM_COLLAPSE_LIBRARY ? modules : functions);
  GArray *transforms = view->filter->transforms;

  if (rows == NULL || kind > WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE)
    view->is_partial = TRUE;
  else if (kind <= WICK_TRANSFORM_COLLAPSE_LIBRARY)
    wick_filter_add_transform (view->filter, kind, g_array_index (rows, guint32, 0));
  else
    {
      wick_filter_add_path_transform (view->filter, kind, rows);
      g_array_index (transforms, WickTransform, transforms->len - 1).path_is_own_code = code % 2;
    }
}

static void
take_transforms_and_selection (WickDecoder *in, WickSavedView *view, const WickProfile *profile)
{
  g_autoptr (GArray) modules = wick_take_row_keys (in, profile, WICK_KEY_MODULE);
  g_autoptr (GArray) functions = wick_take_row_keys (in, profile, WICK_KEY_FUNCTION);
  g_autoptr (GArray) selected = NULL;
  guint64 n_transforms = wick_decode_uint (in);

  if (n_transforms > WICK_MAX_SAVED_TRANSFORMS)
    wick_decoder_fail (in);
  for (; n_transforms > 0 && !in->failed; n_transforms--)
    take_transform (in, view, functions, modules);
  selected = take_places (in, view, functions);
  view->function = selected != NULL ? g_array_index (selected, guint32, 0) : WICK_NONE;
  view->path = take_places (in, view, functions);
  if (view->path != NULL
      && g_array_index (view->path, guint32, view->path->len - 1) != view->function)
    g_clear_pointer (&view->path, g_array_unref);
}

WickSavedView *
wick_saved_view_decode (GBytes *bytes, const WickProfile *profile)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (bytes, &size);
  g_autoptr (GArray) markers = NULL;
  WickSavedView *view;
  WickDecoder in;

  if (size == 0 || size > MAX_VIEW_BYTES)
    return NULL;
  in = (WickDecoder){ data, data + size, FALSE };
  view = g_new0 (WickSavedView, 1);
  view->filter = wick_filter_new ();
  markers = new_rows ();
  take_settings (&in, view, profile);
  take_known_rows (&in, view, profile, WICK_KEY_THREAD, view->filter->threads);
  take_known_rows (&in, view, profile, WICK_KEY_PROCESS, view->filter->processes);
  take_known_rows (&in, view, profile, WICK_KEY_MARKER, markers);
  view->marker = markers->len > 0 ? g_array_index (markers, guint32, 0) : WICK_NONE;
  take_transforms_and_selection (&in, view, profile);
  if (in.failed)
    g_clear_pointer (&view, wick_saved_view_free);
  return view;
}

void
wick_saved_view_free (WickSavedView *view)
{
  wick_filter_free (view->filter);
  g_free (view->search);
  g_free (view->page);
  g_clear_pointer (&view->path, g_array_unref);
  g_free (view);
}
