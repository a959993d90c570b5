/* Not every call of poll is an event loop's. libxcb polls for a reply in the middle of a turn, a
 * program may poll once at start-up, and a modal dialog runs the same loop again deeper in the
 * stack. One call alone does not show which it is, but later calls do.
 *
 * So calls are grouped into sites. Two calls are of one site if they agree in two of three things:
 * the stack pointer, the return address and the set of descriptors. The time from one call of a
 * site to its next call is a turn, unless it lies inside a turn of a site further out in the stack.
 *
 * Whether it does is known only when that outer site is called again, and if the program has left
 * that loop, it never is. So inner turns are held back. They are dropped when the outer turn ends.
 * If it has not ended after some seconds, the inner site is taken for a loop too. */
#include "collector/loop-finder.h"

#include <glib.h>

#define MAX_SITES 8
/* This many held turns are reported even if it is too early to be sure of them. */
#define MAX_HELD_TURNS 65536
/* A site inside an outer turn needs this many turns to count as a loop. */
#define MIN_INNER_TURNS 3
/* An inner site counts as a loop once the outer turn has lasted this long. */
#define OUTER_TURN_LIMIT_NS (2 * WICK_SECOND)
/* That limit, for code that has been seen to wait inside finished turns before. */
#define OUTER_TURN_LIMIT_FOR_NESTED_NS (10 * WICK_SECOND)
/* The first turns of any site are held back, since the program's real loop may not have begun. That
 * ends when the site is this old, or has waited this long in all, as a loop that is idle does. */
#define FIRST_TURNS_NS WICK_SECOND
#define IDLE_LOOP_NS (100 * WICK_MILLISECOND)
/* A site that has waited for less than this has only checked its descriptors. */
#define REAL_WAIT_NS WICK_MILLISECOND
/* A site that never waits is taken for a busy loop once it has had this many turns. */
#define BUSY_LOOP_TURNS 1000

typedef struct
{
  uint32_t function;
  uint64_t pc;
  uint64_t sp;          /* of its latest call */
  uint64_t frame_top;   /* the higher, the further out in the stack */
  uint64_t descriptors; /* a bit for each descriptor that its calls have named, modulo 64 */

  uint64_t first_call_ns;
  uint64_t last_call_ns;
  uint64_t turn_start_ns; /* 0 if it is not in a turn */
  uint64_t waited_ns;
  uint64_t n_turns;
  bool polls_one; /* at its first call */
  bool is_waiting;
  bool is_put_inside; /* its `frame_top` has been put below that of the loop, for good */
  bool is_nested;     /* its code has waited inside a finished turn of an outer site */
  bool is_overruled;  /* in this turn of it, an inner site has been taken for a loop */
  GArray *held;       /* WickTurn */
} Site;

struct WickLoopFinder
{
  WickTurnSink sink;
  void *data;
  GPtrArray *sites;
  /* A call whose site can be told only by its descriptors, which come with its end. */
  WickWaitBegin unplaced;
  uint64_t unplaced_ns; /* 0 if there is none */
};

static void
free_site (gpointer site)
{
  g_array_unref (((Site *) site)->held);
  g_free (site);
}

WickLoopFinder *
wick_loop_finder_new (WickTurnSink sink, void *data)
{
  WickLoopFinder *self = g_new (WickLoopFinder, 1);

  *self = (WickLoopFinder){ sink, data, .sites = g_ptr_array_new_with_free_func (free_site) };
  return self;
}

void
wick_loop_finder_free (WickLoopFinder *self)
{
  g_ptr_array_unref (self->sites);
  g_free (self);
}

/* Of two sites in one frame, the one that was called first counts as the outer one. */
static bool
is_further_out (const Site *outer, const Site *inner)
{
  return outer->frame_top != inner->frame_top ? outer->frame_top > inner->frame_top
                                              : outer->first_call_ns < inner->first_call_ns;
}

static bool
encloses (const Site *outer, const Site *inner)
{
  return outer->turn_start_ns != 0 && !outer->is_overruled && is_further_out (outer, inner);
}

