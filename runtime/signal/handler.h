/* The tick handler: turns clock signals into weights, samples and callbacks. */
#pragma once

#include "signal/thread.h"

/* The kernel's ticks seldom miss more of a thread's time than this by chance. */
#define WICK_MAX_MADE_UP_TICKS 5

/* Fixed before the first tick. */
typedef struct
{
  int signal;
  uint32_t frequency;
  uint64_t period_ns;
  uint64_t perf_period_ns;
  uint64_t kernel_tick_ns;
  bool is_wall;
  bool perf_is_trusted;     /* tried even under a seccomp filter */
  _Atomic bool perf_is_off; /* not wanted, or refused */
} WickTickSettings;

typedef struct
{
  _Atomic bool is_ticking;
  _Atomic bool is_recording;
  _Atomic bool perf_is_wanted;
  int (*filter) (void *arg); /* changes only while not recording */
  void *filter_arg;
  _Atomic uint64_t phase; /* random at the start */
  _Atomic uint64_t lost_samples;
  _Atomic uint64_t lost_weight;
  _Atomic uint64_t lost_events;
  _Alignas(64) _Atomic uint64_t n_ticks;
  _Atomic uint64_t recorded_weight;
  _Atomic int64_t first_tick_cut_ns; /* while ticks favour brief threads; see shortfall.c */
  int64_t surplus_ns; /* the collector's: what ended threads were given, less what they used */
} WickTickState;

extern WickTickSettings wick_tick_settings;
extern WickTickState wick_ticks;

WICK_SIGNAL_SAFE void wick_handle_signal (int number, siginfo_t *info, void *context);
/* Whether one of our clocks sent this to the calling thread. */
WICK_SIGNAL_SAFE bool wick_is_tick (const siginfo_t *info);
