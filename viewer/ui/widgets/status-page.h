/* What stands in for a view that has nothing to show: why, and what to do about it. */
#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

#define WICK_TYPE_STATUS_PAGE (wick_status_page_get_type ())
G_DECLARE_FINAL_TYPE (WickStatusPage, wick_status_page, WICK, STATUS_PAGE, GtkScrolledWindow)

/* All is plain text, and all after the title may be NULL. */
typedef struct
{
  const char *icon;
  const char *title;
  const char *description;
  const char *code; /* to copy */
  const char *button;
  const char *action; /* the button's */
  GVariant *target;   /* of the action; floating, or NULL */
} WickStatus;

void wick_status_page_set (WickStatusPage *self, const WickStatus *status);

G_END_DECLS
