/* A flame graph of any call tree, with zoom, tooltips and arrow keys. It knows no document.
 *
 * Signals: `selected (WickFlameView *, guint node)` when the user picks a node, or WICK_NONE, and
 * `activated (WickFlameView *, guint node)` on a double click, after zooming to it. */
#pragma once

#include "render/flame-graph.h"
#include "ui/widgets/canvas.h"

G_BEGIN_DECLS

#define WICK_TYPE_FLAME_VIEW (wick_flame_view_get_type ())
G_DECLARE_FINAL_TYPE (WickFlameView, wick_flame_view, WICK, FLAME_VIEW, WickCanvas)

/* `tree` may be NULL. The zoom stays if the new tree has the same shape. What `options`
 * points to must last until the next call. Clears the selection. */
void wick_flame_view_set_tree (WickFlameView *self, WickCallTree *tree,
                               const WickFlameOptions *options);
WickCallTree *wick_flame_view_get_tree (WickFlameView *self);
/* With `reveal`, scrolls and zooms as needed to show the node. */
void wick_flame_view_set_selected (WickFlameView *self, guint32 node, gboolean reveal);
void wick_flame_view_zoom_to_node (WickFlameView *self, guint32 node);

G_END_DECLS
