/* What the pprof reader and writer agree on, beyond pprof.proto. */
#pragma once

#include "pprof.pb-c.h"

/* Protocol buffers' wire types, the low three bits of a field's key. */
#define WICK_PPROF_WIRE_NUMBER 0
#define WICK_PPROF_WIRE_BYTES 2

/* Labels of samples. */
#define WICK_PPROF_THREAD "thread"
#define WICK_PPROF_TID "tid"
#define WICK_PPROF_PROCESS "process"
#define WICK_PPROF_PID "pid"
#define WICK_PPROF_STATE "state"
#define WICK_PPROF_OFF_CPU "off-cpu"
#define WICK_PPROF_STACKS_TAKEN "stacks_taken" /* where it is not the number of periods */

/* The file name of a function that stands for one of Wick's labels. */
#define WICK_PPROF_LABEL_FILE "[label]"
