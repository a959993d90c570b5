#pragma once

#include "render/flame-graph.h"

G_BEGIN_DECLS

/* The application's settings, from the schema beside the program. Not to be unreferenced. */
GSettings *wick_get_settings (void);
/* The order and direction that the user likes. */
WickFlameOptions wick_settings_get_flame_options (void);

G_END_DECLS
