#include "support/scratch.h"

#include <ftw.h>
#include <glib/gstdio.h>

char *
enter_scratch_folder (void)
{
  g_autoptr (GError) error = NULL;
  char *folder = g_dir_make_tmp ("wick-XXXXXX", &error);

  g_assert_no_error (error);
  g_assert_no_errno (g_chdir (folder));
  return folder;
}

static int
remove_entry (const char *path, const struct stat *info, int type, struct FTW *walk)
{
  return g_remove (path);
}

void
leave_scratch_folder (char *folder)
{
  g_assert_no_errno (g_chdir ("/"));
  nftw (folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  g_free (folder);
}
