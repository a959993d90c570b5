#include "ui/widgets/canvas-accessible.h"

typedef struct
{
  GtkWidgetAccessible parent_instance;
  AtkObject *item;
} WickCanvasAccessible;

typedef GtkWidgetAccessibleClass WickCanvasAccessibleClass;

static void selection_init (AtkSelectionIface *iface);

G_DEFINE_TYPE_WITH_CODE (WickCanvasAccessible, wick_canvas_accessible, GTK_TYPE_WIDGET_ACCESSIBLE,
                         G_IMPLEMENT_INTERFACE (ATK_TYPE_SELECTION, selection_init))

#define ITEM(object) (((WickCanvasAccessible *) (object))->item)

static int
get_n_children (AtkObject *accessible)
{
  return ITEM (accessible) != NULL;
}

static AtkObject *
ref_child (AtkObject *accessible, int index)
{
  return index == 0 && ITEM (accessible) != NULL ? g_object_ref (ITEM (accessible)) : NULL;
}

static int
get_selection_count (AtkSelection *selection)
{
  return get_n_children (ATK_OBJECT (selection));
}

static AtkObject *
ref_selection (AtkSelection *selection, int index)
{
  return ref_child (ATK_OBJECT (selection), index);
}

static gboolean
is_child_selected (AtkSelection *selection, int index)
{
  return index == 0 && ITEM (selection) != NULL;
}

static void
remove_item (AtkObject *accessible)
{
  g_autoptr (AtkObject) item = g_steal_pointer (&ITEM (accessible));

  if (item == NULL)
    return;
  g_signal_emit_by_name (accessible, "children-changed::remove", 0, item);
  atk_object_set_parent (item, NULL);
}

void
wick_canvas_accessible_set_selection (AtkObject *accessible, const char *name)
{
  AtkObject *item = ITEM (accessible);

  if (g_strcmp0 (name, item != NULL ? atk_object_get_name (item) : NULL) == 0)
    return;

  remove_item (accessible);
  if (name != NULL)
    {
      item = ITEM (accessible) = g_object_new (ATK_TYPE_OBJECT, NULL);
      atk_object_set_name (item, name);
      atk_object_set_role (item, ATK_ROLE_LIST_ITEM);
      atk_object_set_parent (item, accessible);
      g_signal_emit_by_name (accessible, "children-changed::add", 0, item);
      g_signal_emit_by_name (accessible, "active-descendant-changed", item);
    }
  g_signal_emit_by_name (accessible, "selection-changed");
}

static void
initialize (AtkObject *accessible, gpointer widget)
{
  ATK_OBJECT_CLASS (wick_canvas_accessible_parent_class)->initialize (accessible, widget);
  accessible->role = ATK_ROLE_LIST_BOX;
  /* The item holds a reference to its parent, so neither is freed unless the item is removed. */
  g_signal_connect_object (widget, "destroy", G_CALLBACK (remove_item), accessible,
                           G_CONNECT_SWAPPED);
}

static void
selection_init (AtkSelectionIface *iface)
{
  iface->get_selection_count = get_selection_count;
  iface->ref_selection = ref_selection;
  iface->is_child_selected = is_child_selected;
}

static void
wick_canvas_accessible_class_init (WickCanvasAccessibleClass *klass)
{
  AtkObjectClass *atk_class = ATK_OBJECT_CLASS (klass);

  atk_class->initialize = initialize;
  atk_class->get_n_children = get_n_children;
  atk_class->ref_child = ref_child;
}

static void
wick_canvas_accessible_init (WickCanvasAccessible *self)
{
}
