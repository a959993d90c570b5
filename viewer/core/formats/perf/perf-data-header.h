/* What a perf.data file says about its recording: the events, the machine and the build IDs.
 *
 * An ordinary file has these in sections before and after its records. A file that perf wrote to a
 * pipe has them in records. */
#pragma once

#include "core/formats/perf/perf-data-cursor.h"

#include <linux/perf_event.h>

#define WICK_PERF_MAGIC "PERFILE2"
#define WICK_PERF_SWAPPED_MAGIC "2ELIFREP"

typedef struct
{
  guint32 type;
  guint16 misc;
  WickBytes body; /* for the kernel's records, whole words at an aligned address */
} WickPerfDataRecord;

typedef struct
{
  struct perf_event_attr attributes;
  char *name;
  guint32 index;
} WickPerfDataEvent;

typedef struct
{
  guint8 size;
  char bytes[20];
} WickPerfBuildId;

typedef struct
{
  WickBytes records;
  gboolean is_cut;        /* the file ends before its last section does */
  gboolean is_unfinished; /* perf was killed, or is still recording */
  GPtrArray *events;
  char *host_name; /* these three may be NULL */
  char *kernel_release;
  char *machine; /* as `uname -m` prints it */
  /* By path. The ID is empty if the file lists several for that path. */
  GHashTable *build_ids;

  /* Private. */
  GHashTable *events_by_id;
} WickPerfDataHeader;

WickPerfDataHeader *wick_perf_data_header_read (WickBytes file, GError **error);
void wick_perf_data_header_free (WickPerfDataHeader *header);

/* Takes in a record that perf itself has added, if it is one that stands for a section. */
void wick_perf_data_header_add_record (WickPerfDataHeader *header,
                                       const WickPerfDataRecord *record);
/* Returns NULL for an unknown id. */
WickPerfDataEvent *wick_perf_data_header_find_event (const WickPerfDataHeader *header, guint64 id);

/* Each returns FALSE if the file does not say. */
gboolean wick_perf_data_is_from_this_host (const WickPerfDataHeader *header);
gboolean wick_perf_data_is_from_other_kernel (const WickPerfDataHeader *header);
gboolean wick_perf_data_is_from_other_processor (const WickPerfDataHeader *header);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickPerfDataHeader, wick_perf_data_header_free)
