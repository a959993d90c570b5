/* Private copies of the three string functions that the handler uses. A sanitizer replaces those of
 * libc, and its versions are not safe in a handler that it does not know, nor on a thread that it
 * has not set up yet. This file is compiled with -fno-builtin, so that the compiler does not turn
 * the loops back into calls. */
#undef _FORTIFY_SOURCE
#include <stddef.h>
#include <stdint.h>

typedef uint64_t __attribute__ ((may_alias, aligned (1))) Word;
typedef uint8_t Vector __attribute__ ((vector_size (16), may_alias, aligned (1)));

void *
memcpy (void *restrict to, const void *restrict from, size_t size)
{
  size_t at = 0;

  for (; at + sizeof (Vector) <= size; at += sizeof (Vector))
    *(Vector *) ((char *) to + at) = *(const Vector *) ((const char *) from + at);
  if (at + sizeof (Word) <= size)
    {
      *(Word *) ((char *) to + at) = *(const Word *) ((const char *) from + at);
      at += sizeof (Word);
    }
  for (; at < size; at++)
    ((char *) to)[at] = ((const char *) from)[at];
  return to;
}

void *
memset (void *to, int byte, size_t size)
{
  for (size_t at = 0; at < size; at++)
    ((char *) to)[at] = (char) byte;
  return to;
}

size_t
strnlen (const char *text, size_t limit)
{
  size_t size = 0;

  while (size < limit && text[size] != '\0')
    size++;
  return size;
}
