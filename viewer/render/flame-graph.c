#include "config.h"

#include "render/flame-graph.h"

#include <glib/gi18n.h>

#include "core/util/columns.h"
#include "core/util/text.h"
#include "render/describe.h"

#define WIDEST_WINDOW_PX 2000

typedef struct
{
  WickFlameBox box;
  gboolean startup; /* this node and all its callers */
  guint head;       /* if so, the box that they share */
} Pending;

static const WickFunction *
node_function (WickCallTree *tree, guint32 node)
{
  return &wick_call_tree_get_profile (tree)->functions[wick_call_tree_get_function (tree, node)];
}

static gboolean
is_startup (WickCallTree *tree, guint32 node, gboolean outermost)
{
  const WickFunction *function = node_function (tree, node);
  guint32 child;

  if (wick_function_is_startup (function))
    return TRUE;
  /* _start of a stripped program is known by what it calls. */
  return outermost && function->kind == WICK_FUNCTION_UNNAMED
         && (child = wick_call_tree_get_first_child (tree, node)) != WICK_NONE
         && g_str_has_prefix (node_function (tree, child)->name, "__libc_start_main");
}

static Pending
make_root (WickCallTree *tree, const WickFlameOptions *options)
{
  return (Pending){ .box = { WICK_FLAME_WHOLE, WICK_ROOT_NODE, 0, 0 },
                    .startup = !options->hide_root && !options->show_startup
                               && !wick_call_tree_is_inverted (tree) };
}

static Pending
make_child (WickCallTree *tree, const WickFlameOptions *options, const Pending *parent,
            guint32 node, WickFlameSpan span)
{
  gboolean outermost = parent->box.node == WICK_ROOT_NODE;
  gboolean startup = parent->startup && is_startup (tree, node, outermost);
  gboolean same_row = outermost ? options->hide_root : startup;

  return (Pending){ { span, node, parent->box.row + !same_row, 0 }, startup, parent->head };
}

static double
node_share (WickCallTree *tree, guint32 node)
{
  return wick_amount_share (wick_call_tree_get_total (tree, node),
                            wick_call_tree_get_total (tree, WICK_ROOT_NODE));
}

static int
compare_sizes (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const WickFlameBox *) b)->span.to, ((const WickFlameBox *) a)->span.to);
}

/* Fills `children` with the node and span of each child that is at least `min_share` wide. */
static void
place_children (WickCallTree *tree, const WickFlameOptions *options, const WickFlameBox *parent,
                double min_share, GArray *children)
{
  double whole = wick_call_tree_get_total (tree, WICK_ROOT_NODE).weight, at = parent->span.from;

  g_array_set_size (children, 0);
  for (guint32 node = wick_call_tree_get_first_child (tree, parent->node); node != WICK_NONE;
       node = wick_call_tree_get_next_sibling (tree, node))
    {
      double share = wick_call_tree_get_total (tree, node).weight / whole;
      WickFlameBox child = { { at, at + share }, node, 0, 0 };

      if (share >= min_share)
        g_array_append_val (children, child);
      if (!options->heaviest_first)
        at += share;
    }
  if (!options->heaviest_first)
    return;

  /* All start at the parent's edge so far. The narrow ones that were left out would come last. */
  g_array_sort (children, compare_sizes);
  for (guint i = 0; i < children->len; i++)
    {
      WickFlameBox *child = &g_array_index (children, WickFlameBox, i);

      child->span = (WickFlameSpan){ at, at + node_share (tree, child->node) };
      at = child->span.to;
    }
}

static void
add_box (WickFlameLayout *layout, Pending *item)
{
  gboolean outermost =
      item->box.node != WICK_ROOT_NODE
      && wick_call_tree_get_parent (layout->tree, item->box.node) == WICK_ROOT_NODE;

  if (item->box.node == WICK_ROOT_NODE && layout->options.hide_root)
    return;
  if (item->startup && item->box.node != WICK_ROOT_NODE && !outermost)
    {
      g_array_index (layout->boxes, WickFlameBox, item->head).n_folded++;
      return;
    }
  item->head = layout->boxes->len;
  g_array_append_val (layout->boxes, item->box);
  layout->n_rows = MAX (layout->n_rows, item->box.row + 1);
}

