#include "core/analysis/trust.h"

#include "core/analysis/endings.h"
#include "core/analysis/functions.h"
#include "core/analysis/heap-trust.h"
#include "core/util/columns.h"
#include "core/util/text.h"

#include <glib/gi18n.h>
#include <math.h>

/* From these shares on, a finding is a problem. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_TRUNCATED_SHARE 0.05
#define NOTABLE_UNNAMED_SHARE 0.10
#define NOTABLE_COVERAGE_ERROR 0.10
/* Start-up and exit are not sampled, so a short run always misses some time. */
#define COVERAGE_SLACK_NS 50e6
#define NOTABLE_NOT_RECORDED_SHARE 0.10
#define NOTABLE_NOT_RECORDED_NS 50000000
#define NOTABLE_RATE_SHARE 0.7
#define FEW_STACKS 100

typedef struct
{
  WickTrust *trust;
  WickProfile *profile;
  WickAnalysis *analysis;
  /* The same file in its default measure, for the findings about the recording as a whole. */
  WickProfile *recording;
} Report;

static WickTrustItem *G_GNUC_PRINTF (4, 5)
    add_item (Report *report, WickTrustTopic topic, const char *title, const char *format, ...)
{
  WickTrustItem item = { .topic = topic, .module = WICK_NONE, .title = title };
  GArray *items = report->trust->items;
  va_list arguments;

  va_start (arguments, format);
  item.finding = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_array_append_val (items, item);
  return &g_array_index (items, WickTrustItem, items->len - 1);
}

static void
advise (WickTrustItem *item, gboolean is_problem, const char *advice)
{
  item->is_problem = is_problem;
  item->advice = advice;
}

static gboolean
has_samples_in_any_measure (const WickProfile *profile)
{
  for (guint32 i = 0; i < profile->n_measures; i++)
    if (profile->measures[i].total.n_taken > 0)
      return TRUE;
  return FALSE;
}

static gboolean
has_mostly_waited (const WickProfile *profile)
{
  return profile->has_times && profile->clock == WICK_CLOCK_CPU
         && (guint64) profile->duration_ns / 2
                > MAX (profile->status.cpu_ns, profile->total.weight) + profile->period_ns;
}

static void
check_for_samples (Report *report)
{
  const WickProfile *profile = report->recording;
  g_autofree char *ran = wick_format_duration (profile->duration_ns);
  g_autofree char *used = wick_format_duration (profile->status.cpu_ns);
  const char *title = _ ("No samples");

  if (wick_profile_measures_live_blocks (report->profile))
    add_item (report, WICK_TRUST_HEAP, _ ("Heap"), "%s", _ ("Every sampled block was freed."));
  else if (has_samples_in_any_measure (profile))
    advise (add_item (report, WICK_TRUST_NO_SAMPLES, title,
                      _ ("No sample counts in the measure “%s”."), report->profile->measure->name),
            TRUE, _ ("Choose another measure; “wick info” lists them."));
  else if (has_mostly_waited (profile))
    advise (add_item (report, WICK_TRUST_NO_SAMPLES, title, _ ("Ran %s but used %s of CPU."), ran,
                      used),
            TRUE, _ ("Record with --wall to see where it waits."));
  else
    advise (add_item (report, WICK_TRUST_NO_SAMPLES, title, _ ("The profile holds no samples.")),
            TRUE, _ ("Record a longer run, or sample more often with -F."));
}

static void
check_file (Report *report)
{
  for (guint32 i = 0; i < report->profile->n_notices; i++)
    {
      const WickNotice *notice = &report->profile->notices[i];
      const char *advice = NULL;

      if (notice->module != WICK_NONE)
        continue;
      if (notice->kind == WICK_NOTICE_CUT_OFF || notice->kind == WICK_NOTICE_DAMAGED)
        advice = _ ("Copy the file again, or check that the disk was not full.");
      advise (add_item (report, WICK_TRUST_FILE, _ ("File"), "%s", notice->message), TRUE, advice);
    }
}

static char *
describe_effect (const WickProfile *profile, WickAmount affected)
{
  guint64 n_samples = wick_profile_to_count (profile, affected.weight);
  g_autofree char *share = wick_format_share (wick_amount_share (affected, profile->total));
  g_autofree char *amount = NULL;

  if (!wick_profile_counts_samples (profile))
    {
      amount = wick_measure_describe (profile->measure, affected.weight);
      return g_strdup_printf (_ ("This affects %s (%s)."), amount, share);
    }
  amount = wick_format_count (n_samples);
  return g_strdup_printf (
      ngettext ("This affects %s sample (%s).", "This affects %s samples (%s).", n_samples), amount,
      share);
}

