#include "core/formats/perf/perf-script-syntax.h"

#define NS_PER_SECOND 1000000000
/* A thread name has at most 15 bytes, so at most 8 words; ids and the CPU follow it. */
#define MAX_WORDS_BEFORE_TIME 12
#define ADDRESS_COLUMN_WIDTH 16

static gboolean
parse_id (WickBytes word, guint32 *id)
{
  guint64 number = 0;

  if (!wick_span_equal (word, wick_bytes_of ("-1"))
      && (!wick_span_to_number (word, 10, &number) || number > G_MAXUINT32))
    return FALSE;
  *id = number;
  return TRUE;
}

/* Parses `NAME [PID/]TID [CPU]` from its end, because the name can hold any character. Returns
 * FALSE if there are no ids. */
static gboolean
parse_thread (WickBytes text, WickPerfHeading *heading)
{
  WickBytes rest = text;
  WickBytes word = wick_span_take_last_word (&rest);
  guint64 cpu;

  if (word.size > 2 && *word.data == '[' && wick_span_take_suffix (&word, "]")
      && wick_span_to_number ((WickBytes){ word.data + 1, word.size - 1 }, 10, &cpu))
    {
      text = rest;
      word = wick_span_take_last_word (&rest);
    }

  const char *slash = wick_span_find (word, "/");
  gboolean has_ids =
      slash == NULL
          ? parse_id (word, &heading->tid)
          : parse_id (wick_span_between (word.data, slash), &heading->pid)
                && parse_id (wick_span_between (slash + 1, word.data + word.size), &heading->tid);
  heading->thread_name = has_ids ? rest : text;
  return has_ids;
}

/* The field `misc`, letters such as `K` for the kernel, can follow the ids. */
static void
parse_origin (WickBytes text, WickPerfHeading *heading)
{
  WickBytes rest = text;
  WickBytes flags = wick_span_take_last_word (&rest);

  while (flags.size > 0 && strchr ("KUHGgMESp", flags.data[flags.size - 1]) != NULL)
    flags.size--;
  if (flags.size > 0 || !parse_thread (rest, heading))
    parse_thread (text, heading);
}

/* `cycles:ppp`, `cpu_core/cycles/u` and `cpu_atom/cycles:P/` are all `cycles`. */
static WickBytes
strip_modifiers (WickBytes event)
{
  const char *slash = wick_span_find (event, "/");

  if (slash != NULL && event.size > 4
      && (memcmp (event.data, "cpu_", 4) == 0 || memcmp (event.data, "cpu/", 4) == 0))
    {
      event = wick_span_between (slash + 1, event.data + event.size);
      slash = wick_span_find (event, "/");
    }
  if (slash != NULL)
    event.size = slash - event.data;

  gsize size = event.size;
  while (size > 0 && strchr ("ukhIGHpPSDWe", event.data[size - 1]) != NULL)
    size--;
  if (size > 0 && event.data[size - 1] == ':')
    event.size = size - 1;
  return event;
}

/* Drops what comes before the last column of addresses: a period, or a data address with its name.
 * A symbol such as `add` also reads as a hex number. It is told from an address by having fewer
 * spaces in front of it. */
static WickBytes
skip_to_frame (WickBytes text)
{
  WickBytes rest = text;
  WickBytes previous = wick_span_take_first_word (&rest);
  const char *start = text.data;
  guint64 number;

  if (!wick_span_to_number (previous, 16, &number))
    return text;
  while (rest.size > 0)
    {
      WickBytes word = wick_span_take_first_word (&rest);

      if ((word.data + word.size) - (previous.data + previous.size) > ADDRESS_COLUMN_WIDTH
          && wick_span_to_number (word, 16, &number))
        start = word.data;
      previous = word;
    }
  return wick_span_between (start, text.data + text.size);
}

/* Parses `[PERIOD] [EVENT:] REST`. A number that no event follows may be the address that starts
 * REST, and not a period. */
