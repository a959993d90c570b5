/* Finds a function of a library that may be loaded late, privately, or several times. */
#pragma once

#define WICK_MAX_DEFINITIONS 8

typedef struct
{
  void *addresses[WICK_MAX_DEFINITIONS]; /* in the order of loading */
  unsigned count;
} WickDefinitions;

/* Those of `name` in other libraries than ours. This neither waits for the constructors of a dlopen
 * in another thread, nor changes what dlerror returns. */
WickDefinitions wick_definitions_find (const char *name);
/* Of several, keeps only the one that the loader would give to the code at `caller`, if any. */
void wick_definitions_narrow (WickDefinitions *definitions, const char *name, const void *caller);
