/* Gives access to the application's GSettings. */
#pragma once

#include "render/flame-graph.h"

G_BEGIN_DECLS

/* Uses the schema that was built or installed with this program. The caller does not own the
 * result. */
GSettings *wick_get_settings (void);
/* Returns the order and the direction that the user has set for flame graphs. */
WickFlameOptions wick_settings_get_flame_options (void);

G_END_DECLS