static void
check_binaries (Report *report)
{
  const WickProfile *profile = report->profile;
  g_autofree WickAmount *affected = NULL;

  for (guint32 i = 0; i < profile->n_notices; i++)
    {
      const WickNotice *notice = &profile->notices[i];
      g_autofree char *effect = NULL;
      WickTrustItem *item;

      if (notice->module == WICK_NONE)
        continue;
      if (affected == NULL)
        affected = wick_sum_modules (report->analysis);
      effect = describe_effect (profile, affected[notice->module]);
      item = add_item (report, WICK_TRUST_BINARY, _ ("Binary"), "%s %s", notice->message, effect);
      item->module = notice->module;
      advise (item, wick_profile_to_count (profile, affected[notice->module].weight) > 0,
              _ ("Give the folder that has the recorded build with --symbol-path or --sysroot."));
    }
}

static void
check_ending (Report *report)
{
  const WickProfile *profile = report->recording;
  /* A file that lacks its end lacks the ends of its processes too, and has a notice already. */
  guint32 process = profile->complete ? wick_find_unended_process (profile) : WICK_NONE;

  if (process != WICK_NONE)
    advise (add_item (report, WICK_TRUST_UNENDED, _ ("No exit"),
                      _ ("“%s” crashed, was killed or was still running."),
                      profile->processes[process].name),
            TRUE, _ ("The profile holds only the work that it had done until then."));
}

static void
check_coverage (Report *report)
{
  double sampled_ns = report->trust->sampled_cpu_ns, accounted_ns = report->profile->status.cpu_ns;
  g_autofree char *sampled = wick_format_duration (sampled_ns);
  g_autofree char *accounted = wick_format_duration (accounted_ns);
  double slack_ns = accounted_ns * NOTABLE_COVERAGE_ERROR + COVERAGE_SLACK_NS;
  WickTrustItem *item;

  if (accounted_ns == 0)
    return;
  item = add_item (report, WICK_TRUST_COVERAGE, _ ("CPU time"),
                   _ ("Sampled %s; the kernel accounted %s."), sampled, accounted);
  if (sampled_ns < accounted_ns - slack_ns)
    advise (item, TRUE,
            _ ("Some time is in no sample. Look for threads that opt out of sampling or that end "
               "within one period, and for lost samples."));
  else if (sampled_ns > accounted_ns + slack_ns)
    advise (item, TRUE,
            _ ("The samples claim more time than was used, so trust shares rather than times. A "
               "busy virtual machine can cause this."));
}

static guint64
sum_not_recorded (const Report *report)
{
  const WickProfile *profile = report->profile;
  const WickAmount *amounts = wick_analysis_get_tip_amounts (report->analysis);
  guint64 sum_ns = 0;

  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    if (amounts[tip].n_taken == 0
        && g_str_equal (profile->functions[profile->stack_function[profile->tip_stack[tip]]].name,
                        WICK_NOT_RECORDED_NAME))
      sum_ns += amounts[tip].weight;
  return sum_ns;
}

static void
check_not_recorded (Report *report)
{
  guint64 ns = report->trust->not_recorded_ns;
  double share = wick_amount_share ((WickAmount){ ns, 0 }, report->profile->total);
  g_autofree char *time = wick_format_duration (ns);
  g_autofree char *percent = wick_format_share (share);
  WickTrustItem *item;

  if (ns == 0)
    return;
  item = add_item (report, WICK_TRUST_NOT_RECORDED, _ ("Not recorded"),
                   _ ("%s of the time (%s) is under %s, without stacks."), percent, time,
                   WICK_NOT_RECORDED_NAME);
  if (share >= NOTABLE_NOT_RECORDED_SHARE && ns >= NOTABLE_NOT_RECORDED_NS)
    advise (
        item, TRUE,
        _ ("Wick cannot sample setuid or 32-bit programs, or a process as it ends. Without perf "
           "events it cannot attach to a program that needs ptrace itself. Run a copy that is "
           "not setuid."));
}

