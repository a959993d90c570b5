#include "core/formats/common/json-layout.h"

#define MAX_EXPONENT 100000

/* Appends a run of digits, which may be a fraction. Returns its end. */
static const char *
parse_digits (const char *at, const char *end, gboolean is_fraction, WickDecimal *number)
{
  for (; at < end && *at >= '0' && *at <= '9'; at++)
    if (number->digits < G_MAXINT64 / 10)
      {
        number->digits = number->digits * 10 + (*at - '0');
        number->exponent -= is_fraction;
      }
    else
      number->exponent += !is_fraction;
  return at;
}

gboolean
wick_decimal_parse (const char *text, gsize size, WickDecimal *number)
{
  const char *end = text + size, *first = text + (size > 0 && *text == '-'), *at;

  *number = (WickDecimal){ 0, 0 };
  at = parse_digits (first, end, FALSE, number);
  if (at == first)
    return FALSE;
  if (at < end && *at == '.')
    at = parse_digits (at + 1, end, TRUE, number);
  if (end - at > 1 && (*at == 'e' || *at == 'E'))
    {
      WickDecimal power = { 0, 0 };
      char sign = at[1];

      at = parse_digits (at + 1 + (sign == '-' || sign == '+'), end, FALSE, &power);
      number->exponent += (sign == '-' ? -1 : 1) * MIN (power.digits, MAX_EXPONENT);
    }
  if (first != text)
    number->digits = -number->digits;
  return at == end;
}
