#include "cli/record/summary.h"

#include "cli/output.h"
#include "core/formats/wick/no-python.h"
#include "core/util/text.h"
#include "format/cursor.h"

#include <glib/gi18n.h>
#include <math.h>

/* If the real rate is below this share of the rate asked for, the summary says why. */
#define FULL_RATE 0.8
#define MIN_STACKS_FOR_RATE 20
/* The summary mentions missing CPU time only if it reaches both this share and this amount. */
#define NOTABLE_SHARE 0.1
#define NOTABLE_NS 20e6

typedef struct
{
  guint64 period_ns;
  gboolean is_wall;
  guint64 start_ns;
  guint64 end_ns;
  guint64 weight;
  guint64 cpu_weight;
  guint64 n_cpu_stacks;
  guint64 accounted_ns;
  guint64 not_recorded_ns;
  guint64 start_up_ns;
  guint64 lost_weight;
  guint64 lost_samples; /* from a perf ring these have no weight, since their time is written */
  guint64 lost_events;
  guint32 flags;
  WickNoPythonRecord no_python;
} Tally;

static void
add_record (Tally *tally, unsigned tag, WickDecoder *body)
{
  WickProcessRecord process;
  WickStatusRecord status;

  if (tag == WICK_TAG_PROCESS && wick_decode_process (body, &process) && tally->period_ns == 0)
    {
      tally->period_ns = process.period_ns;
      tally->is_wall = process.clock == WICK_CLOCK_WALL;
      tally->start_ns = tally->end_ns = process.generation_start_ns;
    }
  else if (tag == WICK_TAG_STATUS && wick_decode_status (body, &status))
    {
      tally->end_ns = MAX (tally->end_ns, status.time_ns);
      tally->accounted_ns += status.cpu_ns;
      tally->not_recorded_ns += status.not_recorded_ns;
      tally->start_up_ns += status.start_up_ns;
      tally->lost_weight += status.lost_weight;
      tally->lost_samples += MAX (status.lost_weight, status.lost_samples);
      tally->lost_events += status.lost_events;
      tally->flags |= status.flags;
    }
  else if (tag == WICK_TAG_NO_PYTHON)
    wick_decode_no_python (body, &tally->no_python);
  else if (tag == WICK_TAG_SAMPLES)
    for (WickWireSample sample = { 0 }; wick_decode_next_sample (body, &sample);)
      {
        tally->weight += sample.weight;
        tally->cpu_weight += sample.off_cpu ? 0 : sample.weight;
        tally->n_cpu_stacks += !sample.off_cpu;
      }
}

static Tally
count (int fd)
{
  int result;
  g_autoptr (WickCursor) cursor = wick_cursor_open (fd, &result);
  Tally tally = { 0 };

  while (cursor != NULL && wick_cursor_next_record (cursor))
    add_record (&tally, cursor->tag, &cursor->body);
  return tally;
}

static void
append_rate (GString *line, const Tally *tally)
{
  double asked_hz = 1e9 / tally->period_ns;
  double sampled_ns = (double) (tally->cpu_weight * tally->period_ns)
                      - (double) (tally->not_recorded_ns + tally->start_up_ns);
  double real_hz = 1e9 * tally->n_cpu_stacks / MAX (sampled_ns, 1);

  if (tally->n_cpu_stacks < MIN_STACKS_FOR_RATE || real_hz >= FULL_RATE * asked_hz)
    g_string_append_printf (line, _ ("Sampled at %.0f Hz."), asked_hz);
  else if (tally->flags & WICK_STATUS_DEEP_PYTHON)
    g_string_append_printf (line,
                            _ ("Stacks were taken at %.0f Hz instead of %.0f Hz, because deep "
                               "Python stacks take long to read. The totals are right."),
                            real_hz, asked_hz);
  else if (tally->flags & WICK_STATUS_PERF_USED)
    g_string_append_printf (line,
                            _ ("Stacks were taken at %.0f Hz instead of %.0f Hz, because time in "
                               "the kernel and brief threads get fewer stacks."),
                            real_hz, asked_hz);
  else
    g_string_append_printf (line,
                            _ ("Stacks were taken at %.0f Hz instead of %.0f Hz, because there was "
                               "no perf clock. The totals are right."),
                            real_hz, asked_hz);
}

static void
append_loss (GString *line, const char *format, guint64 count)
{
  g_autofree char *number = wick_format_count (count);

  if (count == 0)
    return;
  g_string_append (line, " ");
  g_string_append_printf (line, format, number);
}

