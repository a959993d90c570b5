/* WickStatusPage replaces a view that has nothing to show. It says why, and what the user can
 * do. */
#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

#define WICK_TYPE_STATUS_PAGE (wick_status_page_get_type ())
G_DECLARE_FINAL_TYPE (WickStatusPage, wick_status_page, WICK, STATUS_PAGE, GtkScrolledWindow)

/* The strings are plain text, not markup. Every field after `title` may be NULL. */
typedef struct
{
  const char *icon;
  const char *title;
  const char *description;
  const char *code; /* A command or code that the user can copy. */
  const char *button;
  const char *action; /* The action that the button activates. */
  GVariant *target;   /* The action's parameter, as a floating reference. */
} WickStatus;

void wick_status_page_set (WickStatusPage *self, const WickStatus *status);

G_END_DECLS
