/* WickFlameView shows any call tree as a flame graph, with zoom, tooltips and keyboard navigation.
 * It does not use a document, so the comparison window can use it too.
 *
 * It emits `selected (WickFlameView *, guint node)` when the user selects a node; `node` is
 * WICK_NONE if the selection was cleared. On a double click it zooms to the node and emits
 * `activated (WickFlameView *, guint node)`. */
#pragma once

#include "render/flame-graph.h"
#include "ui/widgets/canvas.h"

G_BEGIN_DECLS

#define WICK_TYPE_FLAME_VIEW (wick_flame_view_get_type ())
G_DECLARE_FINAL_TYPE (WickFlameView, wick_flame_view, WICK, FLAME_VIEW, WickCanvas)

/* Shows `tree`, which may be NULL, and clears the selection. The zoom is kept if the new tree has
 * the same shape as the old one. The data that `options` points to must stay valid until the next
 * call. */
void wick_flame_view_set_tree (WickFlameView *self, WickCallTree *tree,
                               const WickFlameOptions *options);
WickCallTree *wick_flame_view_get_tree (WickFlameView *self);
/* With `reveal`, scrolls and zooms as needed to show the node. */
void wick_flame_view_set_selected (WickFlameView *self, guint32 node, gboolean reveal);
void wick_flame_view_zoom_to_node (WickFlameView *self, guint32 node);

G_END_DECLS
