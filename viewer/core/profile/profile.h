/* A loaded profile. It never changes, so any thread may read its fields without locking.
 *
 *   sample ─► stack ─► frame ─► function ─► module
 *     │        ▲ │parent
 *     │        └─┘
 *     └─► thread ─► process
 *
 * Rows refer to each other by index. Times count from the start of the profile. Strings are valid
 * UTF-8, may hold control characters, live as long as the profile, and are interned: within one
 * profile, equal strings other than marker texts are the same pointer.
 */
#pragma once

#include <gio/gio.h>

#include "format/records.h"

G_BEGIN_DECLS

/* The index of no row. */
#define WICK_NONE G_MAXUINT32

/* What one count weighs in a file that names no unit of time, such as folded stacks. */
#define WICK_NOMINAL_PERIOD_NS 1000000

/* Weight is time, so that profiles of different rates add up exactly. How sure it is depends on
 * the number of stacks behind it, since one stack can stand for many periods. `[start-up]` and
 * `[not recorded]` have time but no stack taken. */
typedef struct
{
  guint64 ns;
  guint64 n_taken;
} WickAmount;

typedef enum
{
  WICK_CATEGORY_OWN,
  WICK_CATEGORY_LIBRARY,
  WICK_CATEGORY_SYSTEM,
  WICK_CATEGORY_LABEL,
} WickCategory;
#define WICK_N_CATEGORIES 4

typedef struct
{
  guint32 pid; /* 0 if unknown */
  guint32 parent_pid;
  const char *name;
  const char *const *argv; /* NULL if unknown */
  const char *directory;   /* NULL if unknown */
  gint64 start_ns;
  gint64 end_ns;
  gboolean ended;      /* FALSE if it was killed, crashed or still runs */
  gboolean has_states; /* FALSE makes the state of all its samples unknown */
} WickProcess;

typedef struct
{
  guint32 process;
  guint32 tid; /* 0 if unknown */
  const char *name;
  gint64 start_ns;
  gint64 end_ns;
  WickAmount total;
  guint64 off_cpu_ns; /* the part of `total` spent off the CPU */
} WickThread;

typedef struct
{
  const char *path;     /* as recorded; the one string that need not be UTF-8 */
  const char *name;     /* the last part of the path */
  const char *build_id; /* lower-case hex, or NULL */
  guint64 file_size;    /* with mtime_ns, identifies a file without a build ID; 0 if unknown */
  guint64 mtime_ns;
  gboolean is_program;
  gboolean by_file_offset; /* its frames hold offsets in the file, not ELF virtual addresses */
  WickCategory category;
} WickModule;

typedef enum
{
  WICK_FUNCTION_CODE,
  WICK_FUNCTION_UNNAMED, /* code without a symbol, named after its place: `libz.so.1+0x4a20` */
  WICK_FUNCTION_LABEL,
  WICK_FUNCTION_TRUNCATED, /* `[truncated]` */
  WICK_FUNCTION_NO_STACK,  /* `[no stack]` */
  WICK_FUNCTION_UNSAMPLED, /* `[not recorded]` and `[start-up]`: the runtime was not running */
  WICK_FUNCTION_NOT_MINE,  /* `[other code]` */
} WickFunctionKind;

/* Not translated: they end up in exported files. */
#define WICK_NOT_RECORDED_NAME "[not recorded]"
#define WICK_START_UP_NAME "[start-up]"

/* Name, module, file, line and kind together identify a function. */
typedef struct
{
  const char *name;
  const char *short_name;
  const char *file; /* where it is defined, or NULL */
  guint32 line;     /* or 0 */
  guint32 module;   /* or WICK_NONE */
  WickFunctionKind kind;
  WickCategory category;
} WickFunction;

/* A place in a function. One address yields a frame for each function inlined there. */
typedef struct
{
  guint32 function;
  guint32 line;     /* being run in this function, or 0 */
  const char *file; /* of that line, or NULL */
  guint64 address;  /* ELF virtual address inside the instruction, or 0 */
  gboolean inlined; /* into the nearest code frame above it */
} WickFrame;