static void
check_rate (Report *report)
{
  const WickProfile *profile = report->profile;
  double asked_hz = 1e9 / (double) profile->period_ns, real_hz = report->trust->real_rate_hz;
  WickTrustItem *item;

  /* Other recorders count each stack as one period, whatever rate they really reached. */
  if (real_hz == 0 || profile->status.cpu_ns == 0)
    return;
  if (profile->has_mixed_rates)
    {
      add_item (report, WICK_TRUST_RATE, _ ("Rate"),
                _ ("Took %.0f stacks per second of CPU time, at several rates. Samples are counted "
                   "at the highest, %.0f Hz."),
                real_hz, asked_hz);
      return;
    }
  item = add_item (report, WICK_TRUST_RATE, _ ("Rate"),
                   _ ("Took %.0f stacks per second of CPU time; %.0f were asked for."), real_hz,
                   asked_hz);
  if (real_hz >= asked_hz * NOTABLE_RATE_SHARE)
    return;
  if (profile->status.flags & WICK_STATUS_DEEP_PYTHON)
    item->advice = _ ("Times are right, but coarser. Deep Python stacks take long to read, so "
                      "fewer were taken.");
  else if (profile->status.flags & WICK_STATUS_PERF_REFUSED)
    item->advice = _ ("Times are right, but coarser. The kernel refused the perf clock; set "
                      "kernel.perf_event_paranoid to 2 or less for the full rate.");
  else
    item->advice = _ ("Times are right, but coarser. Time in the kernel and brief threads get "
                      "fewer stacks, and so does all time without the perf clock.");
}

static void
check_losses (Report *report)
{
  const WickRecordingStatus *status = &report->profile->status;
  const char *title = _ ("Lost");
  g_autofree char *samples = wick_format_count (status->lost_samples);
  g_autofree char *time = wick_format_duration (status->lost_ns);
  g_autofree char *events = wick_format_count (status->lost_events);
  const char *advice =
      _ ("The recorder fell behind. Sample less often with -F, or leave a core free.");

  /* The time of samples that a perf ring has lost is in the profile, without a stack. */
  if (status->lost_samples > 0 && status->lost_ns == 0)
    advise (
        add_item (report, WICK_TRUST_LOST, title,
                  ngettext ("%s sample was lost.", "%s samples were lost.", status->lost_samples),
                  samples),
        FALSE, advice);
  else if (status->lost_samples > 0)
    advise (add_item (report, WICK_TRUST_LOST, title,
                      ngettext ("%s sample was lost, worth %s.", "%s samples were lost, worth %s.",
                                status->lost_samples),
                      samples, time),
            (double) status->lost_ns >= (double) report->recording->total.weight * NOTABLE_SHARE,
            advice);
  else if (status->cpu_ns > 0 && !(status->flags & WICK_STATUS_WRITE_FAILED))
    add_item (report, WICK_TRUST_LOST, title, _ ("No samples were lost."));

  if (status->lost_events > 0)
    advise (add_item (report, WICK_TRUST_LOST, title,
                      ngettext ("%s marker or counter value was lost.",
                                "%s markers or counter values were lost.", status->lost_events),
                      events),
            TRUE, _ ("Emit fewer of them, or leave a core free for the recorder."));
  if (status->flags & WICK_STATUS_WRITE_FAILED)
    advise (add_item (report, WICK_TRUST_LOST, title,
                      _ ("A write to the file failed, so part of the run is missing.")),
            TRUE, _ ("Make room on the disk and record again."));
}

static void
check_heap (Report *report)
{
  g_autoptr (GArray) findings = wick_check_heap (report->profile);

  for (guint i = 0; i < findings->len; i++)
    {
      const WickHeapFinding *row = &g_array_index (findings, WickHeapFinding, i);

      advise (add_item (report, WICK_TRUST_HEAP, _ ("Heap"), "%s", row->finding), row->is_problem,
              row->advice);
    }
}

static guint64
sum_without_stack (const Report *report)
{
  const WickProfile *profile = report->profile;
  const WickAmount *amounts = wick_analysis_get_tip_amounts (report->analysis);
  guint64 sum = 0;

  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    if (profile->functions[profile->stack_function[profile->tip_stack[tip]]].kind
        == WICK_FUNCTION_NO_STACK)
      sum += amounts[tip].weight;
  return sum;
}

