/* Programs to sample. `workload NAME` runs one scenario. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Never inlined, cloned or merged, so that it has its own name in the profile. */
#ifdef __clang__
#define NAMED __attribute__ ((noinline))
#else
#define NAMED __attribute__ ((noipa))
#endif
/* Keeps the call before it from becoming a tail call. */
#define KEEP_FRAME() __asm__ volatile("")

#define CHECK(condition)                                                                           \
  ((condition) ? (void) 0                                                                          \
               : (fprintf (stderr, "%s:%d: %s: %m\n", __FILE__, __LINE__, #condition), abort ()))

#define SCENARIO(name)                                                                             \
  static void name (void);                                                                         \
  __attribute__ ((constructor)) static void add_##name (void) { add_scenario (#name, name); }      \
  NAMED static void name (void)

/* What `hot` uses in all in a scenario, unless the test says otherwise. */
#define HOT_MS 200

void add_scenario (const char *name, void (*run) (void));
/* The path of a file beside this program. */
const char *beside (const char *name);
extern char **arguments;

uint64_t cpu_ns (void);
uint64_t wall_ns (void);
/* Spins in the caller's own frame. */
static inline __attribute__ ((always_inline)) void
spin (long n_rounds)
{
  for (long i = 0; i < n_rounds; i++)
    __asm__ volatile("");
}

/* It reads its CPU clock seldom: each reading lets the scheduler end its turn between two of the
 * kernel's ticks, which on a shared core then never find it running. */
static inline __attribute__ ((always_inline)) void
spin_for (double ms)
{
  for (uint64_t used_ns = cpu_ns (), end_ns = used_ns + (uint64_t) (ms * 1e6); used_ns < end_ns;
       used_ns = cpu_ns ())
    for (uint64_t until_ns = wall_ns () + (end_ns - used_ns); wall_ns () < until_ns;)
      spin (30000);
}

/* Uses that much CPU time. */
void hot (double ms);
void *hot_thread (void *ms);
pthread_t start_thread (void *(*function) (void *), long data);
void join_thread (pthread_t thread);
/* Prints how the child ended. */
void await_child (pid_t pid);
/* Says that it is ready, and waits for SIGUSR1. */
void await_start (void);
/* From now on, that system call kills the process. */
void forbid_system_call (int number);
void print_descriptors (void);
/* The collector that writes to a file in the current directory. */
pid_t find_collector (void);
/* To that collector, the disk is full past this size. 0 makes room again. */
void limit_profile_size (long n_bytes);
/* Prints whether `wait` or SIGCHLD tell of a child, during that function or after it. */
void look_for_children (void (*meanwhile) (void));
/* Runs `step` on two threads while the caller is hot, or for WORKLOAD_SOAK seconds. */
void hot_beside (void (*step) (void));
