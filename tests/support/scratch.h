/* A temporary working folder for tests that make files. */
#pragma once

/* Makes an empty folder, changes into it and returns its path. */
char *enter_scratch_folder (void);
/* Changes to the root folder, removes `folder` with all that it holds, and frees the path. */
void leave_scratch_folder (char *folder);
