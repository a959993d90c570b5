/* Wick annotations: labels, markers, spans and counters, for C and C++.
 *
 * This header is all that a program needs. It looks for the runtime at start-up, so the annotations
 * light up under `wick record` and cost a load and a branch without it. -DWICK_DISABLE removes
 * them. Every call may be made from any thread, and none changes errno.
 */
#ifndef WICK_H
#define WICK_H

#include <stddef.h>
#include <stdint.h>

#ifndef WICK_DISABLE
#include <dlfcn.h>
#endif

#ifdef __cplusplus
extern "C"
{
#endif

  /* An open interval; 0 if nothing was recording when it began. */
  typedef uint64_t WickSpan;

#define WICK_INLINE_ static __inline__ __attribute__ ((__always_inline__, __unused__))

  /* Looks for the runtime again, for a program that has loaded it with dlopen (RTLD_GLOBAL). */
  WICK_INLINE_ void wick_init (void);

  /* Pushes a label, which shows as a frame right below the calling function. `text` must live until
   * the pop. Labels deeper than WICK_MAX_LABELS are not shown, but their pops still match. */
  WICK_INLINE_ void wick_label_push (const char *text);
  WICK_INLINE_ void wick_label_pop (void);

  /* An instant. Both strings are copied, and `text` may be NULL. */
  WICK_INLINE_ void wick_marker (const char *name, const char *text);
  /* The same, carrying the caller's stack. */
  WICK_INLINE_ void wick_marker_with_stack (const char *name, const char *text);

  /* An interval. Spans may nest, overlap, or end on another thread. */
  WICK_INLINE_ WickSpan wick_span_begin (const char *name, const char *text);
  WICK_INLINE_ void wick_span_end (WickSpan span);

  /* A value over time. */
  WICK_INLINE_ void wick_counter (const char *name, double value);

  /* Every thread is sampled. These name the calling thread, and stop sampling it until it is
   * registered again. A NULL name keeps the one it has. */
  WICK_INLINE_ void wick_thread_register (const char *name);
  WICK_INLINE_ void wick_thread_unregister (void);

#define WICK_MAX_LABELS 1024

/* WICK_LABEL (text) and WICK_SPAN (name) last to the end of the enclosing scope. */
#ifdef WICK_DISABLE
#define WICK_LABEL(text)                                                                           \
  enum                                                                                             \
  {                                                                                                \
    WICK_UNIQUE_ (wick_label_) = sizeof ((text)[0])                                                \
  }
#define WICK_SPAN(name)                                                                            \
  enum                                                                                             \
  {                                                                                                \
    WICK_UNIQUE_ (wick_span_) = sizeof ((name)[0])                                                 \
  }
#else
#define WICK_LABEL(text)                                                                           \
  const char WICK_UNIQUE_ (wick_label_)                                                            \
      __attribute__ ((__cleanup__ (wick_label_leave_), __unused__)) =                              \
          (wick_label_push (text), '\0')
#define WICK_SPAN(name)                                                                            \
  const WickSpan WICK_UNIQUE_ (wick_span_)                                                         \
      __attribute__ ((__cleanup__ (wick_span_leave_), __unused__)) = wick_span_begin (name, NULL)
#endif

  /* The rest is compiled into programs, so its layout is fixed; it is not for direct use. */

  typedef struct
  {
    const char *text;
    const void *cfa; /* these two identify the frame that pushed it */
    const void *return_address;
    const void *pc;
  } WickLabel_;

  typedef struct
  {
    size_t depth;
    WickLabel_ labels[WICK_MAX_LABELS];
  } WickLabelStack_;

  typedef struct
  {
    ptrdiff_t labels_offset; /* of each thread's WickLabelStack_ pointer, from its thread pointer */
    WickLabelStack_ *(*make_labels) (void);
    void (*marker) (const char *name, const char *text);
    void (*marker_with_stack) (const char *name, const char *text);
    WickSpan (*span_begin) (const char *name, const char *text);
    void (*span_end) (WickSpan span);
    void (*counter) (const char *name, double value);
    void (*thread_register) (const char *name);
    void (*thread_unregister) (void);
  } WickRuntime_;

#if defined WICK_DISABLE || !(defined __x86_64__ || defined __aarch64__)

#define WICK_CALL_(call) (void) 0

  WICK_INLINE_ void
  wick_init (void)
  {
  }

  WICK_INLINE_ void
  wick_label_push (const char *text __attribute__ ((__unused__)))
  {
  }

  WICK_INLINE_ void
  wick_label_pop (void)
  {
  }

#else

/* One for each executable or library. */
extern const WickRuntime_ *wick_runtime_ __attribute__ ((__visibility__ ("hidden")));
const WickRuntime_ *wick_runtime_ __attribute__ ((__weak__)); /* NOLINT: weak, so it may repeat */
/* Its `labels_offset`, or 0. Each load on the way to the label stack shows in a label's cost. */
extern ptrdiff_t wick_labels_offset_ __attribute__ ((__visibility__ ("hidden")));
ptrdiff_t wick_labels_offset_ __attribute__ ((__weak__)); /* NOLINT: likewise */

#define WICK_CALL_(call)                                                                           \
  do                                                                                               \
    {                                                                                              \
      const WickRuntime_ *runtime = __atomic_load_n (&wick_runtime_, __ATOMIC_ACQUIRE);            \
      if (__builtin_expect (runtime != NULL, 0))                                                   \
        {                                                                                          \
          call;                                                                                    \
        }                                                                                          \
    }                                                                                              \
  while (0)

#ifdef __x86_64__
#define WICK_LOAD_LOCAL_(result, offset)                                                           \
  __asm__ __volatile__("{movq %%fs:(%1), %0|mov %0, fs:[%1]}"                                      \
                       : "=r"(result)                                                              \
                       : "r"(offset)                                                               \
                       : "memory")
#define WICK_PC_(result) __asm__ __volatile__("{leaq -1(%%rip), %0|lea %0, [rip-1]}" : "=r"(result))
#else
#define WICK_LOAD_LOCAL_(result, offset)                                                           \
  __asm__ __volatile__("mrs %0, tpidr_el0\n\tldr %0, [%0, %1]"                                     \
                       : "=&r"(result)                                                             \
                       : "r"(offset)                                                               \
                       : "memory")
#define WICK_PC_(result) __asm__ __volatile__("adr %0, ." : "=r"(result))
#endif

WICK_INLINE_ void
wick_init (void)
{
  const WickRuntime_ *(*find) (void);
  const WickRuntime_ *runtime;
  void *symbol = dlsym (NULL, "wick_runtime_v1");

  if (symbol == NULL)
    {
      dlerror ();
      return;
    }
  __builtin_memcpy (&find, &symbol, sizeof find);
  runtime = find ();
  __atomic_store_n (&wick_runtime_, runtime, __ATOMIC_RELEASE);
  __atomic_store_n (&wick_labels_offset_, runtime->labels_offset, __ATOMIC_RELEASE);
}

__attribute__ ((__constructor__ (101))) static void
wick_start_up_ (void)
{
  if (wick_labels_offset_ == 0)
    wick_init ();
}

/* The fences keep the stack whole for a signal handler on this thread, and the work inside it. */
WICK_INLINE_ void
wick_label_push (const char *text)
{
  ptrdiff_t offset = __atomic_load_n (&wick_labels_offset_, __ATOMIC_ACQUIRE);
  WickLabelStack_ *stack;
  size_t depth;

  if (__builtin_expect (offset == 0, 1))
    return;
  WICK_LOAD_LOCAL_ (stack, offset);
  if (__builtin_expect (stack == NULL, 0) && (stack = wick_runtime_->make_labels ()) == NULL)
    return;
  depth = stack->depth;
  if (__builtin_expect (depth < WICK_MAX_LABELS, 1))
    {
      WickLabel_ *label = &stack->labels[depth];

      label->text = text;
      label->cfa = __builtin_dwarf_cfa ();
      label->return_address = __builtin_return_address (0);
      WICK_PC_ (label->pc);
    }
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  __atomic_store_n (&stack->depth, depth + 1, __ATOMIC_RELAXED);
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
}

WICK_INLINE_ void
wick_label_pop (void)
{
  ptrdiff_t offset = __atomic_load_n (&wick_labels_offset_, __ATOMIC_ACQUIRE);
  WickLabelStack_ *stack;

  if (__builtin_expect (offset == 0, 1))
    return;
  WICK_LOAD_LOCAL_ (stack, offset);
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  if (__builtin_expect (stack != NULL, 1) && __builtin_expect (stack->depth > 0, 1))
    __atomic_store_n (&stack->depth, stack->depth - 1, __ATOMIC_RELAXED);
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
}

#endif

  WICK_INLINE_ void
  wick_marker (const char *name, const char *text)
  {
    (void) name, (void) text;
    WICK_CALL_ (runtime->marker (name, text));
  }

  WICK_INLINE_ void
  wick_marker_with_stack (const char *name, const char *text)
  {
    (void) name, (void) text;
    /* The empty statement rules out a tail call, which would drop the caller from the stack. */
    WICK_CALL_ (runtime->marker_with_stack (name, text); __asm__ __volatile__(""));
  }

  WICK_INLINE_ WickSpan
  wick_span_begin (const char *name, const char *text)
  {
    (void) name, (void) text;
    WICK_CALL_ (return runtime->span_begin (name, text));
    return 0;
  }

  WICK_INLINE_ void
  wick_span_end (WickSpan span)
  {
    (void) span;
    WICK_CALL_ (runtime->span_end (span));
  }

  WICK_INLINE_ void
  wick_counter (const char *name, double value)
  {
    (void) name, (void) value;
    WICK_CALL_ (runtime->counter (name, value));
  }

  WICK_INLINE_ void
  wick_thread_register (const char *name)
  {
    (void) name;
    WICK_CALL_ (runtime->thread_register (name));
  }

  WICK_INLINE_ void
  wick_thread_unregister (void)
  {
    WICK_CALL_ (runtime->thread_unregister ());
  }

  WICK_INLINE_ void
  wick_label_leave_ (const char *scope __attribute__ ((__unused__)))
  {
    wick_label_pop ();
  }

  WICK_INLINE_ void
  wick_span_leave_ (const WickSpan *span)
  {
    wick_span_end (*span);
  }

#ifdef __cplusplus
}
#endif

/* Clang's -Wpedantic objects to __COUNTER__ outside system headers. This comes last, so that the
 * rest keeps its warnings. */
#if defined __clang__ && __INCLUDE_LEVEL__ > 0
#pragma clang system_header
#endif
#define WICK_PASTE_(a, b) a##b
#define WICK_JOIN_(a, b) WICK_PASTE_ (a, b)
#define WICK_UNIQUE_(prefix) WICK_JOIN_ (prefix, __COUNTER__)

#endif