WickFlameLayout *
wick_flame_layout_new (WickCallTree *tree, const WickFlameOptions *options, WickFlameSpan view,
                       double width_px)
{
  WickFlameLayout *layout = g_new0 (WickFlameLayout, 1);
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (Pending));
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (WickFlameBox));
  double pixel = (view.to - view.from) / MAX (width_px, 1);

  layout->tree = g_object_ref (tree);
  if (options != NULL)
    layout->options = *options;
  layout->view = view;
  layout->width_px = width_px;
  layout->boxes = g_array_new (FALSE, FALSE, sizeof (WickFlameBox));

  Pending item = make_root (tree, &layout->options);
  if (wick_call_tree_get_total (tree, WICK_ROOT_NODE).weight > 0)
    g_array_append_val (pending, item);
  while (pending->len > 0)
    {
      item = g_array_index (pending, Pending, pending->len - 1);
      g_array_set_size (pending, pending->len - 1);
      add_box (layout, &item);
      place_children (tree, &layout->options, &item.box, pixel, children);
      for (guint i = children->len; i-- > 0;)
        {
          const WickFlameBox *child = &g_array_index (children, WickFlameBox, i);

          if (MIN (child->span.to, view.to) - MAX (child->span.from, view.from) < pixel / 2)
            continue;

          Pending next = make_child (tree, &layout->options, &item, child->node, child->span);
          g_array_append_val (pending, next);
        }
    }
  return layout;
}

void
wick_flame_layout_free (WickFlameLayout *layout)
{
  g_array_unref (layout->boxes);
  g_object_unref (layout->tree);
  g_free (layout);
}

void
wick_flame_warm_up (WickCallTree *tree)
{
  wick_flame_layout_free (wick_flame_layout_new (tree, NULL, WICK_FLAME_WHOLE, WIDEST_WINDOW_PX));
}

WickFlameBox
wick_flame_locate (WickCallTree *tree, const WickFlameOptions *options, guint32 node)
{
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (WickFlameBox));
  Pending item = make_root (tree, options);

  for (; node != WICK_ROOT_NODE; node = wick_call_tree_get_parent (tree, node))
    g_array_append_val (path, node);
  for (guint depth = path->len; depth-- > 0;)
    {
      node = g_array_index (path, guint32, depth);
      place_children (tree, options, &item.box, node_share (tree, node) * 0.99, children);
      for (guint i = 0; i < children->len; i++)
        if (g_array_index (children, WickFlameBox, i).node == node)
          item = make_child (tree, options, &item, node,
                             g_array_index (children, WickFlameBox, i).span);
    }
  return item.box;
}

WickRect
wick_flame_layout_get_rect (const WickFlameLayout *layout, const WickFlameBox *box,
                            WickFlameOrigin origin)
{
  double scale = layout->width_px / (layout->view.to - layout->view.from);
  double from = MAX (box->span.from, layout->view.from), to = MIN (box->span.to, layout->view.to);

  return (WickRect){ origin.x + (from - layout->view.from) * scale,
                     origin.y
                         + (layout->options.flipped ? -1. - box->row : box->row) * origin.row_px,
                     (to - from) * scale, origin.row_px };
}

const WickFlameBox *
wick_flame_layout_pick (const WickFlameLayout *layout, WickFlameOrigin origin, double x, double y)
{
  for (guint i = 0; i < layout->boxes->len; i++)
    {
      const WickFlameBox *box = &g_array_index (layout->boxes, WickFlameBox, i);

      if (wick_rect_contains (wick_flame_layout_get_rect (layout, box, origin), x, y))
        return box;
    }
  return NULL;
}