static gboolean
is_notable (const Tally *tally, double part_ns)
{
  return part_ns >= NOTABLE_NS + 2.0 * tally->period_ns
         && part_ns >= NOTABLE_SHARE * tally->accounted_ns;
}

static void
append_missing_time (GString *line, const Tally *tally)
{
  double written_ns = (double) ((tally->cpu_weight + tally->lost_weight) * tally->period_ns);
  g_autofree char *not_recorded = wick_format_duration (tally->not_recorded_ns);
  g_autofree char *accounted = wick_format_duration (tally->accounted_ns);

  if (is_notable (tally, tally->not_recorded_ns))
    g_string_append_printf (
        g_string_append (line, " "),
        _ ("%s of CPU time is under [not recorded]: it was used by programs "
           "that are setuid, are 32-bit or need ptrace, or by processes as they "
           "ended."),
        not_recorded);
  if (is_notable (tally, fabs (tally->accounted_ns - written_ns)))
    g_string_append_printf (g_string_append (line, " "), _ ("The kernel accounted %s of CPU time."),
                            accounted);
}

static void
append_facts (GString *line, const WickRunFacts *facts)
{
  guint n = facts->n_running;

  if (facts->collector_has_died)
    g_string_append_printf (line, " %s",
                            _ ("The collector died, so the rest of the run is missing."));
  if (facts->program_runs_on)
    g_string_append_printf (line, " %s", _ ("The program runs on, and wick waits for it to end."));
  if (n > 0)
    g_string_append_printf (
        g_string_append (line, " "),
        facts->records_orphans
            ? ngettext ("%u process is still running, and is added to the file until it ends.",
                        "%u processes are still running, and are added to the file until they end.",
                        n)
            : ngettext ("%u process is still running, and is no longer recorded.",
                        "%u processes are still running, and are no longer recorded.", n),
        n);
}

static void
describe_empty (GString *line, const Tally *tally, const char *name, const WickRunFacts *facts)
{
  g_autofree char *duration = wick_format_duration (tally->end_ns - tally->start_ns);
  g_autofree char *cpu = wick_format_duration (tally->accounted_ns);

  if (facts->ended_in_delay)
    g_string_printf (
        line,
        _ ("There are no samples in %s, because the recording ended before --delay was over."),
        name);
  else if (facts->n_running > 0 || facts->collector_has_died
           || (tally->period_ns == 0 && !facts->runtime_may_be_missing))
    g_string_printf (line, _ ("There are no samples in %s."), name);
  else if (tally->period_ns == 0)
    g_string_printf (
        line,
        _ ("There are no samples in %s. The program ended at once, or the runtime did not start "
           "in it. The runtime needs a dynamically linked program and Linux 5.9."),
        name);
  else
    g_string_printf (
        line,
        _ ("There are no samples in %s. The program ran %s and used %s of CPU time. Give it "
           "more work, or see where it waits with --wall."),
        name, duration, cpu);
}

static void
describe_samples (GString *line, const Tally *tally, const char *name)
{
  g_autofree char *samples = wick_format_count (tally->weight);
  g_autofree char *time = wick_format_duration (tally->weight * tally->period_ns);

  g_string_printf (line,
                   tally->is_wall
                       ? ngettext ("Wrote %s: %s sample, %s of thread time.",
                                   "Wrote %s: %s samples, %s of thread time.", tally->weight)
                       : ngettext ("Wrote %s: %s sample, %s of CPU time.",
                                   "Wrote %s: %s samples, %s of CPU time.", tally->weight),
                   name, samples, time);
  g_string_append (line, " ");
  append_rate (line, tally);
  append_loss (line, ngettext ("%s sample was lost.", "%s samples were lost.", tally->lost_samples),
               tally->lost_samples);
  append_loss (line, ngettext ("%s marker was lost.", "%s markers were lost.", tally->lost_events),
               tally->lost_events);
  append_missing_time (line, tally);
  if (tally->no_python.reason != 0)
    {
      g_autofree char *message = wick_describe_no_python (&tally->no_python);

      g_string_append_printf (line, " %s", message);
    }
}

void
wick_print_summary (const WickDestination *destination, const WickRunFacts *facts)
{
  Tally tally = count (destination->fd);
  g_autoptr (GString) line = g_string_new (NULL);

  /* Starting any program takes a millisecond or two, which says nothing about it. */
  if (tally.lost_weight == 0 && tally.weight * tally.period_ns == tally.start_up_ns
      && tally.start_up_ns < NOTABLE_NS)
    describe_empty (line, &tally, destination->name, facts);
  else
    describe_samples (line, &tally, destination->name);
  append_facts (line, facts);
  wick_cli_warn ("%s", line->str);
}
