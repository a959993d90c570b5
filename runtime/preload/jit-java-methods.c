#include "preload/jit-java-methods.h"

#include "format/jitdump.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_METHODS 1024

typedef struct
{
  void *id;
  WickJvmtiLine *lines;
  int32_t n_lines;
} Method;

typedef struct
{
  WickJvmti jvmti;
  FILE *places, *texts; /* the two parts of the record, in memory */
  uint32_t n_places, n_methods;
  Method methods[MAX_METHODS];
  /* The places of the last stack, from the outermost on, and their numbers from 1. */
  WickJitdumpPlace stack[WICK_JITDUMP_MAX_DEPTH];
  uint32_t numbers[WICK_JITDUMP_MAX_DEPTH];
  uint32_t depth;
} Writer;

static void
deallocate (WickJvmti jvmti, void *memory)
{
  if (memory != NULL)
    WICK_JAVA_CALL (jvmti, WICK_JVMTI_DEALLOCATE, (WickJvmti, void *), memory);
}

/* Java writes a character beyond U+FFFF as two surrogates of three bytes each. UTF-8 has four. */
static void
join_surrogates (char *text)
{
  for (unsigned char *at = (unsigned char *) text; *at != '\0'; at++)
    if (strnlen ((char *) at, 6) == 6 && at[0] == 0xed && at[1] >> 4 == 0xa && at[3] == 0xed
        && at[4] >> 4 == 0xb)
      {
        unsigned code =
            0x10000
            + ((at[1] & 0xf) << 16 | (at[2] & 0x3f) << 10 | (at[4] & 0xf) << 6 | (at[5] & 0x3f));

        at[0] = 0xf0 | code >> 18;
        for (int i = 1; i < 4; i++)
          at[i] = 0x80 | (code >> (18 - 6 * i) & 0x3f);
        memmove (at + 4, at + 6, strlen ((char *) at + 6) + 1);
      }
}

/* `Ljava/util/Map;` and `get` give `java.util.Map.get`, in the file `java/util/Map.java`. */
static void
name_method (WickJvmti jvmti, void *method, char name[WICK_JAVA_TEXT_BYTES],
             char file[WICK_JAVA_TEXT_BYTES])
{
  char *method_name = NULL, *signature = NULL, *source = NULL;
  void *class = NULL;

  name[0] = file[0] = '\0';
  WICK_JAVA_CALL (jvmti, WICK_JVMTI_GET_METHOD_NAME, (WickJvmti, void *, char **, char **, char **),
                  method, &method_name, NULL, NULL);
  if (WICK_JAVA_CALL (jvmti, WICK_JVMTI_GET_METHOD_DECLARING_CLASS, (WickJvmti, void *, void **),
                      method, &class)
      == 0)
    {
      WICK_JAVA_CALL (jvmti, WICK_JVMTI_GET_CLASS_SIGNATURE, (WickJvmti, void *, char **, char **),
                      class, &signature, NULL);
      WICK_JAVA_CALL (jvmti, WICK_JVMTI_GET_SOURCE_FILE_NAME, (WickJvmti, void *, char **), class,
                      &source);
    }
  if (method_name != NULL && signature != NULL && signature[0] == 'L')
    {
      const char *path = signature + 1, *slash = strrchr (path, '/');

      /* The name of a hidden class, such as a lambda's, ends in a dot and an address. */
      snprintf (name, WICK_JAVA_TEXT_BYTES, "%.*s.%s", (int) strcspn (path, ".;"), path,
                method_name);
      for (char *at = name; (at = strchr (at, '/')) != NULL;)
        *at = '.';
      if (source != NULL)
        snprintf (file, WICK_JAVA_TEXT_BYTES, "%.*s%s",
                  slash != NULL ? (int) (slash + 1 - path) : 0, path, source);
    }
  join_surrogates (name);
  join_surrogates (file);
  deallocate (jvmti, method_name);
  deallocate (jvmti, signature);
  deallocate (jvmti, source);
}

/* Returns the method's index, or MAX_METHODS if there is no room for it. */
static uint32_t
add_method (Writer *writer, void *id)
{
  char name[WICK_JAVA_TEXT_BYTES], file[WICK_JAVA_TEXT_BYTES];
  uint32_t index = 0;
  Method *method;

  while (index < writer->n_methods && writer->methods[index].id != id)
    index++;
  if (index < writer->n_methods || index == MAX_METHODS)
    return index;
  method = &writer->methods[writer->n_methods++];
  *method = (Method){ .id = id };
  WICK_JAVA_CALL (writer->jvmti, WICK_JVMTI_GET_LINE_NUMBER_TABLE,
                  (WickJvmti, void *, int32_t *, WickJvmtiLine **), id, &method->n_lines,
                  &method->lines);
  name_method (writer->jvmti, id, name, file);
  fprintf (writer->texts, "%s%c%s%c", name, 0, file, 0);
  return index;
}

