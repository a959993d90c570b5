#include "core/formats/common/other-tools.h"

#include "core/util/error.h"

#include <glib/gi18n.h>

#define MAX_START_BYTES 4096
#define PERFETTO_PACKET_KEY 0x0a
#define PERFETTO_PACKETS_TO_CHECK 4

typedef enum
{
  CONVERT_WITH,
  OPEN_WITH,
  RECORD_WITH,
} Advice;

/* Tools and commands are not translated. */
typedef struct
{
  const char *name;
  Advice advice;
  const char *command;
} Tool;

/* The first that matches the start of the file counts. */
static const struct
{
  const char *pattern;
  Tool tool;
} patterns[] = {
  { "^desc: I1 cache:.*\n(.*\n){1,4}cmd: ", { "Cachegrind", OPEN_WITH, "KCachegrind" } },
  { "^events: .*\n(.*\n){0,20}f[ln]=", { "Callgrind", OPEN_WITH, "KCachegrind" } },
  { "^cmd: .*\ntime_unit: ", { "Massif", OPEN_WITH, "ms_print" } },
  { "\\Av [0-9a-f]+ \\d+\n[xXI] ", { "heaptrack", OPEN_WITH, "heaptrack_gui" } },
  { "\\A\\x5e\\x97\\xca\\xfd", { "Sysprof", OPEN_WITH, "Sysprof" } },
  { "\\A\\xdc\\xdfJSLB", { "Firefox Profiler (JSLB)", OPEN_WITH, "profiler.firefox.com" } },
  { "\\Ago 1\\.\\d+ trace$", { "runtime/trace (Go)", OPEN_WITH, "go tool trace" } },
  { "\\A(\\S+ profile: total \\d+$|--- (contention|mutex):)",
    { "runtime/pprof (Go, debug=1)", CONVERT_WITH, "go tool pprof -proto PROGRAM FILE" } },
  { "^--- (heapz|contentionz|threadz) \\d+ ---",
    { "heapz, contentionz, threadz", CONVERT_WITH, "pprof -proto FILE" } },
  { "\\A--- symbol$", { "google-pprof --raw", CONVERT_WITH, "google-pprof --collapsed FILE" } },
  { "\\A\\xfb[\\x29\\xa9]\\x03|^ +\\d+ function calls .*in [0-9.]+ seconds$",
    { "cProfile", RECORD_WITH, "wick record python3 SCRIPT" } },
  { "\\A(v8-version,\\d|shared-library,|Statistical profiling result from )",
    { "node --prof", RECORD_WITH, "node --cpu-prof" } },
  { "\\AFlat profile:$", { "gprof", RECORD_WITH, "wick record PROGRAM" } },
  { "^# Samples: .* of events? '", { "perf report", RECORD_WITH, "perf record" } },
  { "^ Performance counter stats for ", { "perf stat", RECORD_WITH, "perf record" } },
  { "\\A# tracer: ", { "ftrace", OPEN_WITH, "ui.perfetto.dev" } },
  { "^CPU +ID +FUNCTION:NAME$|^ +\\S+`.*\n +\\d+$",
    { "DTrace", CONVERT_WITH, "stackcollapse.pl" } },
  { "^@\\w*\\[[^]\n]*\n[ \t]+\\S", { "bpftrace", CONVERT_WITH, "stackcollapse-bpftrace.pl" } },
  { "^@ \\S+ \\[\\d+ samples\\]$", { "pmcstat", CONVERT_WITH, "stackcollapse-pmc.pl" } },
  { "^Full thread dump ", { "jstack", CONVERT_WITH, "stackcollapse-jstack.pl" } },
  { "^TRACE START \\[", { "Xdebug", CONVERT_WITH, "stackcollapse-xdebug.php" } },
  { "\\AAnalysis of sampling ", { "sample (macOS)", CONVERT_WITH, "inferno-collapse-sample" } },
  { "^Function Stack,CPU Time", { "VTune", CONVERT_WITH, "inferno-collapse-vtune" } },
  { "\\A.{0,3}Level,Function Name,", { "Visual Studio", CONVERT_WITH, "inferno-collapse-vsprof" } },
  { "\\A.* Time and Allocation Profiling Report ",
    { "GHC", CONVERT_WITH, "inferno-collapse-ghcprof" } },
  { "\\A[\\w \t()]*\tSymbol Name", { "Instruments", OPEN_WITH, "speedscope" } },
  { "\\A\\S+ log opened \\(PC", { "Papyrus", OPEN_WITH, "speedscope" } },
};