/* Whether the turn of `outer` should no longer keep `inner` from being a loop. */
static bool
can_overrule (const Site *inner, const Site *outer, uint64_t now_ns)
{
  bool was_single_check = outer->n_turns == 0 && outer->waited_ns < REAL_WAIT_NS;

  if (inner->held->len < MIN_INNER_TURNS)
    return false;
  if (was_single_check && !inner->is_nested && inner->descriptors != 0
      && inner->waited_ns >= IDLE_LOOP_NS)
    return true;
  return wick_excess (now_ns, outer->turn_start_ns)
         >= (inner->is_nested ? OUTER_TURN_LIMIT_FOR_NESTED_NS : OUTER_TURN_LIMIT_NS);
}

static bool
is_sure_of_turns (const WickLoopFinder *self, const Site *site, uint64_t now_ns)
{
  for (guint i = 0; i < self->sites->len; i++)
    if (encloses (self->sites->pdata[i], site)
        && !can_overrule (site, self->sites->pdata[i], now_ns))
      return false;
  return site->waited_ns >= IDLE_LOOP_NS || now_ns >= site->first_call_ns + FIRST_TURNS_NS;
}

static void
report_held_turns (WickLoopFinder *self, Site *site)
{
  for (guint i = 0; i < self->sites->len; i++)
    {
      Site *outer = self->sites->pdata[i];

      outer->is_overruled |= encloses (outer, site);
    }
  for (guint i = 0; i < site->held->len; i++)
    self->sink (&g_array_index (site->held, WickTurn, i), self->data);
  site->held->len = 0;
}

static void
report_turns_if_sure (WickLoopFinder *self, Site *site, uint64_t now_ns)
{
  if (site->held->len >= MAX_HELD_TURNS
      || (site->held->len > 0 && is_sure_of_turns (self, site, now_ns)))
    report_held_turns (self, site);
}

/* For a site that will not be called again. */
static void
finish_site (WickLoopFinder *self, Site *site)
{
  for (guint i = 0; i < self->sites->len; i++)
    if (encloses (self->sites->pdata[i], site)
        && (site->is_nested || site->held->len < MIN_INNER_TURNS))
      return;
  if (site->held->len > 0)
    report_held_turns (self, site);
}

/* `nested` has waited inside a turn of `outer`. So the same code was no loop at start-up either,
 * unless it is the very code of the outer loop. */
static void
drop_nested_turns (WickLoopFinder *self, const Site *outer, const Site *nested)
{
  for (guint i = 0; i < self->sites->len; i++)
    {
      Site *site = self->sites->pdata[i];

      if (site == nested
          || (site->pc == nested->pc && site->pc != outer->pc && is_further_out (outer, site)))
        {
          site->is_nested = true;
          site->held->len = 0;
        }
    }
}

static void
end_turn (WickLoopFinder *self, Site *site, uint64_t last_sample_ns, uint64_t time_ns)
{
  WickTurn turn = { site->turn_start_ns, MAX (time_ns, site->turn_start_ns),
                    last_sample_ns >= site->turn_start_ns };

  for (guint i = 0; i < self->sites->len; i++)
    {
      Site *inner = self->sites->pdata[i];

      if (!is_further_out (site, inner))
        continue;
      inner->turn_start_ns = 0;
      if (inner->last_call_ns >= turn.start_ns && !site->is_overruled)
        drop_nested_turns (self, site, inner);
    }
  /* A single call before a loop and another one after it make no turn. */
  if (site->is_overruled && site->n_turns == 0)
    return;
  site->n_turns++;
  g_array_append_val (site->held, turn);
  report_turns_if_sure (self, site, time_ns);
}

static uint64_t
get_descriptor_bit (int64_t descriptor)
{
  return descriptor >= 0 ? 1ull << descriptor % 64 : 0;
}

