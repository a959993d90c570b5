/* Assertions that name the caller's line, and show the whole text when they fail. */
#pragma once

#include "support/fixture.h"

#include <string.h>

#define assert_contains(text, part)                                                                \
  G_STMT_START                                                                                     \
  {                                                                                                \
    const char *text_ = (text), *part_ = (part);                                                   \
                                                                                                   \
    if (strstr (text_, part_) == NULL)                                                             \
      g_error ("%s: “%s” is not in:\n%s", G_STRLOC, part_, text_);                                 \
  }                                                                                                \
  G_STMT_END

/* `expected` is as fixture_fold() gives it. */
#define assert_folds_to(profile, expected)                                                         \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autofree char *folded_ = fixture_fold (profile);                                             \
    g_assert_cmpstr (folded_, ==, expected);                                                       \
  }                                                                                                \
  G_STMT_END
