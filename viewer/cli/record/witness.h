/* Tells a signal that was sent to `wick` alone from one that was sent to its process group.
 *
 * The first kind has to be passed on to the program. The second has reached it already, and would
 * arrive twice. The kernel does not say which it was, so a child in the same group waits with the
 * same signals blocked, and is asked whether it has got one too. */
#pragma once

#include <glib.h>

typedef struct
{
  pid_t pid; /* -1 if it could not be started */
  int fd;
} WickWitness;

/* The signals must be blocked. */
WickWitness wick_witness_start (void);
gboolean wick_witness_has_seen (const WickWitness *witness, int number);
void wick_witness_stop (WickWitness *witness);