/* Of several sites that match, returns the one with the most turns. */
static Site *
find_site (const WickLoopFinder *self, const WickWaitPlace *place, int64_t descriptor)
{
  Site *best = NULL;

  for (guint i = 0; i < self->sites->len; i++)
    {
      Site *site = self->sites->pdata[i];
      int n_agreeing = (site->sp == place->sp) + (site->pc == place->pc)
                       + ((site->descriptors & get_descriptor_bit (descriptor)) != 0);

      if (site->function == place->function && n_agreeing >= 2
          && (best == NULL || site->n_turns > best->n_turns))
        best = site;
    }
  return best;
}

/* Keeps the sites that may be loops: the one to go is a nested one if there is any, and of those
 * the one that was called longest ago. */
static void
remove_one_site (WickLoopFinder *self)
{
  Site *chosen = self->sites->pdata[0];

  for (guint i = 1; i < self->sites->len; i++)
    {
      Site *site = self->sites->pdata[i];
      bool is_loop = site->n_turns > 0 && !site->is_nested;
      bool chosen_is_loop = chosen->n_turns > 0 && !chosen->is_nested;

      if (is_loop != chosen_is_loop ? !is_loop : site->last_call_ns < chosen->last_call_ns)
        chosen = site;
    }
  finish_site (self, chosen);
  g_ptr_array_remove_fast (self->sites, chosen);
}

static Site *
add_site (WickLoopFinder *self, const WickWaitPlace *place, uint64_t time_ns)
{
  Site *site = g_new (Site, 1);

  *site = (Site){ .function = place->function,
                  .first_call_ns = time_ns,
                  .polls_one = place->polls_one != 0,
                  .held = g_array_new (FALSE, FALSE, sizeof (WickTurn)) };
  if (self->sites->len == MAX_SITES)
    remove_one_site (self);
  for (guint i = 0; i < self->sites->len; i++)
    {
      const Site *other = self->sites->pdata[i];

      site->is_nested |= other->is_nested && other->pc == place->pc;
    }
  g_ptr_array_add (self->sites, site);
  return site;
}

static void
call_site (WickLoopFinder *self, Site *site, const WickWaitBegin *wait, uint64_t time_ns)
{
  /* libuv has 12 KB of events in the frame that waits, so a callback can be less deep than that. */
  if (!site->is_put_inside)
    site->frame_top = MAX (site->frame_top, wait->place.sp + wait->place.n_array_bytes);
  site->pc = wait->place.pc;
  site->sp = wait->place.sp;
  if (site->turn_start_ns != 0)
    end_turn (self, site, wait->last_sample_ns, time_ns);
  site->last_call_ns = time_ns;
  site->turn_start_ns = 0;
  site->is_overruled = false;
  site->is_waiting = true;
}

static void
put_inside (Site *site, const Site *loop)
{
  site->frame_top =
      site->is_put_inside ? MAX (site->frame_top, loop->frame_top - 1) : loop->frame_top - 1;
  site->is_put_inside = true;
}

/* A loop's wait can be deeper in the stack than the waits of its handlers. So a new site that comes
 * in a turn of a loop belongs to that turn if it only sleeps, or if it polls one descriptor and the
 * loop uses epoll. */
static void
put_helper_inside_loop (const WickLoopFinder *self, Site *site, bool is_sleep)
{
  for (guint i = 0; i < self->sites->len; i++)
    {
      const Site *loop = self->sites->pdata[i];
      bool is_idle_between_turns = loop->waited_ns >= loop->n_turns * REAL_WAIT_NS / 2;

      if (loop->turn_start_ns != 0 && loop->descriptors != 0 && !loop->is_nested
          && loop->n_turns >= (is_idle_between_turns ? MIN_INNER_TURNS : BUSY_LOOP_TURNS)
          && (is_sleep || (site->polls_one && loop->function == WICK_WAIT_EPOLL)))
        put_inside (site, loop);
    }
}

/* A program sets epoll up for a loop, and uses poll or select for a single wait too. So the brief
 * waits before an epoll loop that has been idle were no loop around it. */
