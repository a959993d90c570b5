/* A flame graph as a file. */
#pragma once

#include "core/formats/export.h"
#include "render/flame-graph.h"

G_BEGIN_DECLS

/* `options` and `title` may be NULL. The SVG needs no other file, keeps names as text, has a hover
 * title for each box and is the same in every locale. */
gboolean wick_picture_write_svg (WickCallTree *tree, const WickFlameOptions *options,
                                 const char *title, GOutputStream *stream,
                                 GCancellable *cancellable, GError **error);
gboolean wick_picture_write_png (WickCallTree *tree, const WickFlameOptions *options,
                                 const char *title, GOutputStream *stream,
                                 GCancellable *cancellable, GError **error);
/* The `recognize` of a format that is written with wick_picture_write_svg(). */
gboolean wick_picture_is_svg (GBytes *content, const WickExportSource *source);

typedef struct
{
  WickExportSource base;
  gboolean inverted;
  WickFlameOptions options;
} WickPictureSource;

/* The WickExportFormat of each picture and then those of the core. With these, the source given to
 * wick_export() must be the `base` of a WickPictureSource. */
GPtrArray *wick_list_export_formats (void);

G_END_DECLS
