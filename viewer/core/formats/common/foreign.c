#include "core/formats/common/foreign.h"

#include "core/util/error.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#define MAX_GUESSED_BYTES 4096
#define MAGIC(text)                                                                                \
  {                                                                                                \
    text, sizeof (text) - 1                                                                        \
  }

static const char packed[] =
    N_ ("This file is packed with something other than gzip. Unpack it first.");
static const char picture[] =
    N_ ("This is a picture or a web page. Open the profile that it was made from.");

static const struct
{
  WickBytes magic;
  const char *message;
} kinds[] = {
  { MAGIC ("\177ELF"), N_ ("This is an ELF program or library, not a profile. To profile a "
                           "program, run “wick record PROGRAM”.") },
  { MAGIC ("gmon\1\0\0\0"), N_ ("This is a gprof file. Open it with gprof.") },
  { MAGIC ("FLR\0"),
    N_ ("This is a Java Flight Recorder file. Convert it to folded stacks first.") },
  { MAGIC ("# callgrind format"), N_ ("This is a Callgrind file. Open it with KCachegrind.") },
  { MAGIC ("PK\3\4"), packed },
  { MAGIC ("\3757zXZ"), packed },
  { MAGIC ("\x28\xb5\x2f\xfd"), packed },
  { MAGIC ("BZh91AY"), packed },
  { MAGIC ("\x89PNG"), picture },
  { MAGIC ("<?xml "), picture },
  { MAGIC ("<svg "), picture },
  { MAGIC ("<!DOCTYPE "), picture },
};

static const char *
describe (WickBytes start)
{
  static const char zeros[64];

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (start.size >= kinds[i].magic.size
        && memcmp (start.data, kinds[i].magic.data, kinds[i].magic.size) == 0)
      return _ (kinds[i].message);
  if (start.size >= sizeof zeros && memcmp (start.data, zeros, sizeof zeros) == 0)
    return _ ("The file starts with nothing but zeros, so it is damaged or not a profile.");
  return NULL;
}

gboolean
wick_check_foreign (WickBytes start, GError **error)
{
  const char *message = describe (start);

  if (message != NULL)
    g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FOREIGN, message);
  return message == NULL;
}

void
wick_set_unknown_format_error (WickBytes content, GError **error)
{
  g_autofree char *type = NULL, *description = NULL;

  /* If GIO first looks up its folders after a guess, it leaks the tables that the guess loaded. */
  g_content_type_get_mime_dirs ();
  type = g_content_type_guess (NULL, (const guchar *) content.data,
                               MIN (content.size, MAX_GUESSED_BYTES), NULL);
  description = g_content_type_get_description (type);
  g_set_error (error, WICK_ERROR, WICK_ERROR_FOREIGN,
               /* Translators: the system's name for a kind of file, such as “Tar archive”. */
               _ ("This is not a profile that Wick reads. Its type is “%s”. “man wick” lists the "
                  "formats."),
               description);
}