static void
forget_waits_before_loop (const WickLoopFinder *self, const Site *loop)
{
  if (loop->function != WICK_WAIT_EPOLL || loop->is_nested || loop->n_turns < MIN_INNER_TURNS
      || loop->waited_ns < IDLE_LOOP_NS)
    return;
  for (guint i = 0; i < self->sites->len; i++)
    {
      Site *site = self->sites->pdata[i];

      if (site->function == WICK_WAIT_EPOLL || site->waited_ns >= IDLE_LOOP_NS
          || site->n_turns >= BUSY_LOOP_TURNS || site->turn_start_ns == 0
          || !is_further_out (site, loop))
        continue;
      site->turn_start_ns = 0;
      site->held->len = 0;
      if (site->polls_one)
        put_inside (site, loop);
    }
}

static void
place_unplaced_call (WickLoopFinder *self, int64_t descriptor)
{
  const WickWaitPlace *place = &self->unplaced.place;
  Site *site;

  if (self->unplaced_ns == 0)
    return;
  if ((site = find_site (self, place, descriptor)) == NULL)
    {
      site = add_site (self, place, self->unplaced_ns);
      put_helper_inside_loop (self, site, descriptor < 0);
    }
  call_site (self, site, &self->unplaced, self->unplaced_ns);
  self->unplaced_ns = 0;
}

void
wick_loop_finder_begin_wait (WickLoopFinder *self, const WickWaitBegin *wait, uint64_t time_ns)
{
  Site *site;

  place_unplaced_call (self, -1);
  for (guint i = 0; i < self->sites->len && wait->follows_loss; i++)
    ((Site *) self->sites->pdata[i])->turn_start_ns = 0;
  if ((site = find_site (self, &wait->place, -1)) != NULL)
    call_site (self, site, wait, time_ns);
  else
    {
      self->unplaced = *wait;
      self->unplaced_ns = time_ns;
    }
}

void
wick_loop_finder_end_wait (WickLoopFinder *self, const WickWaitEnd *wait, uint64_t time_ns)
{
  Site *latest = NULL;

  place_unplaced_call (self, wait->descriptor);
  /* A wait that was left by longjmp has had no end, so an older site may still be marked. */
  for (guint i = 0; i < self->sites->len; i++)
    {
      Site *site = self->sites->pdata[i];

      if (site->is_waiting && site->sp == wait->sp
          && (latest == NULL || site->last_call_ns > latest->last_call_ns))
        latest = site;
    }
  if (latest == NULL)
    return;
  latest->is_waiting = false;
  latest->descriptors |= get_descriptor_bit (wait->descriptor);
  latest->waited_ns += wick_excess (time_ns, latest->last_call_ns);
  latest->turn_start_ns = time_ns;
  forget_waits_before_loop (self, latest);
}

void
wick_loop_finder_advance (WickLoopFinder *self, uint64_t now_ns)
{
  for (guint i = 0; i < self->sites->len; i++)
    report_turns_if_sure (self, self->sites->pdata[i], now_ns);
}

void
wick_loop_finder_finish (WickLoopFinder *self)
{
  for (guint i = 0; i < self->sites->len; i++)
    finish_site (self, self->sites->pdata[i]);
  g_ptr_array_set_size (self->sites, 0);
  self->unplaced_ns = 0;
}

uint64_t
wick_loop_finder_get_running_turn (const WickLoopFinder *self)
{
  const Site *loop = NULL;

  for (guint i = 0; i < self->sites->len; i++)
    {
      const Site *site = self->sites->pdata[i];
      bool has_reported_turns = site->n_turns > 0 && site->held->len == 0 && !site->is_nested;

      if (has_reported_turns && (loop == NULL || site->last_call_ns > loop->last_call_ns))
        loop = site;
    }
  /* A wait in the same code as the loop's is probably that loop, entered again for a dialog. */
  if (loop == NULL || loop->is_overruled
      || (self->unplaced_ns != 0 && self->unplaced.place.pc == loop->pc))
    return 0;
  return loop->turn_start_ns;
}
