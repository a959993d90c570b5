/* WickSourceChoice lists the source files that a save can store, by their real paths, each with a
 * tick. At first only those are ticked that the profile holds already. */
#pragma once

#include <gtk/gtk.h>

#include "core/source/embed.h"

G_BEGIN_DECLS

#define WICK_TYPE_SOURCE_CHOICE (wick_source_choice_get_type ())
G_DECLARE_FINAL_TYPE (WickSourceChoice, wick_source_choice, WICK, SOURCE_CHOICE, GtkBox)

/* `candidates` is from wick_find_source_candidates(), and must outlive the widget. */
GtkWidget *wick_source_choice_new (GPtrArray *candidates);
/* Returns the WickStoredSource of each ticked file. The candidates own them. */
GPtrArray *wick_source_choice_list_ticked (WickSourceChoice *self);

G_END_DECLS
