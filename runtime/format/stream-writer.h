/* Encodes the records of one process into chunks.
 *
 * Frames, nodes, states, samples and events are too small to be worth a record each, so they are
 * collected in lists, and each list is written as one record. The writer gives ids to what it is
 * given, but does not look for duplicates. It allocates nothing. The struct is large, so do not put
 * it on the stack. */
#pragma once

#include "format/chunk.h"
#include "format/records.h"

typedef struct
{
  size_t size;
  uint32_t thread; /* of the last sample or event */
  uint64_t time;
  uint8_t bytes[WICK_RECORD_MAX_BYTES];
} WickPendingList;

typedef struct
{
  WickChunkWriter chunks;
  uint32_t n_modules;
  uint32_t n_strings;
  uint32_t n_frames;
  uint32_t n_nodes;
  WickPendingList frames;
  WickPendingList nodes;
  WickPendingList states;
  WickPendingList waits;
  WickPendingList samples;
  WickPendingList events;
  WickPendingList holds;
  WickWireHold last_hold;
  WickPendingList heap_events;
  WickWireHeapEvent last_heap_event;
  uint8_t scratch[WICK_RECORD_MAX_BYTES];
} WickStreamWriter;

void wick_stream_writer_init (WickStreamWriter *writer, uint64_t stream, WickLineSink sink,
                              void *sink_data);
/* Starts a generation, in which ids start from 1. Call it before adding anything. */
void wick_stream_writer_begin (WickStreamWriter *writer, const WickProcessRecord *process);
void wick_stream_writer_flush (WickStreamWriter *writer);

/* These return the new id and ignore the one in their argument. */
uint32_t wick_stream_writer_add_module (WickStreamWriter *writer, const WickModuleRecord *module);
uint32_t wick_stream_writer_add_string (WickStreamWriter *writer, WickBytes text);
uint32_t wick_stream_writer_add_frame (WickStreamWriter *writer, const WickWireFrame *frame);
uint32_t wick_stream_writer_add_node (WickStreamWriter *writer, uint32_t parent, uint32_t frame);

/* Call the next two before adding the first sample at that node. */
void wick_stream_writer_add_state (WickStreamWriter *writer, uint32_t node, WickWireState state);
void wick_stream_writer_add_wait (WickStreamWriter *writer, const WickWireWait *wait);
void wick_stream_writer_add_hold (WickStreamWriter *writer, const WickWireHold *hold);
void wick_stream_writer_add_heap (WickStreamWriter *writer, const WickHeapRecord *heap);
void wick_stream_writer_add_heap_event (WickStreamWriter *writer, const WickWireHeapEvent *event);
/* This is written at once, so flush the node of the allocation first. */
void wick_stream_writer_add_older_block (WickStreamWriter *writer,
                                         const WickWireHeapEvent *allocation);
void wick_stream_writer_add_title (WickStreamWriter *writer, const WickTitleRecord *title);
void wick_stream_writer_add_thread (WickStreamWriter *writer, const WickThreadRecord *thread);
void wick_stream_writer_add_sample (WickStreamWriter *writer, const WickWireSample *sample);
void wick_stream_writer_add_event (WickStreamWriter *writer, const WickWireEvent *event);
/* Bins that count no span are left out. There may be at most WICK_MAX_SPAN_BINS. */
#define WICK_MAX_SPAN_BINS 1024
void wick_stream_writer_add_span_sums (WickStreamWriter *writer, const WickSpanSumsRecord *sums,
                                       const WickSpanBin *bins, size_t n_bins);
void wick_stream_writer_add_status (WickStreamWriter *writer, const WickStatusRecord *status);
void wick_stream_writer_add_end (WickStreamWriter *writer, const WickEndRecord *end);
void wick_stream_writer_add_exit (WickStreamWriter *writer, WickExitStatus status);
void wick_stream_writer_add_lineage (WickStreamWriter *writer, uint64_t first_stream);
