/* The records inside chunks, and their decoders. docs/file-format.md gives their meaning.
 * Decoded WickBytes point into the chunk. A decoder returns false on a damaged record. */
#pragma once

#include "format/heap-records.h"
#include "format/wait-records.h"

typedef enum
{
  WICK_TAG_FILE = 1,
  WICK_TAG_PROCESS = 2,
  WICK_TAG_THREAD = 3,
  WICK_TAG_MODULE = 4,
  WICK_TAG_STRING = 5,
  WICK_TAG_FRAMES = 6,
  WICK_TAG_NODES = 7,
  WICK_TAG_SAMPLES = 8,
  WICK_TAG_EVENTS = 9,
  WICK_TAG_STATUS = 10,
  WICK_TAG_END = 11,
  WICK_TAG_TITLE = 12,
  WICK_TAG_STATES = 13,
  WICK_TAG_RUNNING = 14,
  WICK_TAG_SPAN_SUMS = 15,
  WICK_TAG_WAITS = 16,
  WICK_TAG_HOLDS = 17,
  WICK_TAG_EXIT = 20,
  WICK_TAG_LINEAGE = 21,
  WICK_TAG_PYTHON_FRAME = 22,
  WICK_TAG_NO_PYTHON = 23,
  WICK_TAG_JIT_CODE = 26,
  WICK_TAG_FIRST_SYMBOLS = 32, /* the tags from this one to the next hold stored symbols */
  WICK_TAG_LAST_SYMBOLS = 47,
  WICK_TAG_HEAP = 48,
  WICK_TAG_HEAP_EVENTS = 49,
  WICK_TAG_KEPT_BLOCKS = 50,
  WICK_TAG_OLDER_BLOCK = 51,
  WICK_TAG_SOURCE = 54,
  WICK_TAG_VIEW = 55,
  WICK_TAG_TABLES = 56,
} WickTag;

/* No id of a string, module, frame or node is higher than this. */
#define WICK_MAX_ID (1u << 24)
#define WICK_MAX_STRING_BYTES 4096
#define WICK_MAX_COMMAND_BYTES 32768

typedef struct
{
  uint64_t run_id;
  bool sealed;
  uint64_t n_chunks; /* chunks that followed this one at sealing */
} WickFileRecord;

typedef enum
{
  WICK_CLOCK_CPU,
  WICK_CLOCK_WALL,
} WickClock;

typedef struct
{
  uint32_t pid;
  uint32_t parent_pid;
  uint64_t period_ns;
  WickClock clock;
  uint64_t start_ns;      /* when recording began in this process */
  uint64_t start_unix_ns; /* the same moment, since the epoch */
  uint64_t generation_start_ns;
  WickBytes name;
  WickBytes command; /* each argument ends in a NUL */
  WickBytes directory;
} WickProcessRecord;

/* The process has rewritten its arguments. */
typedef struct
{
  WickBytes name;
  WickBytes command;
} WickTitleRecord;

typedef struct
{
  uint32_t serial; /* from 1; unlike a tid, never reused in a stream */
  uint32_t tid;
  uint64_t start_ns;
  uint64_t end_ns; /* 0 while it lives */
  WickBytes name;
} WickThreadRecord;

typedef struct
{
  uint32_t id;
  bool is_program;
  uint64_t bias;  /* runtime address minus ELF virtual address */
  uint64_t start; /* runtime addresses of its code */
  uint64_t end;
  uint64_t file_offset; /* of `start` */
  uint64_t file_size;   /* with mtime_ns, identifies a file without a build ID; 0 if unknown */
  uint64_t mtime_ns;
  WickBytes build_id;
  WickBytes path;
} WickModuleRecord;

typedef struct
{
  uint32_t id;
  WickBytes text;
} WickStringRecord;

