/* How far a profile can be trusted, and what to do where it cannot. */
#pragma once

#include "core/profile/profile.h"

G_BEGIN_DECLS

typedef enum
{
  WICK_TRUST_NO_SAMPLES,   /* only if so: "Ran 2.0 s but used 3 ms of CPU" */
  WICK_TRUST_FILE,         /* a notice about the file */
  WICK_TRUST_BINARY,       /* a notice about a module, with the share that it affects */
  WICK_TRUST_UNENDED,      /* only if so: the program crashed, was killed or still ran */
  WICK_TRUST_COVERAGE,     /* sampled time beside what the kernel accounted */
  WICK_TRUST_NOT_RECORDED, /* only if so: the share under `[not recorded]` */
  WICK_TRUST_RATE,
  WICK_TRUST_LOST,
  WICK_TRUST_HEAP, /* only with --memory: what the measures of the heap leave out */
  WICK_TRUST_TRUNCATED,
  WICK_TRUST_UNNAMED,
  WICK_TRUST_PRECISION, /* the widest margin of error */
} WickTrustTopic;

/* The texts are translated. */
typedef struct
{
  WickTrustTopic topic;
  gboolean is_problem; /* worth a banner */
  guint32 module;      /* the one concerned, or WICK_NONE */
  const char *title;   /* a word or two */
  char *finding;       /* reads well alone */
  const char *advice;  /* NULL if there is nothing to do */
} WickTrustItem;

typedef struct
{
  guint64 sampled_cpu_ns; /* 0 unless a clock with a known period took the samples */
  double real_rate_hz;    /* stacks taken per second on the CPU; 0 if unknown */
  guint64
      not_recorded_ns;  /* this and the rest are in the profile's measure; 0 unless that is time */
  WickAmount truncated; /* stacks that lack their outer frames, or all of them */
  WickAmount unnamed;   /* stacks whose innermost code has no name */
  GArray *items;        /* of WickTrustItem, in the order of the topics */
} WickTrust;

WickTrust *wick_trust_new (WickProfile *profile);
void wick_trust_free (WickTrust *trust);
/* The first item on that topic, or NULL. */
const WickTrustItem *wick_trust_find_item (const WickTrust *trust, WickTrustTopic topic);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickTrust, wick_trust_free)

G_END_DECLS