/* The entry of a method has the location -1. */
static uint32_t
find_line (const Method *method, int32_t location)
{
  const WickJvmtiLine *best = NULL;

  for (int32_t i = 0; method->lines != NULL && i < method->n_lines; i++)
    if (method->lines[i].start_location <= (location > 0 ? location : 0)
        && (best == NULL || method->lines[i].start_location > best->start_location))
      best = &method->lines[i];
  return best != NULL ? best->line : 0;
}

/* Writes the places in which `stack` differs from the last one. If it only lacks that one's inner
 * places, its own innermost is written again. */
static void
add_stack (Writer *writer, WickJitdumpPlace *stack, uint32_t depth, uint32_t offset)
{
  uint32_t level = 0;

  while (level < depth && level < writer->depth && stack[level].line == writer->stack[level].line
         && stack[level].function == writer->stack[level].function)
    level++;
  for (level -= level == depth && depth < writer->depth; level < depth; level++)
    {
      stack[level].offset = offset;
      stack[level].caller = level > 0 ? writer->numbers[level - 1] : 0;
      fwrite (&stack[level], sizeof *stack, 1, writer->places);
      writer->stack[level] = stack[level];
      writer->numbers[level] = ++writer->n_places;
    }
  writer->depth = depth;
}

/* Java lists the innermost method first. */
static void
add_java_stack (Writer *writer, const WickJvmtiStack *java, uint32_t offset)
{
  WickJitdumpPlace stack[WICK_JITDUMP_MAX_DEPTH];
  uint32_t depth = 0;

  for (int32_t i = java->n_frames; i-- > 0 && depth < WICK_JITDUMP_MAX_DEPTH;)
    {
      uint32_t index = add_method (writer, java->methods[i]);

      if (index == MAX_METHODS)
        break;
      stack[depth++] =
          (WickJitdumpPlace){ .function = index,
                              .line = find_line (&writer->methods[index], java->locations[i]) };
    }
  if (depth > 0)
    add_stack (writer, stack, depth, offset);
}

/* Java gives each stack at the end of its instructions, and a record gives it at their start. The
 * code after the last one belongs to no line. */
static void
add_places (Writer *writer, const char *address, const WickJvmtiCompileInfo *info)
{
  WickJitdumpPlace without_line = { 0 };
  uint32_t offset = 0;

  while (info != NULL && info->kind != WICK_JVMTI_INLINE_INFO)
    info = info->next;
  for (int32_t i = 0; info != NULL && i < info->n_stacks; i++)
    if (info->stacks[i].pc > address + offset)
      {
        add_java_stack (writer, &info->stacks[i], offset);
        offset = info->stacks[i].pc - address;
      }
  add_stack (writer, &without_line, 1, offset);
}

struct iovec
wick_java_describe_code (WickJvmti jvmti, void *method, const void *address,
                         const WickJvmtiCompileInfo *compile_info, char name[WICK_JAVA_TEXT_BYTES])
{
  WickJitdumpLines head = { .record.kind = WICK_JITDUMP_PLACES, .address = (uintptr_t) address };
  char *record = NULL, *texts = NULL, file[WICK_JAVA_TEXT_BYTES];
  size_t size = 0, texts_size = 0;
  Writer writer = { jvmti, open_memstream (&record, &size),
                    .texts = open_memstream (&texts, &texts_size) };
  bool is_whole = writer.places != NULL && writer.texts != NULL;

  name_method (jvmti, method, name, file);
  if (is_whole)
    {
      fwrite (&head, sizeof head, 1, writer.places);
      add_method (&writer, method);
      add_places (&writer, address, compile_info);
      is_whole = fflush (writer.texts) == 0 && fwrite (texts, texts_size, 1, writer.places) == 1
                 && !ferror (writer.texts) && !ferror (writer.places);
    }
  for (uint32_t i = 0; i < writer.n_methods; i++)
    deallocate (jvmti, writer.methods[i].lines);
  if (writer.texts != NULL)
    fclose (writer.texts);
  free (texts);
  if (writer.places == NULL || fclose (writer.places) != 0 || !is_whole)
    return (struct iovec){ record, 0 };
  head.record.size = size;
  head.n_entries = writer.n_places;
  memcpy (record, &head, sizeof head);
  return (struct iovec){ record, size };
}
