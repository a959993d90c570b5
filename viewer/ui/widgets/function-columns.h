/* Defines, fills and sorts the columns that the call tree and the function table share. */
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

/* `matches` has a flag for each function that a search found, or is NULL. */
void wick_function_fill_row (WickAnalysis *analysis, const WickFunctionRow *function,
                             const guint8 *matches, WickRow *row);
/* Compares two structures that begin with a WickFunctionRow. Pass it to g_array_sort_with_data()
 * with a WickFunctionOrder as the data. */
int wick_function_compare (gconstpointer a, gconstpointer b, gpointer order);

G_END_DECLS
