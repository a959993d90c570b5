/* A call tree whose nodes have ids. A file may list them in any order, and link them from either
 * side, so their stacks are worked out only when a sample asks for one. */
#pragma once

#include "core/formats/common/json-reader.h"

typedef struct _WickCallNodes WickCallNodes;

WickCallNodes *wick_call_nodes_new (WickJsonReader *reader);
void wick_call_nodes_free (WickCallNodes *nodes);

/* `function` is WICK_NONE for a root that is no part of any stack. `file` may be NULL. */
void wick_call_nodes_add (WickCallNodes *nodes, gint64 id, guint32 function, const char *file);
void wick_call_nodes_link (WickCallNodes *nodes, gint64 parent_id, gint64 id);

/* Call these only after all nodes are added and linked. `line` is the one being run, or 0. */
guint32 wick_call_nodes_get_stack (WickCallNodes *nodes, gint64 id, guint32 line);
guint32 wick_call_nodes_get_function (WickCallNodes *nodes, gint64 id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickCallNodes, wick_call_nodes_free)