/* What a thread was doing in a sample. */
typedef enum
{
  WICK_SAMPLE_STATE_UNKNOWN,
  WICK_SAMPLE_STATE_USER, /* this one and the next are on the CPU */
  WICK_SAMPLE_STATE_KERNEL,
  WICK_SAMPLE_STATE_BLOCKED,
  WICK_SAMPLE_STATE_QUEUED, /* ready to run, and waiting for a CPU */
} WickSampleState;
#define WICK_N_SAMPLE_STATES 5

/* A sample on the CPU tells what ran at its moment, so a range holds all of it or none. One off the
 * CPU is a wait that lasted for its amount, and a range holds the part that lies within it. */
typedef struct
{
  gint64 time_ns; /* when it was taken, at the end of the time it stands for; 0 without times */
  guint32 stack;
  guint32 thread;
  WickAmount amount;
  gboolean off_cpu;
  WickSampleState state;
} WickSample;

/* What many samples have in common, stored once. */
typedef struct
{
  WickAmount amount;
  guint32 thread;
  guint8 off_cpu;
  guint8 state; /* a WickSampleState */
} WickSampleKind;

typedef enum
{
  WICK_MARKER_INSTANT,
  WICK_MARKER_SPAN,
  WICK_MARKER_OPEN_SPAN, /* never ended: it lasts as long as its process */
} WickMarkerKind;

typedef struct
{
  gint64 start_ns;
  gint64 end_ns;    /* equals start_ns for an instant */
  const char *text; /* or NULL */
  guint32 name;     /* index into marker_names */
  guint32 thread;
  guint32 stack; /* or WICK_NONE */
  WickMarkerKind kind;
} WickMarker;

typedef struct
{
  gint64 time_ns;
  double value;
} WickCounterPoint;

typedef struct
{
  const char *name;
  guint32 process;
  guint32 n_points;
  const WickCounterPoint *points; /* by time; all finite */
  double min;
  double max;
} WickCounter;

/* What the recorder said about its own work. */
typedef struct
{
  guint64 cpu_ns; /* that the kernel accounted; 0 if unknown */
  guint64 lost_samples;
  guint64 lost_ns;
  guint64 lost_events;
  WickStatusFlags flags;
  guint64 n_timer_stacks; /* taken on the CPU, in recordings that never had the perf clock */
} WickRecordingStatus;

typedef enum
{
  WICK_NOTICE_CUT_OFF,        /* the file ends early */
  WICK_NOTICE_DAMAGED,        /* part of the file could not be read */
  WICK_NOTICE_UNSEALED,       /* still being recorded, or its recorder was killed */
  WICK_NOTICE_MISSING_BINARY, /* this one and the next two name a module */
  WICK_NOTICE_CHANGED_BINARY,
  WICK_NOTICE_DAMAGED_BINARY,
  WICK_NOTICE_OTHER,
} WickNoticeKind;

typedef struct
{
  WickNoticeKind kind;
  guint32 module;      /* or WICK_NONE */
  const char *message; /* translated, whole sentences */
} WickNotice;

#define WICK_TYPE_PROFILE (wick_profile_get_type ())
G_DECLARE_FINAL_TYPE (WickProfile, wick_profile, WICK, PROFILE, GObject)

struct _WickProfile
{
  GObject parent_instance;

  WickClock clock;
  guint64 period_ns;   /* never 0; the shortest, if several were merged */
  gboolean has_period; /* FALSE: weights are counts times WICK_NOMINAL_PERIOD_NS, not time */
  gboolean has_mixed_rates;
  gboolean has_times;
  gboolean has_states;   /* some process has */
  gboolean complete;     /* no notice says cut off, damaged or unsealed */
  gint64 duration_ns;    /* every time is at least 0 and below this; 0 without times */
  gint64 origin_ns;      /* what the file's own clock read at time 0 */
  guint64 start_unix_ns; /* 0 if unknown */
  WickAmount total;
  WickAmount taken_on_cpu; /* the samples on the CPU, without `[start-up]` and `[not recorded]` */
  guint64 off_cpu_ns;
  gint64 longest_wait_ns; /* of one sample; 0 without times */
  WickRecordingStatus status;

  guint32 n_processes, n_threads, n_modules, n_functions, n_frames;
  const WickProcess *processes;
  const WickThread *threads;
  const WickModule *modules;
  const WickFunction *functions; /* some may be in no sample */
  const WickFrame *frames;