typedef enum
{
  WICK_WIRE_FRAME_CODE,
  WICK_WIRE_FRAME_LABEL,     /* `module` and `address` are where it was pushed */
  WICK_WIRE_FRAME_TRUNCATED, /* the root of a stack whose outer frames are missing */
  WICK_WIRE_FRAME_NO_STACK,  /* time for which no stack could be taken */
} WickWireFrameKind;

/* A label with module 0 and this address is a function of the kernel. The outermost has the name
 * below, which is not translated because users type it. */
#define WICK_KERNEL_FRAME_ADDRESS 0xffffffffffffull
#define WICK_KERNEL_NAME "[kernel]"

/* The `address` of a WICK_WIRE_FRAME_NO_STACK says why there is none. */
typedef enum
{
  WICK_NO_STACK_UNSEEN,       /* no tick saw that time */
  WICK_NO_STACK_NOT_RECORDED, /* the runtime was not in that program */
  WICK_NO_STACK_START_UP,     /* the runtime had not started yet */
} WickNoStackReason;

typedef struct
{
  uint32_t id;
  WickWireFrameKind kind;
  uint32_t module;  /* 0: outside any file, and `address` is a runtime address */
  uint64_t address; /* ELF virtual address inside the instruction; look it up as it is */
  uint32_t text;    /* labels only */
} WickWireFrame;

typedef struct
{
  uint32_t id;
  uint32_t parent; /* 0 for a root; always below `id` */
  uint32_t frame;
} WickWireNode;

/* What a thread was doing in the samples at one node. A node that has a state is a copy of another
 * node, with the same parent and frame. */
typedef enum
{
  WICK_WIRE_STATE_PLAIN,  /* in user code, or blocked if the sample is off the CPU */
  WICK_WIRE_STATE_KERNEL, /* on the CPU, in the kernel */
  WICK_WIRE_STATE_QUEUED, /* off the CPU, and ready to run */
} WickWireState;

typedef struct
{
  uint32_t node;
  uint32_t state; /* a WickWireState; readers take one that they do not know for plain */
} WickWireNodeState;

typedef struct
{
  uint32_t thread;
  uint32_t node;
  uint32_t weight; /* in periods */
  bool off_cpu;
  uint64_t time_us;
} WickWireSample;

typedef enum
{
  WICK_EVENT_INSTANT,
  WICK_EVENT_SPAN_BEGIN,
  WICK_EVENT_SPAN_END,
  WICK_EVENT_COUNTER,
} WickEventKind;

typedef struct
{
  WickEventKind kind;
  uint32_t thread;
  uint64_t time_ns;
  uint32_t name;  /* a string id; not for SPAN_END */
  WickBytes text; /* INSTANT and SPAN_BEGIN */
  uint32_t node;  /* INSTANT: its stack, or 0 */
  uint64_t span;  /* pairs SPAN_BEGIN with SPAN_END */
  double value;   /* COUNTER */
} WickWireEvent;

/* The span and the counter that `wick record` adds by itself. They are not translated, since users
 * type them. */
#define WICK_LOOP_TURN_NAME "loop turn"
#define WICK_RESIDENT_MEMORY_NAME "resident memory"

/* Brief spans of one name on one thread that are not stored one by one. A list of bins follows. */
typedef struct
{
  uint32_t thread;
  uint32_t name;     /* a string id */
  uint64_t start_ns; /* of the first of them */
  uint64_t end_ns;   /* of the last */
} WickSpanSumsRecord;

/* Spans of nearly the same length. */
typedef struct
{
  uint64_t count;
  uint64_t total_ns;
} WickSpanBin;

/* Lengths in one bin differ by less than one part in 2^this. */
#define WICK_SPAN_BIN_BITS 4

/* The bins grow in width as the gaps between floating-point numbers do. */
static inline unsigned
wick_span_bin_of_length (uint64_t length_ns)
{
  unsigned shift = 63 - WICK_SPAN_BIN_BITS - __builtin_clzll (length_ns | 1 << WICK_SPAN_BIN_BITS);

  return (shift << WICK_SPAN_BIN_BITS) + (unsigned) (length_ns >> shift);
}

