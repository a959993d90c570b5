/* Scenarios for <wick.h>. */
#include "workload.h"

#include <errno.h>
#include <sys/resource.h>
#include <wick/sampler.h>

NAMED static void
inner (void)
{
  WICK_LABEL ("inner label");

  hot (60);
}

static inline __attribute__ ((always_inline)) void
inlined (void)
{
  WICK_LABEL ("inlined label");

  hot (60);
}

NAMED static void
outer (void)
{
  char text[] = "outer label";
  WICK_LABEL (text);

  inner ();
  inlined ();
  SAMPLE_CHECKPOINT ("Gecko", "checkpoint")
  hot (60);
}

NAMED static void
push_for_caller (const char *text)
{
  wick_label_push (text);
}

NAMED static void
push_from_afar (const char *text)
{
  push_for_caller (text);
  KEEP_FRAME ();
}

NAMED static void
large_frame (void)
{
  volatile char space[512];

  space[0] = 0;
  hot (60 + space[0]);
  KEEP_FRAME ();
}

NAMED static void
uses_helpers (void)
{
  push_for_caller ("by helper");
  hot (60);
  wick_label_pop ();
  push_from_afar ("from afar");
  large_frame ();
  wick_label_pop ();
}

NAMED static void
overflows (void)
{
  WICK_LABEL ("survivor");

  for (int i = 0; i < 3 * WICK_MAX_LABELS; i++)
    wick_label_push ("deep");
  for (int i = 0; i < 3 * WICK_MAX_LABELS; i++)
    wick_label_pop ();
  hot (60);
}

NAMED static void
sleeps (void)
{
  WICK_LABEL ("asleep");

  usleep (60000);
}

SCENARIO (labels)
{
  SAMPLER_INIT ()
  wick_label_pop ();
  outer ();
  uses_helpers ();
  overflows ();
  sleeps ();
  SAMPLER_DEINIT ();
  KEEP_FRAME ();
}

static void *
end_span (void *span)
{
  wick_thread_register ("finisher with a long name");
  usleep (20000);
  wick_span_end ((WickSpan) span);
  hot (30);
  return NULL;
}

static void *
opt_out (void *data)
{
  wick_thread_register ("hidden");
  wick_thread_unregister ();
  hot (60);
  return NULL;
}

NAMED static void
marks_with_stack (void)
{
  wick_marker_with_stack ("with stack", NULL);
}

/* Prints the clock around the first and the last marker. */
SCENARIO (markers)
{
  uint64_t times_ns[4];
  char text[] = "as it was";
  pthread_t thread;

  errno = EDOM;
  times_ns[0] = wall_ns ();
  wick_marker ("first", text);
  times_ns[1] = wall_ns ();
  strcpy (text, "changed");
  {
    WICK_SPAN ("scope");

    thread = start_thread (end_span, (long) wick_span_begin ("handed over", "text"));
  }
  for (int i = 0; i < 3; i++)
    wick_counter ("level", i * 1.5);
  errno = EDOM;
  marks_with_stack ();
  SAMPLE_MARKER ("gecko");
  CHECK (errno == EDOM);
  join_thread (thread);
  join_thread (start_thread (opt_out, 0));
  wick_span_begin ("never ended", NULL);
  times_ns[2] = wall_ns ();
  wick_marker ("last", NULL);
  times_ns[3] = wall_ns ();
  printf ("least %llu\nmost %llu\n", (unsigned long long) (times_ns[2] - times_ns[1]),
          (unsigned long long) (times_ns[3] - times_ns[0]));
}

static void *
flood (void *data)
{
  for (int i = 0; i < 200000; i++)
    wick_marker ("flood", "some text");
  return NULL;
}

SCENARIO (marker_flood)
{
  pthread_t thread = start_thread (flood, 0);

  flood (NULL);
  join_thread (thread);
}

/* The disk fills up in the middle of a batch, and is then freed. */
SCENARIO (flood_fills_disk)
{
  limit_profile_size (1000000);
  flood (NULL);
  usleep (200000);
  limit_profile_size (0);
}

NAMED static void
early_work (void)
{
  hot (20);
  KEEP_FRAME ();
}

NAMED static void
culprit (void)
{
  hot (400);
  KEEP_FRAME ();
}

/* For the flight recorder: 1.5 s of quick frames, one slow frame, and 1.5 s more. */
SCENARIO (frames)
{
  early_work ();
  for (int frame = 0; frame < 300; frame++)
    {
      {
        WICK_SPAN ("frame");

        if (frame == 150)
          culprit ();
        hot (1);
      }
      usleep (9000);
    }
}
