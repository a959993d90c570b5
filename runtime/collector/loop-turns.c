/* A server can have 100,000 turns a second, and a span for each would fill the disk. So a turn gets
 * a span of its own if it is slow, if it holds a sample, or while its thread has few turns. The
 * other turns are summed by length, and the sums are written at each flush. Counts and total
 * lengths stay exact, and a filter on the spans still finds every sample that was taken in a turn.
 */
#include "collector/loop-turns.h"

#include "collector/loop-finder.h"

/* A thread's first brief turns all get spans, and after those one for each such interval. */
#define FIRST_BRIEF_SPANS 2000
#define BRIEF_SPAN_INTERVAL_NS (5 * WICK_MILLISECOND)
#define N_BINS (20 << WICK_SPAN_BIN_BITS)
/* A flight recorder learns of a turn that has not ended after this long, so that a hang triggers
 * it.
 */
#define HANG_NS (500 * WICK_MILLISECOND)

_Static_assert(WICK_SLOW_TURN_NS <= 1 << 20, "the bins reach the length of a slow turn");

struct WickLoopTurns
{
  WickClient *client;
  WickClientThread *thread;
  WickLoopFinder *finder;
  uint64_t n_brief_spans;

  /* The turn whose begin has been written early. Its start is 0 if there is none. */
  uint64_t begun_start_ns;
  uint64_t begun_span;

  /* The summed turns that are not written yet. `bins` is NULL until there are some. */
  WickSpanSumsRecord sums;
  WickSpanBin *bins;
};

static uint32_t
intern_name (WickStream *stream)
{
  wick_stream_prepare (stream);
  return wick_stacks_intern_string (&stream->stacks, wick_bytes_of (WICK_LOOP_TURN_NAME));
}

/* Returns the number of the new span. Those of the program's own spans are even. */
static uint64_t
write_begin (WickLoopTurns *self, uint64_t start_ns)
{
  WickStream *stream = self->client->stream;
  uint64_t span = 2 * self->client->n_turn_spans++ + 1;

  wick_stream_add_event (stream, &self->thread->record,
                         &(WickWireEvent){ WICK_EVENT_SPAN_BEGIN, .time_ns = start_ns,
                                           .name = intern_name (stream), .span = span });
  return span;
}

static void
write_span (WickLoopTurns *self, const WickTurn *turn)
{
  WickStream *stream = self->client->stream;
  uint64_t span = turn->start_ns == self->begun_start_ns ? self->begun_span
                                                         : write_begin (self, turn->start_ns);

  wick_stream_prepare (stream);
  wick_stream_add_event (
      stream, &self->thread->record,
      &(WickWireEvent){ WICK_EVENT_SPAN_END, .time_ns = turn->end_ns, .span = span });
}

static void
add_to_sums (WickLoopTurns *self, const WickTurn *turn)
{
  uint64_t length_ns = turn->end_ns - turn->start_ns;
  WickSpanBin *bin;

  if (self->bins == NULL)
    self->bins = g_new0 (WickSpanBin, N_BINS);
  if (self->sums.end_ns == 0 || turn->start_ns < self->sums.start_ns)
    self->sums.start_ns = turn->start_ns;
  self->sums.end_ns = MAX (self->sums.end_ns, turn->end_ns);
  bin = &self->bins[wick_span_bin_of_length (length_ns)];
  bin->count++;
  bin->total_ns += length_ns;
}

static void
write_sums (WickLoopTurns *self)
{
  WickStream *stream = self->client->stream;

  if (self->sums.end_ns == 0)
    return;
  self->sums.name = intern_name (stream);
  wick_stream_add_span_sums (stream, &self->thread->record, &self->sums, self->bins, N_BINS);
  memset (self->bins, 0, N_BINS * sizeof *self->bins);
  self->sums.end_ns = 0;
}

static bool
take_brief_span (WickLoopTurns *self, const WickTurn *turn)
{
  uint64_t age_ns = wick_excess (turn->end_ns, self->thread->record.start_ns);

  if (self->n_brief_spans >= FIRST_BRIEF_SPANS + age_ns / BRIEF_SPAN_INTERVAL_NS)
    return false;
  /* What an idle thread has not used is not saved up beyond the first allowance. */
  self->n_brief_spans = MAX (self->n_brief_spans, age_ns / BRIEF_SPAN_INTERVAL_NS) + 1;
  return true;
}

static void
add_turn (const WickTurn *turn, void *data)
{
  WickLoopTurns *self = data;
  uint64_t slow_ns = MIN (self->client->run->options.slow_turn_ns, WICK_SLOW_TURN_NS);

  if (turn->end_ns - turn->start_ns >= slow_ns || turn->has_sample || take_brief_span (self, turn))
    write_span (self, turn);
  else
    add_to_sums (self, turn);
}

void
wick_loop_turns_begin_wait (WickClient *client, WickClientThread *thread, const WickWaitBegin *wait,
                            uint64_t time_ns)
{
  if (thread->turns == NULL)
    {
      thread->turns = g_new (WickLoopTurns, 1);
      *thread->turns = (WickLoopTurns){ client, thread,
                                        .finder = wick_loop_finder_new (add_turn, thread->turns) };
    }
  wick_loop_finder_begin_wait (thread->turns->finder, wait, time_ns);
}

void
wick_loop_turns_end_wait (WickClientThread *thread, const WickWaitEnd *wait, uint64_t time_ns)
{
  if (thread->turns != NULL)
    wick_loop_finder_end_wait (thread->turns->finder, wait, time_ns);
}

static void
begin_running_turn (WickLoopTurns *self, uint64_t latest_start_ns)
{
  uint64_t start_ns = wick_loop_finder_get_running_turn (self->finder);

  if (start_ns == 0 || start_ns == self->begun_start_ns || start_ns > latest_start_ns)
    return;
  self->begun_start_ns = start_ns;
  self->begun_span = write_begin (self, start_ns);
}

void
wick_loop_turns_flush (WickClientThread *thread, uint64_t now_ns)
{
  WickLoopTurns *self = thread->turns;

  if (self == NULL)
    return;
  wick_loop_finder_advance (self->finder, now_ns);
  write_sums (self);
  if (self->client->run->options.generation_ns != 0)
    begin_running_turn (self, wick_excess (now_ns, HANG_NS));
}

void
wick_loop_turns_write_running (WickClientThread *thread)
{
  if (thread->turns != NULL)
    begin_running_turn (thread->turns, UINT64_MAX);
}

void
wick_loop_turns_finish (WickClientThread *thread)
{
  WickLoopTurns *self = thread->turns;

  if (self == NULL)
    return;
  wick_loop_finder_finish (self->finder);
  write_sums (self);
}

void
wick_loop_turns_clear (WickClientThread *thread)
{
  if (thread->turns == NULL)
    return;
  wick_loop_finder_free (thread->turns->finder);
  g_free (thread->turns->bins);
  g_clear_pointer (&thread->turns, g_free);
}
