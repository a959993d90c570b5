#include "config.h"

#include "ui/widgets/function-columns.h"

#include <glib/gi18n.h>

#include "core/util/columns.h"
#include "core/util/text.h"
#include "render/describe.h"
#include "render/frame-style.h"

const WickColumn wick_function_columns[] = {
  { N_ ("Total %"), 4.2, WICK_COLUMN_NUMBER | WICK_COLUMN_BAR },
  { N_ ("Total"), 3.7, WICK_COLUMN_NUMBER },
  { N_ ("Self"), 3.7, WICK_COLUMN_NUMBER },
  { N_ ("Function"), 13, WICK_COLUMN_NAME },
  { N_ ("Module"), 6.4, WICK_COLUMN_OPTIONAL },
  { N_ ("Source"), 7.5, WICK_COLUMN_OPTIONAL },
};

void
wick_function_fill_row (WickAnalysis *analysis, const WickFunctionRow *function,
                        const guint8 *matches, WickRow *row)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  const WickFunction *info = &profile->functions[function->function];

  row->bar = wick_amount_share (function->total, wick_analysis_get_total (analysis));
  row->cells[WICK_FUNCTION_COLUMN_SHARE] = wick_format_share (row->bar);
  row->cells[WICK_FUNCTION_COLUMN_TOTAL] = wick_format_weight (profile, function->total.weight);
  if (function->self.weight > 0)
    row->cells[WICK_FUNCTION_COLUMN_SELF] = wick_format_weight (profile, function->self.weight);
  row->cells[WICK_FUNCTION_COLUMN_NAME] = g_strdup (info->short_name);
  row->cells[WICK_FUNCTION_COLUMN_MODULE] =
      g_strdup (wick_function_get_module_name (profile, info));
  row->cells[WICK_FUNCTION_COLUMN_FILE] = wick_describe_place (info->file, info->line);
  row->has_hue = TRUE;
  row->hue = WICK_HUE_OF (info);
  row->style = info->kind == WICK_FUNCTION_LABEL ? WICK_TEXT_BOLD : WICK_TEXT_PLAIN;
  row->matched = matches != NULL && matches[function->function];
  row->dimmed = matches != NULL && !row->matched;
}

static int
compare_column (const WickFunctionRow *a, const WickFunctionRow *b, const WickFunctionOrder *order)
{
  const WickProfile *profile = order->profile;
  const WickFunction *left = &profile->functions[a->function];
  const WickFunction *right = &profile->functions[b->function];
  const guint32 *ranks;

  switch (order->column)
    {
    case WICK_FUNCTION_COLUMN_SELF:
      return WICK_COMPARE (a->self.weight, b->self.weight);
    case WICK_FUNCTION_COLUMN_NAME:
      ranks = wick_profile_get_function_ranks (order->profile);
      return WICK_COMPARE (ranks[a->function], ranks[b->function]);
    case WICK_FUNCTION_COLUMN_MODULE:
      return g_strcmp0 (wick_function_get_module_name (profile, left),
                        wick_function_get_module_name (profile, right));
    case WICK_FUNCTION_COLUMN_FILE:
      return left->file == right->file ? WICK_COMPARE (left->line, right->line)
                                       : g_strcmp0 (left->file, right->file);
    default:
      return WICK_COMPARE (a->total.weight, b->total.weight);
    }
}

int
wick_function_compare (gconstpointer a, gconstpointer b, gpointer order)
{
  const WickFunctionRow *left = a, *right = b;
  int result = compare_column (left, right, order);

  if (result == 0)
    return WICK_COMPARE (right->total.weight, left->total.weight);
  return ((WickFunctionOrder *) order)->descending ? -result : result;
}
