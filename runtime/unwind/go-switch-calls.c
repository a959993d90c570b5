#include "unwind/go-switch-calls.h"

#include <string.h>

#define MAX_FUNCTION_BYTES (16 * 1024)
#define CALL_BYTES 5
#define LEA_BYTES 7
/* How many functions before a closure, and how much padding between them, are searched. */
#define MAX_NEIGHBOURS 4
#define MAX_PADDING_BYTES 64

typedef struct
{
  guint n_calls, n_with_closure;
  uintptr_t last, last_with_closure; /* their return addresses */
} Calls;

/* For an instruction that ends in a 32-bit distance. `end` and `end_address` lie just past it. */
static uintptr_t
get_operand (const uint8_t *end, uintptr_t end_address)
{
  int32_t distance;

  memcpy (&distance, end - sizeof distance, sizeof distance);
  return end_address + distance;
}

/* A closure without variables is a constant, which holds the address of its code. */
static bool
is_closure (WickImage *image, uintptr_t operand, uintptr_t closure)
{
  uintptr_t word;

  return operand == closure
         || (wick_image_read (image, operand, &word, sizeof word) && word == closure);
}

static Calls
find_calls (WickImage *image, const WickGoFunction *function, uintptr_t switcher, uintptr_t closure)
{
  size_t size = function->end - function->start;
  uint8_t code[MAX_FUNCTION_BYTES];
  bool has_closure = false;
  Calls calls = { 0 };

  if (size > sizeof code || !wick_image_read (image, function->start, code, size))
    return calls;
  for (size_t end = LEA_BYTES; end <= size; end++)
    {
      const uint8_t *lea = code + end - LEA_BYTES;
      uintptr_t address = function->start + end;

      if (closure != 0 && (lea[0] & 0xfb) == 0x48 && lea[1] == 0x8d && (lea[2] & 0xc7) == 0x05)
        has_closure |= is_closure (image, get_operand (code + end, address), closure);
      if (code[end - CALL_BYTES] != 0xe8 || get_operand (code + end, address) != switcher)
        continue;
      calls.n_calls++;
      calls.last = address;
      calls.n_with_closure += has_closure;
      calls.last_with_closure = has_closure ? address : calls.last_with_closure;
      has_closure = false;
    }
  return calls;
}

static bool
find_previous (WickGoTable *table, WickGoFunction *function)
{
  uintptr_t start = function->start;

  for (uintptr_t distance = 1; distance <= MAX_PADDING_BYTES; distance++)
    if (wick_go_table_find_function (table, start - distance, function))
      return true;
  return false;
}

/* The closures of `f` are named `f.func1` and so on. */
static bool
find_parent (WickGoTable *table, const WickGoFunction *closure, WickGoFunction *parent)
{
  const char *closure_name = wick_go_table_get_name (table, closure->name);

  *parent = *closure;
  for (int i = 0; closure_name != NULL && i < MAX_NEIGHBOURS && find_previous (table, parent); i++)
    {
      const char *name = wick_go_table_get_name (table, parent->name);

      if (name != NULL && g_str_has_prefix (closure_name, name)
          && g_str_has_prefix (closure_name + strlen (name), ".func"))
        return true;
    }
  return false;
}

uintptr_t
wick_go_find_switch_call (WickImage *image, WickGoTable *table, const WickGoSwitch *known)
{
  WickGoFunction closure, caller;
  bool has_closure = wick_go_table_find_function (table, known->callee, &closure);
  Calls calls;

  if (known->caller != 0 ? !wick_go_table_find_function (table, known->caller, &caller)
                         : !has_closure || !find_parent (table, &closure, &caller))
    return 0;
  calls = find_calls (image, &caller, known->switcher, has_closure ? closure.start : 0);
  if (calls.n_with_closure == 1)
    return calls.last_with_closure;
  return known->caller != 0 && calls.n_calls == 1 ? calls.last : 0;
}
