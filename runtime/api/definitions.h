/* Finds a function of a library that may be loaded late, privately, or several times. */
#pragma once

#define WICK_MAX_DEFINITIONS 8

typedef struct
{
  void *addresses[WICK_MAX_DEFINITIONS]; /* in the order of loading */
  unsigned count;
} WickDefinitions;

/* Returns the definitions of `name` in all libraries but Wick's. Unlike dlsym, this neither waits
 * for the constructors of a dlopen in another thread, nor changes what dlerror returns. */
WickDefinitions wick_definitions_find (const char *name);
/* If there are several definitions, keeps only the one that the loader would give to the code at
 * `caller`. Keeps all if the loader would give none of them. */
void wick_definitions_narrow (WickDefinitions *definitions, const char *name, const void *caller);
