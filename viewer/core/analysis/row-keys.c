#include "core/analysis/row-keys.h"

void
wick_put_uint (GByteArray *out, guint64 value)
{
  guint8 bytes[WICK_UINT_MAX_BYTES];

  g_byte_array_append (out, bytes, wick_encode_uint (bytes, value) - bytes);
}

void
wick_put_text (GByteArray *out, const char *text)
{
  WickBytes bytes = wick_bytes_of (text != NULL ? text : "");

  wick_put_uint (out, bytes.size);
  g_byte_array_append (out, (const guint8 *) bytes.data, bytes.size);
}

static void
put_module (GByteArray *key, const WickProfile *profile, guint32 row)
{
  wick_put_text (key, row != WICK_NONE ? profile->modules[row].path : NULL);
  wick_put_text (key, row != WICK_NONE ? profile->modules[row].build_id : NULL);
}

static void
put_function (GByteArray *key, const WickProfile *profile, guint32 row)
{
  const WickFunction *function = &profile->functions[row];

  wick_put_text (key, function->name);
  wick_put_uint (key, function->kind == WICK_FUNCTION_LABEL);
  put_module (key, profile, function->module);
  wick_put_text (key, function->file);
  wick_put_uint (key, function->line);
}

static void
put_process (GByteArray *key, const WickProfile *profile, guint32 row)
{
  wick_put_uint (key, profile->processes[row].pid);
  wick_put_uint (key, profile->processes[row].start_ns);
}

static void
put_thread (GByteArray *key, const WickProfile *profile, guint32 row)
{
  put_process (key, profile, profile->threads[row].process);
  wick_put_uint (key, profile->threads[row].tid);
  wick_put_uint (key, profile->threads[row].start_ns);
}

static void
put_marker (GByteArray *key, const WickProfile *profile, guint32 row)
{
  const WickMarker *marker = &profile->markers[row];

  wick_put_uint (key, marker->start_ns);
  wick_put_text (key, profile->marker_names[marker->name]);
  put_thread (key, profile, marker->thread);
}

static void
make_key (GByteArray *key, const WickProfile *profile, WickKeyKind kind, guint32 row)
{
  static void (*const writers[]) (GByteArray *, const WickProfile *, guint32) = {
    [WICK_KEY_FUNCTION] = put_function, [WICK_KEY_MODULE] = put_module,
    [WICK_KEY_THREAD] = put_thread,     [WICK_KEY_PROCESS] = put_process,
    [WICK_KEY_MARKER] = put_marker,
  };

  writers[kind](g_byte_array_set_size (key, 0), profile, row);
}

void
wick_put_row_keys (GByteArray *out, const WickProfile *profile, WickKeyKind kind,
                   const GArray *rows)
{
  g_autoptr (GByteArray) key = g_byte_array_new ();

  wick_put_uint (out, rows->len);
  for (guint i = 0; i < rows->len; i++)
    {
      make_key (key, profile, kind, g_array_index (rows, guint32, i));
      wick_put_uint (out, key->len);
      g_byte_array_append (out, key->data, key->len);
    }
}

static guint
hash_key (gconstpointer data)
{
  const WickBytes *key = data;
  guint hash = 0;

  for (gsize i = 0; i < key->size; i++)
    hash = hash * 33 + (guint8) key->data[i];
  return hash;
}

static gboolean
is_same_key (gconstpointer a, gconstpointer b)
{
  const WickBytes *x = a, *y = b;

  return x->size == y->size && memcmp (x->data, y->data, x->size) == 0;
}

/* One pass over the rows finds all keys. Of rows with the same key, the first counts. */
GArray *
wick_take_row_keys (WickDecoder *in, const WickProfile *profile, WickKeyKind kind)
{
  const guint32 n_rows[] = {
    [WICK_KEY_FUNCTION] = profile->n_functions, [WICK_KEY_MODULE] = profile->n_modules,
    [WICK_KEY_THREAD] = profile->n_threads,     [WICK_KEY_PROCESS] = profile->n_processes,
    [WICK_KEY_MARKER] = profile->n_markers,
  };
  g_autoptr (GArray) keys = g_array_new (FALSE, FALSE, sizeof (WickBytes));
  g_autoptr (GHashTable) found = g_hash_table_new (hash_key, is_same_key);
  g_autoptr (GByteArray) key = g_byte_array_new ();
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (guint32));
  guint n_missing;

  for (guint64 n_keys = wick_decode_uint (in); n_keys > 0 && !in->failed; n_keys--)
    g_array_append_vals (keys, (WickBytes[]){ wick_decode_bytes (in) }, 1);
  for (guint i = 0; i < keys->len; i++)
    g_hash_table_insert (found, &g_array_index (keys, WickBytes, i), GUINT_TO_POINTER (WICK_NONE));

  n_missing = g_hash_table_size (found);
  for (guint32 row = 0; row < n_rows[kind] && n_missing > 0; row++)
    {
      gpointer wanted, earlier;

      make_key (key, profile, kind, row);
      if (g_hash_table_lookup_extended (found, &(WickBytes){ (const char *) key->data, key->len },
                                        &wanted, &earlier)
          && GPOINTER_TO_UINT (earlier) == WICK_NONE)
        {
          g_hash_table_insert (found, wanted, GUINT_TO_POINTER (row));
          n_missing--;
        }
    }
  for (guint i = 0; i < keys->len; i++)
    {
      guint32 row =
          GPOINTER_TO_UINT (g_hash_table_lookup (found, &g_array_index (keys, WickBytes, i)));

      g_array_append_val (rows, row);
    }
  return rows;
}