WickFrameStyle
wick_flame_layout_get_style (const WickFlameLayout *layout, const WickFlameBox *box,
                             const WickPalette *palette)
{
  const WickFlameOptions *options = &layout->options;
  WickCallTree *tree = layout->tree;
  WickFrameStyle style = { wick_palette_tint (palette, 0.09), WICK_TEXT_PLAIN };

  if (box->node != WICK_ROOT_NODE)
    {
      guint32 function = wick_call_tree_get_function (tree, box->node);

      if (box->n_folded == 0 || (options->matches != NULL && options->matches[function]))
        style = wick_frame_style (palette, wick_call_tree_get_profile (tree), function,
                                  wick_call_tree_is_inlined (tree, box->node), options->matches);
    }
  if (options->get_color != NULL)
    style.fill = options->get_color (tree, box->node, palette, options->data);
  return style;
}

char *
wick_flame_layout_describe (const WickFlameLayout *layout, const WickFlameBox *box)
{
  WickCallTree *tree = layout->tree;
  guint32 node = box->node;

  if (layout->options.get_tooltip != NULL)
    return layout->options.get_tooltip (tree, node, layout->options.data);

  g_autofree char *description = wick_describe_node (tree, node);
  GString *tip = g_string_new (description);

  for (guint i = 0; i < box->n_folded; i++)
    {
      g_autoptr (GArray) children = wick_call_tree_get_heaviest_children (tree, node);

      if (children->len == 0 || !is_startup (tree, g_array_index (children, guint32, 0), FALSE))
        break;
      node = g_array_index (children, guint32, 0);
      wick_tip_take_row (tip, i == 0 ? _ ("With") : " ",
                         g_strdup (node_function (tree, node)->name));
    }
  return g_string_free (tip, FALSE);
}

static void
paint_box (const WickFlameLayout *layout, const WickFlameBox *box, WickPainter *painter,
           WickRect rect)
{
  WickCallTree *tree = layout->tree;
  WickFrameStyle style = wick_flame_layout_get_style (layout, box, &painter->palette);
  const char *name =
      box->node == WICK_ROOT_NODE ? _ ("All") : node_function (tree, box->node)->short_name;
  WickAmount total = wick_call_tree_get_total (tree, box->node);
  g_autofree char *note = NULL, *folded = NULL;

  if (box->n_folded > 0)
    folded = g_strdup_printf (
        ngettext ("%s + %u start-up frame", "%s + %u start-up frames", box->n_folded), name,
        box->n_folded);
  if (layout->options.get_figure != NULL)
    note = layout->options.get_figure (tree, box->node, layout->options.data);
  else if (box->node == WICK_ROOT_NODE)
    note = wick_format_weight (wick_call_tree_get_profile (tree), total.weight);
  else if (rect.width > 5 * rect.height)
    note = wick_format_share (
        wick_amount_share (total, wick_analysis_get_total (wick_call_tree_get_analysis (tree))));
  wick_frame_paint (painter, rect, style, folded != NULL ? folded : name, note);
}

void
wick_flame_layout_paint (const WickFlameLayout *layout, WickPainter *painter,
                         WickFlameOrigin origin, double height_px, guint32 selected)
{
  guint32 function =
      selected != WICK_NONE ? wick_call_tree_get_function (layout->tree, selected) : WICK_NONE;

  for (guint i = 0; i < layout->boxes->len; i++)
    {
      const WickFlameBox *box = &g_array_index (layout->boxes, WickFlameBox, i);
      WickRect rect = wick_flame_layout_get_rect (layout, box, origin);

      if (rect.y + rect.height <= 0 || rect.y >= height_px)
        continue;
      paint_box (layout, box, painter, rect);
      if (function != WICK_NONE && rect.width > 4
          && wick_call_tree_get_function (layout->tree, box->node) == function)
        wick_frame_paint_selection (painter, rect, TRUE);
    }

  if (function != WICK_NONE)
    {
      WickFlameBox box = wick_flame_locate (layout->tree, &layout->options, selected);

      if (box.span.to > layout->view.from && box.span.from < layout->view.to)
        wick_frame_paint_selection (painter, wick_flame_layout_get_rect (layout, &box, origin),
                                    FALSE);
    }
}