  /* A prefix tree: a stack is its innermost frame and the stack of its caller. Stacks are
   * numbered depth first, and not as the builder numbered them. */
  guint32 n_stacks;
  const guint32 *stack_parent; /* a lower index, or WICK_NONE */
  const guint32 *stack_frame;
  const guint32 *stack_function;
  guint32 not_mine_stack; /* `[other code]` alone: where "only my code" puts stacks with none */

  /* The tips are the stacks that have samples, in ascending order. Sums are kept by tip, since
   * there are far fewer tips than stacks. */
  guint32 n_tips;
  const guint32 *tip_stack;

  /* By time. wick_profile_get_sample() puts a row together. */
  guint32 n_samples, n_sample_kinds;
  const gint64 *sample_time_ns;
  const guint32 *sample_stack;
  const guint32 *sample_tip;
  const guint32 *sample_kind;
  const WickSampleKind *sample_kinds;

  guint32 n_markers, n_marker_names, n_counters, n_notices;
  const WickMarker *markers; /* by start, the longer one first */
  const char *const *marker_names;
  const WickCounter *counters;
  const WickNotice *notices;

  struct WickProfileStorage *storage; /* private */
};

static inline WickSample
wick_profile_get_sample (const WickProfile *profile, guint32 index)
{
  const WickSampleKind *kind = &profile->sample_kinds[profile->sample_kind[index]];

  return (WickSample){ profile->sample_time_ns[index],
                       profile->sample_stack[index],
                       kind->thread,
                       kind->amount,
                       kind->off_cpu,
                       kind->state };
}

/* How much of a sample that has a time counts in that range. */
static inline guint64
wick_sample_get_ns_within (const WickSample *sample, gint64 from_ns, gint64 to_ns)
{
  gint64 start_ns = MAX (sample->time_ns - (gint64) sample->amount.ns, from_ns);
  gint64 end_ns = MIN (sample->time_ns, to_ns);

  if (sample->off_cpu)
    return start_ns < end_ns ? end_ns - start_ns : 0;
  return sample->time_ns >= from_ns && sample->time_ns < to_ns ? sample->amount.ns : 0;
}

static inline void
wick_amount_add (WickAmount *sum, WickAmount amount)
{
  sum->ns += amount.ns;
  sum->n_taken += amount.n_taken;
}

static inline WickAmount
wick_amount_multiply (WickAmount amount, guint32 times)
{
  return (WickAmount){ amount.ns * times, amount.n_taken * times };
}

/* From 0 to 1; 0 if `whole` is empty. */
static inline double
wick_amount_share (WickAmount part, WickAmount whole)
{
  return whole.ns > 0 ? (double) part.ns / (double) whole.ns : 0;
}

static inline gboolean
wick_function_has_name (const WickFunction *function, const char *name)
{
  return g_str_equal (function->name, name) || g_str_equal (function->short_name, name);
}

/* NULL if it is in no module. */
static inline const char *
wick_function_get_module_name (const WickProfile *profile, const WickFunction *function)
{
  return function->module != WICK_NONE ? profile->modules[function->module].name : NULL;
}

static inline guint64
wick_thread_get_cpu_ns (const WickThread *thread)
{
  return thread->total.ns - thread->off_cpu_ns;
}

/* Rounds to the nearest whole number of periods. */
guint64 wick_profile_to_periods (const WickProfile *profile, guint64 ns);
/* That number, which is what "samples" means wherever a user reads it. */
char *wick_format_samples (const WickProfile *profile, guint64 ns);
/* A duration, or the samples if the profile has no period. */
char *wick_format_weight (const WickProfile *profile, guint64 ns);

/* The first sample at or after that time, or n_samples. */
guint32 wick_profile_find_sample (const WickProfile *profile, gint64 time_ns);
guint32 wick_profile_find_marker_name (const WickProfile *profile, const char *name);

/* Indexes of rows, in time order. The first call of each builds its index, on any thread. */
const guint32 *wick_profile_get_thread_samples (WickProfile *profile, guint32 thread,
                                                guint32 *n_samples);
const guint32 *wick_profile_get_named_markers (WickProfile *profile, guint32 name,
                                               guint32 *n_markers);
/* For each function, its place in alphabetical order. */
const guint32 *wick_profile_get_function_ranks (WickProfile *profile);

G_END_DECLS