/* A document matches if it has `key`, and that has `inner_key` unless this is NULL. */
static const struct
{
  const char *key, *inner_key;
  Tool tool;
} json_keys[] = {
  { "head", "selfSize", { "node --heap-prof", OPEN_WITH, "Chrome DevTools" } },
  { "snapshot", "node_count", { "v8.writeHeapSnapshot", OPEN_WITH, "Chrome DevTools" } },
  { "ticks", NULL, { "node --prof-process", RECORD_WITH, "node --cpu-prof" } },
  { "gc_samples", NULL, { "StackProf", OPEN_WITH, "speedscope" } },
  { "rts_arguments", NULL, { "GHC", OPEN_WITH, "speedscope" } },
  { "recording", "sampleStackTraces", { "Safari", OPEN_WITH, "speedscope" } },
  { "dhatFileVersion", NULL, { "DHAT", OPEN_WITH, "dh_view.html" } },
};

static gboolean
refuse (const Tool *tool, GError **error)
{
  g_autofree char *advice = tool->advice == CONVERT_WITH
                                ? g_strdup_printf (_ ("Convert it with “%s”."), tool->command)
                            : tool->advice == OPEN_WITH
                                ? g_strdup_printf (_ ("Open it with “%s”."), tool->command)
                                : g_strdup_printf (_ ("Record with “%s” instead."), tool->command);

  g_set_error (error, WICK_ERROR, WICK_ERROR_FOREIGN,
               /* Translators: a tool, and a sentence that says what to do with the file. */
               _ ("This is output of “%s”, which Wick does not read. %s"), tool->name, advice);
  return FALSE;
}

/* They are compiled once, and kept. */
static GRegex *const *
get_regexes (void)
{
  static GRegex *regexes[G_N_ELEMENTS (patterns)];
  static gsize is_compiled;

  if (g_once_init_enter (&is_compiled))
    {
      for (guint i = 0; i < G_N_ELEMENTS (patterns); i++)
        regexes[i] = g_regex_new (patterns[i].pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
      g_once_init_leave (&is_compiled, TRUE);
    }
  return regexes;
}

/* Perfetto's protobuf is a list of packets in field 1. pprof's starts with the same field, but what
 * it holds starts with a number in field 1 or 2, which no packet does. */
static gboolean
is_perfetto_trace (WickBytes content)
{
  WickDecoder decoder = { (const guint8 *) content.data,
                          (const guint8 *) content.data + content.size, false };
  gboolean is_binary = FALSE;

  for (guint i = 0; i < PERFETTO_PACKETS_TO_CHECK; i++)
    {
      WickBytes packet;

      if (wick_decode_uint (&decoder) != PERFETTO_PACKET_KEY)
        return FALSE;
      packet = wick_decode_bytes (&decoder);
      if (decoder.failed || packet.size == 0 || *packet.data == 1 << 3 || *packet.data == 2 << 3)
        return FALSE;
      for (gsize at = 0; at < packet.size && !is_binary; at++)
        is_binary = (guchar) packet.data[at] < '\t';
    }
  return is_binary;
}

gboolean
wick_check_output_of_other_tools (WickBytes content, GError **error)
{
  /* It ends at a NUL, so no pattern looks into the body of a binary file. */
  g_autoptr (GString) start =
      g_string_new_len (content.data, strnlen (content.data, MIN (content.size, MAX_START_BYTES)));

  if (g_str_has_prefix (start->str, "\xff\xfe") || g_str_has_prefix (start->str, "\xfe\xff"))
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FOREIGN,
                           _ ("This text is in UTF-16, and Wick reads UTF-8. Convert it with "
                              "“iconv -f UTF-16 -t UTF-8”."));
      return FALSE;
    }
  if (is_perfetto_trace (content))
    return refuse (&(Tool){ "Perfetto", CONVERT_WITH, "traceconv json" }, error);
  g_string_replace (start, "\r", "", 0);
  for (guint i = 0; i < G_N_ELEMENTS (patterns) && start->len > 0; i++)
    if (g_regex_match (get_regexes ()[i], start->str, 0, NULL))
      return refuse (&patterns[i].tool, error);
  return TRUE;
}

gboolean
wick_check_json_of_other_tools (const WickJson *root, GError **error)
{
  for (guint i = 0; i < G_N_ELEMENTS (json_keys); i++)
    {
      const WickJson *value = wick_json_get (root, json_keys[i].key);

      if (json_keys[i].inner_key != NULL)
        value = wick_json_get (value, json_keys[i].inner_key);
      if (value != NULL)
        return refuse (&json_keys[i].tool, error);
    }
  return TRUE;
}
