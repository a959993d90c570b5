#include "cli/record/summary.h"

#include "cli/output.h"
#include "core/util/text.h"
#include "format/file.h"

#include <glib/gi18n.h>

/* Below this share of the rate asked for, the line explains. */
#define FULL_RATE 0.8
#define MIN_STACKS_FOR_RATE 20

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
  guint64 lost_weight;
  guint64 lost_events;
  guint32 flags;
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
      tally->lost_weight += status.lost_weight;
      tally->lost_events += status.lost_events;
      tally->flags |= status.flags;
    }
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
  WickFileReader *reader = wick_file_reader_new (fd, &result);
  Tally tally = { 0 };
  WickLineKind kind;
  WickDecoder body;
  unsigned tag;

  while (reader != NULL && wick_file_reader_next (reader, &kind))
    while (kind == WICK_LINE_CHUNK && wick_chunk_next_record (&reader->chunk, &tag, &body))
      add_record (&tally, tag, &body);
  wick_file_reader_free (reader);
  return tally;
}

static void
append_rate (GString *line, const Tally *tally)
{
  double asked_hz = 1e9 / tally->period_ns;
  double real_hz = asked_hz * tally->n_cpu_stacks / MAX (tally->cpu_weight, 1);

  if (tally->n_cpu_stacks < MIN_STACKS_FOR_RATE || real_hz >= FULL_RATE * asked_hz)
    g_string_append_printf (line, _ ("sampled at %.0f Hz"), asked_hz);
  else if (tally->flags & WICK_STATUS_PERF_USED)
    g_string_append_printf (line,
                            _ ("stacks taken at %.0f Hz instead of %.0f Hz (system time and brief "
                               "threads go by the kernel's tick)"),
                            real_hz, asked_hz);
  else
    g_string_append_printf (
        line,
        _ ("stacks taken at %.0f Hz instead of %.0f Hz (no perf clock; the totals are right)"),
        real_hz, asked_hz);
}

static void
append_loss (GString *line, const char *format, guint64 count)
{
  g_autofree char *number = wick_format_count (count);

  if (count == 0)
    return;
  g_string_append (line, "; ");
  g_string_append_printf (line, format, number);
}

static void
print_empty (const Tally *tally, const char *name)
{
  g_autofree char *duration = wick_format_duration (tally->end_ns - tally->start_ns);
  g_autofree char *cpu = wick_format_duration (tally->accounted_ns);

  wick_cli_warn (_ ("no samples in %s: the program ran %s and used %s of CPU time; give it more "
                    "work, or see where it waits with --wall"),
                 name, duration, cpu);
}

void
wick_print_summary (const WickDestination *destination, gboolean blames_start)
{
  Tally tally = count (destination->fd);
  g_autofree char *samples = wick_format_count (tally.weight);
  g_autofree char *time = wick_format_duration (tally.weight * tally.period_ns);
  g_autoptr (GString) line = g_string_new (NULL);

  if (tally.period_ns == 0)
    {
      wick_cli_warn (!blames_start
                         ? _ ("no samples in %s")
                         : _ ("no samples in %s: the program ended at once, or the runtime "
                              "did not start in it (it needs a dynamically linked program, "
                              "libunwind and Linux 5.9)"),
                     destination->name);
      return;
    }
  if (tally.weight == 0 && tally.lost_weight == 0)
    {
      print_empty (&tally, destination->name);
      return;
    }

  g_string_printf (line,
                   tally.is_wall
                       ? ngettext ("wrote %s: %s sample, %s of thread time",
                                   "wrote %s: %s samples, %s of thread time", tally.weight)
                       : ngettext ("wrote %s: %s sample, %s of CPU time",
                                   "wrote %s: %s samples, %s of CPU time", tally.weight),
                   destination->name, samples, time);
  g_string_append (line, "; ");
  append_rate (line, &tally);
  append_loss (line, ngettext ("%s sample lost", "%s samples lost", tally.lost_weight),
               tally.lost_weight);
  append_loss (line, ngettext ("%s marker lost", "%s markers lost", tally.lost_events),
               tally.lost_events);
  wick_cli_warn ("%s", line->str);
}
