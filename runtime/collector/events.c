#include "collector/events.h"

#include "collector/lock-holders.h"
#include "collector/loop-turns.h"
#include "collector/queue.h"

static void
write_annotation (WickClient *client, WickClientThread *thread, const WickEventHeader *header,
                  const char *name)
{
  WickWireEvent event = {
    .kind = header->kind,
    .time_ns = wick_client_check_time (client, header->time_ns),
    .text = { name + header->n_name_bytes, header->n_text_bytes },
    /* The odd numbers are for loop turns. */
    .span = 2 * header->span,
    .value = header->value,
  };

  wick_stream_prepare (client->stream);
  if (event.kind != WICK_EVENT_SPAN_END)
    event.name = wick_stacks_intern_string (&client->stream->stacks,
                                            (WickBytes){ name, header->n_name_bytes });
  wick_stream_add_event (client->stream, &thread->record, &event);
}

/* Handles the event at `bytes` and returns its size, or returns 0 if it is incomplete or invalid.
 */
static size_t
read_event (WickClient *client, WickClientThread *thread, const char *bytes, size_t n_left)
{
  const char *rest = bytes + sizeof (WickEventHeader);
  WickEventHeader header;
  WickWaitBegin begin;
  WickWaitEnd end;
  WickLockHold hold;
  size_t size;

  if (n_left < sizeof header)
    return 0;
  memcpy (&header, bytes, sizeof header);
  size = sizeof header + WICK_WORDS_FOR (header.n_name_bytes + header.n_text_bytes) * 8;
  if (size > n_left)
    return 0;
  if (header.kind <= WICK_EVENT_COUNTER)
    write_annotation (client, thread, &header, rest);
  else if (header.kind == WICK_EVENT_WAIT_BEGIN && header.n_text_bytes == sizeof begin)
    {
      memcpy (&begin, rest, sizeof begin);
      begin.last_sample_ns += (uint64_t) client->clock_offset_ns * (begin.last_sample_ns != 0);
      wick_loop_turns_begin_wait (client, thread, &begin,
                                  wick_client_check_time (client, header.time_ns));
    }
  else if (header.kind == WICK_EVENT_WAIT_END && header.n_text_bytes == sizeof end)
    wick_loop_turns_end_wait (thread, memcpy (&end, rest, sizeof end),
                              wick_client_check_time (client, header.time_ns));
  else if (header.kind == WICK_EVENT_LOCK_HOLD && header.n_text_bytes == sizeof hold)
    wick_lock_holders_add_hold (client, thread, memcpy (&hold, rest, sizeof hold));
  else
    return 0;
  return size;
}

void
wick_events_read (WickClient *client, WickClientThread *thread)
{
  const WickBlock *block = wick_client_get_block (client, thread->events);
  char bytes[sizeof block->words];
  size_t end, size;

  if (block == NULL || client->has_ended)
    return;
  end = atomic_load_explicit (&block->n_bytes, memory_order_acquire);
  if (end <= thread->n_read_event_bytes || end > sizeof bytes)
    return;
  memcpy (bytes, block->words, end);
  for (size_t at = thread->n_read_event_bytes;
       (size = read_event (client, thread, bytes + at, end - at)) > 0;)
    at += size;
  thread->n_read_event_bytes = end;
}

void
wick_events_change_block (WickClient *client, WickClientThread *thread, WickBlockNumber next)
{
  if (thread->events != 0)
    {
      wick_events_read (client, thread);
      wick_queue_free_block (client, thread->events);
      client->channel->n_event_blocks--;
    }
  thread->events = next;
  thread->n_read_event_bytes = 0;
}
