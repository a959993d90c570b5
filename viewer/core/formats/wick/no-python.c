#include "core/formats/wick/no-python.h"

#include <glib/gi18n.h>

char *
wick_describe_no_python (const WickNoPythonRecord *record)
{
  g_autofree char *name = record->major != 0
                              ? g_strdup_printf ("Python %u.%u", record->major, record->minor)
                              : g_strdup ("Python");

  if (record->reason == WICK_NO_PYTHON_UNREADABLE)
    return g_strdup_printf (
        _ ("%s has only native frames, because a sandbox forbids the call process_vm_readv."),
        name);
  if (record->reason == WICK_NO_PYTHON_UNTRACED)
    return g_strdup_printf (_ ("%s has only native frames, because Wick may not trace the process. "
                               "Start it with wick record, or attach as root."),
                            name);
  if (record->reason == WICK_NO_PYTHON_UNKNOWN_BUILD)
    return g_strdup_printf (_ ("%s has only native frames, because it is a special build, such as "
                               "one without the GIL."),
                            name);
  return g_strdup_printf (_ ("%s has only native frames, because Wick reads the frames of versions "
                             "3.9 to 3.15 only."),
                          name);
}