typedef enum
{
  WICK_STATUS_PERF_USED = 1 << 0,
  WICK_STATUS_PERF_REFUSED = 1 << 1,
  WICK_STATUS_WRITE_FAILED = 1 << 2,
  WICK_STATUS_HAS_STATES = 1 << 3, /* all samples are plain unless a STATES record says otherwise */
  WICK_STATUS_HAS_HOLDS = 1 << 4,  /* the holders of locks are recorded */
  WICK_STATUS_DEEP_PYTHON = 1 << 5, /* many ticks took no stack, since Python stacks were deep */
} WickStatusFlags;

/* The amounts are those since the previous STATUS record, so readers add them up. */
typedef struct
{
  uint64_t time_ns;
  uint64_t cpu_ns; /* what the kernel charged the program's threads */
  uint64_t lost_samples;
  uint64_t lost_weight;
  uint64_t lost_events;
  uint32_t flags;
  uint64_t not_recorded_ns; /* the time in samples that have no stack for these two reasons */
  uint64_t start_up_ns;
} WickStatusRecord;

typedef enum
{
  WICK_END_STOP,
  WICK_END_EXIT,
  WICK_END_EXEC,
} WickEndReason;

typedef struct
{
  uint64_t time_ns;
  WickEndReason reason;
} WickEndRecord;

typedef enum
{
  WICK_EXIT_STATUS_UNKNOWN,
  WICK_EXIT_STATUS_CODE,   /* `value` is the exit code */
  WICK_EXIT_STATUS_SIGNAL, /* `value` is the signal that killed the process */
} WickExitStatusKind;

typedef struct
{
  WickExitStatusKind kind;
  uint32_t value;
} WickExitStatus;

/* The process of another stream was alive when the flight recorder saved this file. */
typedef struct
{
  uint64_t stream;
  uint64_t time_ns;
} WickRunningRecord;

bool wick_decode_file (WickDecoder *body, WickFileRecord *record);
bool wick_decode_process (WickDecoder *body, WickProcessRecord *record);
bool wick_decode_title (WickDecoder *body, WickTitleRecord *record);
bool wick_decode_thread (WickDecoder *body, WickThreadRecord *record);
bool wick_decode_module (WickDecoder *body, WickModuleRecord *record);
bool wick_decode_string (WickDecoder *body, WickStringRecord *record);
bool wick_decode_span_sums (WickDecoder *body, WickSpanSumsRecord *record);
bool wick_decode_status (WickDecoder *body, WickStatusRecord *record);
bool wick_decode_end (WickDecoder *body, WickEndRecord *record);
bool wick_decode_exit (WickDecoder *body, WickExitStatus *status);
/* `first_stream` is the stream of the first program that the process ran. */
bool wick_decode_lineage (WickDecoder *body, uint64_t *first_stream);
bool wick_decode_running (WickDecoder *body, WickRunningRecord *record);

/* Each item of a list record is encoded relative to the previous one. Start with a zeroed item,
 * pass the same item again until the decoder returns false, and then check `body->failed`. */
bool wick_decode_next_frame (WickDecoder *body, WickWireFrame *frame);
bool wick_decode_next_node (WickDecoder *body, WickWireNode *node);
bool wick_decode_next_state (WickDecoder *body, WickWireNodeState *state);
bool wick_decode_next_sample (WickDecoder *body, WickWireSample *sample);
bool wick_decode_next_event (WickDecoder *body, WickWireEvent *event);
bool wick_decode_next_span_bin (WickDecoder *body, WickSpanBin *bin);

/* Flag bits in the first field of a sample and of an event. */
#define WICK_SAMPLE_HAS_WEIGHT 1
#define WICK_SAMPLE_HAS_THREAD 2
#define WICK_EVENT_KIND_MASK 3
#define WICK_EVENT_HAS_THREAD 4
