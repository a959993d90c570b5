/* The columns that the call tree and the function table share. */
#pragma once

#include "core/analysis/functions.h"
#include "ui/widgets/table-view.h"

G_BEGIN_DECLS

enum
{
  WICK_FUNCTION_COLUMN_SHARE,
  WICK_FUNCTION_COLUMN_TOTAL,
  WICK_FUNCTION_COLUMN_SELF,
  WICK_FUNCTION_COLUMN_NAME,
  WICK_FUNCTION_COLUMN_MODULE,
  WICK_FUNCTION_COLUMN_FILE,
  WICK_N_FUNCTION_COLUMNS
};

extern const WickColumn wick_function_columns[WICK_N_FUNCTION_COLUMNS];

typedef struct
{
  WickProfile *profile;
  guint column;
  gboolean descending;
} WickFunctionOrder;

/* `matches` is that of a search, or NULL. */
void wick_function_fill_row (WickAnalysis *analysis, const WickFunctionRow *function,
                             const guint8 *matches, WickRow *row);
/* For g_array_sort_with_data() with a WickFunctionOrder, on rows that begin with a
 * WickFunctionRow. */
int wick_function_compare (gconstpointer a, gconstpointer b, gpointer order);

G_END_DECLS
