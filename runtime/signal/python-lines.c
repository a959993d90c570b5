/* A table is a list of entries, each with a length of code and a change of the line. Its encoding
 * changed in 3.10 and again in 3.11. */
#include "signal/python-lines.h"

#define INSTRUCTION_BYTES 2
#define NO_LINE_IN_3_10 (-128)

/* From 3.11, the first byte of an entry has this bit, then four bits for the form, and then three
 * for the number of instructions minus one. */
#define ENTRY_START 0x80
#define FORM_SAME_LINE 10 /* lower forms also keep the line, and the next two add 1 and 2 */
#define FORM_NO_COLUMNS 13
#define FORM_LONG 14
#define FORM_NO_LINE 15

/* Each pair says how far it is to the start of the next line, and how the line changes there. */
WICK_SIGNAL_SAFE static int64_t
find_in_3_9 (const uint8_t *at, const uint8_t *end, int64_t line, uint32_t offset)
{
  for (uint32_t start = 0; end - at >= 2 && (start += at[0]) <= offset; at += 2)
    line += (int8_t) at[1];
  return line;
}

/* Each pair gives the length of a range and its line. */
WICK_SIGNAL_SAFE static int64_t
find_in_3_10 (const uint8_t *at, const uint8_t *end, int64_t line, uint32_t offset)
{
  for (uint32_t range_end = 0; end - at >= 2; at += 2)
    {
      bool has_line = (int8_t) at[1] != NO_LINE_IN_3_10;

      line += has_line ? (int8_t) at[1] : 0;
      if ((range_end += at[0]) > offset)
        return has_line ? line : 0;
    }
  return 0;
}

/* Six bits in each byte, lowest first; the seventh says that more follow. The lowest bit of the
 * number is its sign. */
WICK_SIGNAL_SAFE static int64_t
read_signed (const uint8_t *at, const uint8_t *end)
{
  uint64_t value = 0;

  for (unsigned shift = 0; at < end && shift < 36; shift += 6)
    {
      value |= (uint64_t) (*at & 63) << shift;
      if (!(*at++ & 64))
        break;
    }
  return value & 1 ? -(int64_t) (value >> 1) : (int64_t) (value >> 1);
}

WICK_SIGNAL_SAFE static int64_t
find_in_3_11 (const uint8_t *at, const uint8_t *end, int64_t line, uint32_t offset)
{
  for (uint32_t range_end = 0; at < end; at++)
    {
      unsigned form = *at >> 3 & 15;

      if (!(*at & ENTRY_START))
        continue;
      if (form == FORM_NO_COLUMNS || form == FORM_LONG)
        line += read_signed (at + 1, end);
      else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
        line += form - FORM_SAME_LINE;
      if ((range_end += ((*at & 7) + 1) * INSTRUCTION_BYTES) > offset)
        return form != FORM_NO_LINE ? line : 0;
    }
  return 0;
}

WICK_SIGNAL_SAFE uint32_t
wick_python_find_line (unsigned minor, const uint8_t *table, size_t size, uint32_t first_line,
                       uint32_t offset)
{
  int64_t line = minor <= 9    ? find_in_3_9 (table, table + size, first_line, offset)
                 : minor == 10 ? find_in_3_10 (table, table + size, first_line, offset)
                               : find_in_3_11 (table, table + size, first_line, offset);

  return line > 0 && line <= INT32_MAX ? (uint32_t) line : 0;
}
