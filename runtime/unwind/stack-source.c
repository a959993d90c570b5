#include "unwind/stack-source.h"

#define WORD sizeof (uintptr_t)

bool
wick_stack_source_load (WickStackSource *source, uintptr_t address)
{
  uintptr_t start = (address - 512) & -WORD;

  if (wick_stack_view_holds (&source->view, address, source->window != NULL ? 512 : WORD))
    return true;
  if (wick_stack_view_holds (&source->other_view, address, WORD))
    {
      WickStackView view = source->view;

      source->view = source->other_view;
      source->other_view = view;
      source->leaf_registers = NULL;
      return true;
    }
  if (source->window == NULL)
    return false;
  if (source->view.low != start)
    {
      source->view = (WickStackView){ start, start, (uintptr_t) source->window - start };
      source->view.high +=
          wick_target_read_memory (source->target, start, source->window, WICK_STACK_WINDOW_BYTES);
    }
  return wick_stack_view_holds (&source->view, address, WORD);
}

uintptr_t
wick_stack_source_read_word (WickStackSource *source, uintptr_t address)
{
  return wick_stack_source_load (source, address) ? wick_stack_view_word (&source->view, address)
                                                  : 0;
}