static void
check_truncation (Report *report)
{
  const WickProfile *profile = report->profile;
  g_autofree guint8 *signs = wick_column_new0 (guint8, profile->n_functions);
  const char *title = _ ("Cut stacks");
  gboolean is_unseen;
  g_autofree char *text = NULL;
  WickTrustItem *item;
  double share;

  for (guint32 i = 0; i < profile->n_functions; i++)
    signs[i] = profile->functions[i].kind == WICK_FUNCTION_TRUNCATED
               || profile->functions[i].kind == WICK_FUNCTION_NO_STACK;
  report->trust->truncated = wick_analysis_sum_with (report->analysis, signs);

  share = wick_amount_share (report->trust->truncated, profile->total);
  /* Other recorders do not mark the stacks that they cut. */
  if (share == 0 && profile->status.cpu_ns == 0)
    return;
  text = wick_format_share (share);
  is_unseen = share > 0 && wick_profile_counts_samples (profile)
              && sum_without_stack (report) > report->trust->truncated.weight / 2;
  if (!wick_profile_counts_samples (profile))
    item = add_item (report, WICK_TRUST_TRUNCATED, title,
                     _ ("%s of the total has no stack, or only part of one."), text);
  else
    item = add_item (report, WICK_TRUST_TRUNCATED, title,
                     is_unseen ? _ ("%s of samples have no stack, or only part of one.")
                               : _ ("%s of samples lack their outer frames."),
                     text);
  if (share >= NOTABLE_SHARE)
    advise (item, share >= NOTABLE_TRUNCATED_SHARE,
            is_unseen ? _ ("No tick saw that time, as when a thread is brief, shares a core or "
                           "blocks SIGPROF. Record for longer, on an idle machine.")
                      : _ ("Their callers’ totals are too low. Code without unwind tables needs "
                           "-fasynchronous-unwind-tables or frame pointers."));
}

static const char *
get_naming_advice (const WickProfile *profile, guint32 module)
{
  if (module != WICK_NONE)
    return _ ("Install the debug symbols, set DEBUGINFOD_URLS, or build with -g.");
  if (profile->n_modules == 0)
    return _ ("The file does not say which binaries its addresses belong to.");
  return _ ("The code is in no file, so a JIT compiler made it. Start node or Java with "
            "“wick record --jit”, or have the compiler write a perf map or a jitdump.");
}

static void
check_names (Report *report)
{
  const WickProfile *profile = report->profile;
  const char *title = _ ("Unnamed");
  g_autofree guint64 *by_module = wick_column_new0 (guint64, profile->n_modules);
  g_autofree char *text = NULL;
  gboolean is_in_samples = wick_profile_counts_samples (profile);
  guint32 worst = WICK_NONE;
  WickTrustItem *item;
  guint64 in_no_module = 0;
  double share;

  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    {
      guint32 stack = wick_analysis_skip_labels (report->analysis, profile->tip_stack[tip]);
      const WickFunction *function = &profile->functions[profile->stack_function[stack]];
      WickAmount amount = report->analysis->selection->amounts[tip];

      if (function->kind != WICK_FUNCTION_UNNAMED)
        continue;
      wick_amount_add (&report->trust->unnamed, amount);
      in_no_module += function->module == WICK_NONE ? amount.weight : 0;
      if (function->module == WICK_NONE)
        continue;
      by_module[function->module] += amount.weight;
      if (worst == WICK_NONE || by_module[function->module] > by_module[worst])
        worst = function->module;
    }

  share = wick_amount_share (report->trust->unnamed, profile->total);
  text = wick_format_share (share);
  if (worst != WICK_NONE && in_no_module > by_module[worst])
    worst = WICK_NONE;
  if (worst != WICK_NONE && by_module[worst] > report->trust->unnamed.weight / 2)
    {
      item = add_item (report, WICK_TRUST_UNNAMED, title,
                       is_in_samples ? _ ("%s of samples have no symbol, mostly in %s.")
                                     : _ ("%s of the total has no symbol, mostly in %s."),
                       text, profile->modules[worst].name);
      item->module = worst;
    }
  else
    item = add_item (report, WICK_TRUST_UNNAMED, title,
                     is_in_samples ? _ ("%s of samples have no symbol.")
                                   : _ ("%s of the total has no symbol."),
                     text);
  if (share >= NOTABLE_SHARE)
    advise (item, share >= NOTABLE_UNNAMED_SHARE, get_naming_advice (profile, worst));
}