static void
parse_event (WickBytes text, WickPerfHeading *heading)
{
  WickBytes rest = text;
  WickBytes word = wick_span_take_first_word (&rest);
  guint64 period = 0;

  heading->rest = text;
  heading->is_sample = wick_span_find (word, "PERF_RECORD_") == NULL;
  if (wick_span_to_number (word, 10, &period))
    word = wick_span_take_first_word (&rest);
  if (word.size == 0 || wick_span_take_suffix (&word, ":"))
    {
      heading->period = period;
      heading->event = strip_modifiers (word);
      heading->rest = rest;
    }
  else if (skip_to_frame (text).size < text.size)
    heading->period = period;
  heading->rest = skip_to_frame (heading->rest);
}

gboolean
wick_perf_parse_heading (WickBytes line, WickPerfHeading *heading)
{
  if (line.size == 0 || *line.data == '\t')
    return FALSE;

  WickBytes rest = wick_span_trim (line);
  *heading = (WickPerfHeading){ 0 };
  for (guint i = 0; i < MAX_WORDS_BEFORE_TIME && rest.size > 0; i++)
    {
      WickBytes word = wick_span_take_first_word (&rest);

      if (wick_span_take_suffix (&word, ":") && word.size >= 8 && wick_span_find (word, ".") != NULL
          && wick_span_to_scaled (word, NS_PER_SECOND, &heading->time_ns))
        {
          parse_origin (wick_span_trim (wick_span_between (line.data, word.data)), heading);
          parse_event (rest, heading);
          return TRUE;
        }
    }
  return FALSE;
}

/* Both the symbol and the path can hold spaces and parentheses. */
static const char *
find_module (WickBytes text)
{
  const char *start = wick_span_find (text, "(/");

  if (start == NULL)
    start = wick_span_find (text, "([");
  if (start == NULL && (start = wick_span_find (text, "+0x")) != NULL)
    start = wick_span_find (wick_span_between (start, text.data + text.size), "(");
  return start != NULL && (start == text.data || start[-1] == ' ') ? start : NULL;
}

static WickBytes
strip_offset (WickBytes symbol)
{
  WickBytes name = symbol;

  while (name.size > 0 && g_ascii_isxdigit (name.data[name.size - 1]))
    name.size--;
  return wick_span_take_suffix (&name, "+0x") ? name : symbol;
}

static WickBytes
strip_version (WickBytes symbol)
{
  const char *version = wick_span_find (symbol, "@@");

  if (version == NULL)
    version = wick_span_find (symbol, "@GLIBC");
  return version != NULL ? wick_span_between (symbol.data, version) : symbol;
}

gboolean
wick_perf_parse_frame (WickBytes line, WickPerfFrame *frame)
{
  const WickBytes unknown = wick_bytes_of ("[unknown]");
  WickBytes text = wick_span_trim (line);

  *frame = (WickPerfFrame){ 0 };
  if (!wick_span_to_number (wick_span_take_first_word (&text), 16, &frame->address))
    return FALSE;
  frame->inlined = wick_span_take_suffix (&text, " (inlined)");

  const char *module = frame->inlined ? NULL : find_module (text);
  if (module != NULL)
    {
      if (!wick_span_take_suffix (&text, ")"))
        return FALSE;
      frame->module = wick_span_between (module + 1, text.data + text.size);
      wick_span_take_suffix (&frame->module, " (deleted)");
      text = wick_span_trim (wick_span_between (text.data, module));
    }
  frame->symbol = strip_version (strip_offset (text));
  if (wick_span_equal (frame->symbol, unknown))
    frame->symbol.size = 0;
  if (wick_span_equal (frame->module, unknown))
    frame->module.size = 0;
  return TRUE;
}

gboolean
wick_perf_parse_source (WickBytes line, WickPerfFrame *frame)
{
  WickBytes text = wick_span_trim (line);

  if (text.data != line.data + 2 || *line.data != ' ')
    return FALSE;

  gboolean inlined = wick_span_take_suffix (&text, " (inlined)");
  const char *colon = memrchr (text.data, ':', text.size);
  guint32 number = 0;

  /* Without line information, perf prints `MODULE[ADDRESS]` or `SYMBOL+OFFSET`. */
  if (colon != NULL && parse_id (wick_span_between (colon + 1, text.data + text.size), &number))
    {
      frame->file = wick_span_between (text.data, number > 0 ? colon : text.data);
      frame->line = number;
    }
  else if (wick_span_find (text, "[") == NULL && wick_span_find (text, "+") == NULL)
    return FALSE;
  frame->inlined |= inlined;
  return TRUE;
}
