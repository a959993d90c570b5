#include "core/formats/v8/call-nodes.h"

#include "core/util/interner.h"

#include <glib/gi18n.h>

typedef enum
{
  NODE_MENTIONED, /* by a link or a sample, but not yet added */
  NODE_ADDED,
  NODE_ON_PATH, /* between the node being resolved and its root */
  NODE_RESOLVED,
} NodeState;

typedef struct
{
  const char *file;
  guint32 function;
  guint32 parent; /* an index, or WICK_NONE */
  guint32 stack;
  NodeState state;
} Node;

struct _WickCallNodes
{
  WickJsonReader *reader;
  WickInterner ids;
  GArray *nodes;
  GArray *path; /* of indexes */
  GStringChunk *files;
};

WickCallNodes *
wick_call_nodes_new (WickJsonReader *reader)
{
  WickCallNodes self = { reader, WICK_INTERNER_INIT (1), g_array_new (FALSE, FALSE, sizeof (Node)),
                         g_array_new (FALSE, FALSE, sizeof (guint32)), g_string_chunk_new (256) };

  return g_memdup2 (&self, sizeof self);
}

void
wick_call_nodes_free (WickCallNodes *self)
{
  wick_interner_clear (&self->ids);
  g_array_unref (self->nodes);
  g_array_unref (self->path);
  g_string_chunk_free (self->files);
  g_free (self);
}

static guint32
find_index (WickCallNodes *self, gint64 id)
{
  guint32 index = wick_interner_add (&self->ids, (const guint64[]){ id });

  if (index == self->nodes->len)
    g_array_append_vals (self->nodes,
                         &(Node){ NULL, WICK_NONE, WICK_NONE, WICK_NONE, NODE_MENTIONED }, 1);
  return index;
}

static Node *
get_node (WickCallNodes *self, guint32 index)
{
  return &g_array_index (self->nodes, Node, index);
}

static void
fail_as_no_tree (WickCallNodes *self)
{
  wick_json_fail (self->reader, WICK_ERROR_CORRUPT,
                  _ ("The nodes are not a tree: one has two parents, shares its id, or is its own "
                     "ancestor."));
}

void
wick_call_nodes_add (WickCallNodes *self, gint64 id, guint32 function, const char *file)
{
  Node *node = get_node (self, find_index (self, id));

  if (node->state != NODE_MENTIONED && node->function != function)
    fail_as_no_tree (self);
  node->function = function;
  node->file = file != NULL ? g_string_chunk_insert_const (self->files, file) : NULL;
  node->state = NODE_ADDED;
}

void
wick_call_nodes_link (WickCallNodes *self, gint64 parent_id, gint64 id)
{
  guint32 parent = find_index (self, parent_id);
  Node *node = get_node (self, find_index (self, id));

  if (node->parent != WICK_NONE && node->parent != parent)
    fail_as_no_tree (self);
  node->parent = parent;
}

static guint32
push_node (WickCallNodes *self, const Node *node, guint32 line)
{
  WickProfileBuilder *builder = self->reader->builder;
  guint32 caller = node->parent != WICK_NONE ? get_node (self, node->parent)->stack : WICK_NONE;
  WickFrame frame = { .function = node->function, .line = line };

  if (node->function == WICK_NONE)
    return caller;
  frame.file = line != 0 ? node->file : NULL;
  return wick_profile_builder_add_stack (builder, caller,
                                         wick_profile_builder_add_frame (builder, &frame));
}

static void
resolve (WickCallNodes *self, guint32 index)
{
  g_array_set_size (self->path, 0);
  for (; index != WICK_NONE && get_node (self, index)->state == NODE_ADDED;
       index = get_node (self, index)->parent)
    {
      get_node (self, index)->state = NODE_ON_PATH;
      g_array_append_val (self->path, index);
    }
  if (index != WICK_NONE && get_node (self, index)->state == NODE_ON_PATH)
    fail_as_no_tree (self);
  else if (index != WICK_NONE && get_node (self, index)->state == NODE_MENTIONED)
    wick_json_fail_reference (self->reader, self->path->len > 0 ? "parent" : "samples");

  for (guint i = self->path->len; i-- > 0;)
    {
      Node *node = get_node (self, g_array_index (self->path, guint32, i));

      node->stack = push_node (self, node, 0);
      node->state = NODE_RESOLVED;
    }
}

guint32
wick_call_nodes_get_stack (WickCallNodes *self, gint64 id, guint32 line)
{
  guint32 index = find_index (self, id);
  const Node *node = get_node (self, index);

  if (node->state != NODE_RESOLVED)
    resolve (self, index);
  return line != 0 && node->file != NULL ? push_node (self, node, line) : node->stack;
}

guint32
wick_call_nodes_get_function (WickCallNodes *self, gint64 id)
{
  return get_node (self, find_index (self, id))->function;
}