/* The margin is widest for a share of one half. */
static void
check_precision_of_stacks (Report *report)
{
  guint64 n_taken = report->profile->total.n_taken;
  g_autofree char *count = wick_format_count (n_taken);
  double margin = wick_measure_get_margin (report->profile->measure, (WickAmount){ 1, n_taken / 2 },
                                           (WickAmount){ 2, n_taken });
  WickTrustItem *item;

  if (wick_has_timers_alone (report->profile))
    item = add_item (report, WICK_TRUST_PRECISION, _ ("Precision"),
                     _ ("From %s stacks, shares are right to within %.1f points at best. With "
                        "timers alone, work that repeats in step with the kernel’s tick can be off "
                        "by more."),
                     count, 100 * margin);
  else if (wick_margins_are_lower_bounds (report->profile))
    item = add_item (report, WICK_TRUST_PRECISION, _ ("Precision"),
                     _ ("From %s stacks, shares are right to within %.1f points at best. The time "
                        "without a stack may belong to any function."),
                     count, 100 * margin);
  else
    item = add_item (report, WICK_TRUST_PRECISION, _ ("Precision"),
                     ngettext ("From %s stack, shares are right to within %.1f points.",
                               "From %s stacks, shares are right to within %.1f points.", n_taken),
                     count, 100 * margin);
  if (n_taken < FEW_STACKS)
    item->advice = has_mostly_waited (report->recording)
                       ? _ ("Record with --wall to see where it waits.")
                       : _ ("Record a longer run, or sample more often with -F.");
}

static void
check_precision (Report *report)
{
  const WickMeasure *measure = report->profile->measure;
  WickAmount half = { measure->total.weight / 2, 0 };
  const char *title = _ ("Precision");

  if (measure->noise == WICK_NOISE_STACKS)
    check_precision_of_stacks (report);
  else if (measure->noise == WICK_NOISE_STEPS)
    add_item (report, WICK_TRUST_PRECISION, title,
              _ ("The amounts are estimated from a random sample. Shares are right to within %.1f "
                 "points."),
              100 * wick_measure_get_margin (measure, half, measure->total));
  else if (measure->noise == WICK_NOISE_NONE)
    add_item (report, WICK_TRUST_PRECISION, title,
              _ ("Everything was counted, so the amounts are exact."));
  else
    add_item (report, WICK_TRUST_PRECISION, title,
              _ ("The file does not say how it was sampled, so there are no margins of error."));
}

static double
find_real_rate (const WickProfile *profile)
{
  WickAmount taken = profile->taken_on_cpu;

  return taken.weight > 0 ? (double) taken.n_taken * 1e9 / (double) taken.weight : 0;
}

static void
clear_item (gpointer item)
{
  g_free (((WickTrustItem *) item)->finding);
}

WickTrust *
wick_trust_new (WickProfile *profile)
{
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  WickTrust *trust = g_new0 (WickTrust, 1);
  g_autoptr (WickProfile) recording = wick_profile_with_measure (profile, profile->default_measure);
  Report report = { trust, profile, analysis, recording };

  trust->items = g_array_new (FALSE, FALSE, sizeof (WickTrustItem));
  g_array_set_clear_func (trust->items, clear_item);
  if (recording->has_period && wick_measure_is_time (recording->measure))
    {
      trust->sampled_cpu_ns = recording->total.weight - recording->off_cpu_ns;
      trust->real_rate_hz = find_real_rate (recording);
    }
  if (wick_measure_is_time (profile->measure))
    trust->not_recorded_ns = sum_not_recorded (&report);

  /* Even an idle program takes a little time to start and to end. */
  if (profile->total.n_taken == 0 && trust->not_recorded_ns < NOTABLE_NOT_RECORDED_NS)
    check_for_samples (&report);
  check_file (&report);
  check_binaries (&report);
  check_ending (&report);
  check_coverage (&report);
  check_not_recorded (&report);
  check_rate (&report);
  check_losses (&report);
  check_heap (&report);
  if (profile->total.n_taken > 0)
    {
      check_truncation (&report);
      check_names (&report);
      check_precision (&report);
    }
  return trust;
}

void
wick_trust_free (WickTrust *trust)
{
  g_array_unref (trust->items);
  g_free (trust);
}

const WickTrustItem *
wick_trust_find_item (const WickTrust *trust, WickTrustTopic topic)
{
  for (guint i = 0; i < trust->items->len; i++)
    if (g_array_index (trust->items, WickTrustItem, i).topic == topic)
      return &g_array_index (trust->items, WickTrustItem, i);
  return NULL;
}
