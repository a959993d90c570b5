/* The rows of a profile's tables. profile.h shows how they refer to each other. */
#pragma once

#include "core/profile/measure.h"
#include "format/records.h"

G_BEGIN_DECLS

/* The index of no row. */
#define WICK_NONE G_MAXUINT32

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
  gboolean ended;       /* FALSE if it was killed, crashed or still runs */
  gboolean has_states;  /* FALSE makes the state of all its samples unknown */
  gboolean was_running; /* when the recording stopped, or when the flight recorder saved */
  gboolean called_exec; /* the process went on as another program, which has its own row */
  WickExitStatus exit_status;
  guint64 lineage; /* equal in the rows of one process, and different for a reused pid; or 0 */

  gboolean has_allocator; /* it was recorded with --memory */
  WickAllocator allocator;
  gboolean heap_is_filtered; /* the file holds only some of its sampled blocks */
} WickProcess;

typedef struct
{
  guint32 process;
  guint32 tid; /* 0 if unknown */
  const char *name;
  gint64 start_ns;
  gint64 end_ns;
  WickAmount total;
  guint64 off_cpu_ns; /* the part of `total` spent off the CPU; 0 unless that is time */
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
  WICK_FUNCTION_UNSAMPLED, /* says why there is no stack: `[not recorded]`, `[start-up]` and others
                            */
  WICK_FUNCTION_NOT_MINE,  /* `[other code]` */
} WickFunctionKind;

/* Not translated: they end up in exported files. */
#define WICK_NOT_RECORDED_NAME "[not recorded]"
#define WICK_START_UP_NAME "[start-up]"
#define WICK_HOLDER_UNKNOWN_NAME "[holder unknown]"
#define WICK_HOLDER_NOT_SAMPLED_NAME "[holder not sampled]"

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

/* What a blocked thread waited for. Row 0 says nothing: its kind is `other`, and it has no object.
 */
typedef struct
{
  WickWaitKind kind;
  const char *object; /* may be empty */
  guint64 lock;       /* its address, or 0 */
  /* Its samples count only in the measure `blocking`. They are at the thread and stack that held
   * the lock, and `thread` is the one that waited. */
  gboolean is_blocking;
  guint32 thread; /* otherwise the one that was joined; or WICK_NONE */
} WickWait;

#define WICK_NEVER_FREED G_MAXINT64

/* What a sample that is an allocated block has besides its amounts. It is zero for other samples.
 */
typedef struct
{
  gint64 lifetime_ns; /* until it was freed, or WICK_NEVER_FREED */
  guint64 n_bytes;    /* that it stands for */
} WickAllocation;

/* A sample on the CPU tells what ran at its moment, so a range holds all of it or none. One off the
 * CPU is a wait that lasted for its amount, and a range holds the part that lies within it. Only a
 * measure of time has waits. A sample that counts only in other measures has an empty amount.
 *
 * Some files say from when to when a stack ran. Such a sample is a span: it is no wait, but a range
 * holds a part of it as of a wait. */
typedef struct
{
  gint64 time_ns; /* when it was taken, at the end of the time it stands for; 0 without times */
  guint32 stack;
  guint32 thread;
  WickAmount amount;
  gboolean off_cpu;
  WickSampleState state;
  guint32 wait;
  gboolean is_span;
  /* These two are only for the builder. Unless the reader names the measures, the `amount` of an
   * allocation holds the bytes and the blocks that it stands for. */
  WickAllocation allocation;
  WickBlockMeasures block_measures;
} WickSample;

/* What many samples have in common, stored once. */
typedef struct
{
  WickAmount amount;
  guint32 thread;
  guint32 wait;
  guint8 off_cpu;
  guint8 state; /* a WickSampleState */
  guint8 is_span;
  guint8 is_allocation;
  guint8 block_measures; /* as the builder was given them */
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

/* Brief spans of nearly one length that the recording has summed instead of storing each one. None
 * of them holds a sample on the CPU. */
typedef struct
{
  gint64 start_ns; /* they all lie between these two times */
  gint64 end_ns;
  gint64 total_ns;
  guint32 count; /* never 0 */
  guint32 name;  /* index into marker_names */
  guint32 thread;
} WickSummedSpans;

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
  gint64 max_ns; /* when it first has that value */
} WickCounter;

static inline gboolean
wick_counter_is_resident_memory (const WickCounter *counter)
{
  return g_str_equal (counter->name, WICK_RESIDENT_MEMORY_NAME);
}

/* Readers derive this counter from the sampled blocks. Not translated, since users type it. */
#define WICK_HEAP_MEMORY_NAME "heap memory"

static inline gboolean
wick_counter_is_heap_memory (const WickCounter *counter)
{
  return g_str_equal (counter->name, WICK_HEAP_MEMORY_NAME);
}

static inline gboolean
wick_counter_is_in_bytes (const WickCounter *counter)
{
  return wick_counter_is_resident_memory (counter) || wick_counter_is_heap_memory (counter);
}

/* What the recorder said about its own work. */
typedef struct
{
  guint64 cpu_ns; /* that the kernel accounted; 0 if unknown */
  guint64 lost_samples;
  guint64 lost_ns;
  guint64 lost_events;
  WickStatusFlags flags;
  guint64 n_timer_stacks; /* taken on the CPU, in recordings that never had the perf clock */
  guint32 heap_interval;  /* the mean bytes between sampled allocations; 0 without any */
  guint64 lost_heap_events;
  double peak_bias; /* the bytes by which chance is likely to have raised the measure `peak` */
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

/* Whether the sample fills the time before its own, for as long as its amount. */
static inline gboolean
wick_sample_lasts (const WickSample *sample)
{
  return sample->off_cpu || sample->is_span;
}

/* How much of a sample that has a time counts in that range. */
static inline guint64
wick_sample_get_weight_within (const WickSample *sample, gint64 from_ns, gint64 to_ns)
{
  gint64 start_ns = MAX (sample->time_ns - (gint64) sample->amount.weight, from_ns);
  gint64 end_ns = MIN (sample->time_ns, to_ns);

  if (wick_sample_lasts (sample))
    return start_ns < end_ns ? end_ns - start_ns : 0;
  return sample->time_ns >= from_ns && sample->time_ns < to_ns ? sample->amount.weight : 0;
}

static inline gboolean
wick_function_has_name (const WickFunction *function, const char *name)
{
  return g_str_equal (function->name, name) || g_str_equal (function->short_name, name);
}

/* Its total without its waits. */
static inline guint64
wick_thread_get_running_weight (const WickThread *thread)
{
  return thread->total.weight - thread->off_cpu_ns;
}

G_END_DECLS
