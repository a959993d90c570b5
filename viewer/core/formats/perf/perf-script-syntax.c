#include "core/formats/perf/perf-script-syntax.h"

#define NS_PER_SECOND 1000000000
/* A thread name has at most 15 bytes, so at most 8 words; up to 8 other words follow it. */
#define MAX_WORDS_BEFORE_EVENT 17
#define NAME_WIDTH 16
#define MIN_ID_WIDTH 6  /* with the space in front */
#define PERIOD_WIDTH 10 /* ids have at most 7 */
#define WIDE_WIDTH 16   /* of addresses, weights and latencies */

static const char *
get_end (WickBytes text)
{
  return text.data + text.size;
}

static gboolean
has_prefix (WickBytes text, const char *prefix)
{
  return text.size >= strlen (prefix) && memcmp (text.data, prefix, strlen (prefix)) == 0;
}

static gboolean
has_only (WickBytes text, const char *characters)
{
  for (gsize i = 0; i < text.size; i++)
    if (text.data[i] == '\0' || strchr (characters, text.data[i]) == NULL)
      return FALSE;
  return text.size > 0;
}

static gboolean
is_number (WickBytes word, guint base)
{
  guint64 number;

  return wick_span_to_number (word, base, &number);
}

/* The size of a word of `line` with the spaces in front of it. */
static gsize
measure_column (WickBytes line, WickBytes word)
{
  const char *start = word.data;

  while (start > line.data && start[-1] == ' ')
    start--;
  return get_end (word) - start;
}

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

static gboolean
parse_ids (WickBytes word, WickPerfHeading *heading)
{
  const char *slash = wick_span_find (word, "/");
  guint32 pid = 0;

  if (slash != NULL && !parse_id (wick_span_between (word.data, slash), &pid))
    return FALSE;
  if (!parse_id (slash != NULL ? wick_span_between (slash + 1, get_end (word)) : word,
                 &heading->tid))
    return FALSE;
  heading->pid = pid;
  return TRUE;
}

static gboolean
is_cpu (WickBytes word)
{
  return word.size >= strlen ("[000]") && *word.data == '[' && wick_span_take_suffix (&word, "]")
         && is_number ((WickBytes){ word.data + 1, word.size - 1 }, 10);
}

/* Removes the field `tod`, such as `2024-05-01 12:00:00.000001`. */
static WickBytes
drop_time_of_day (WickBytes text)
{
  WickBytes rest = text;
  WickBytes time = wick_span_take_last_word (&rest), date = wick_span_take_last_word (&rest);

  return date.size == strlen ("2024-05-01") && has_only (date, "0123456789-")
                 && wick_span_find (time, ":") != NULL && has_only (time, "0123456789:.")
             ? rest
             : text;
}

/* Removes the field `misc`: letters such as `K` for the kernel, padded to 6 columns. */
static WickBytes
drop_misc (WickBytes line, WickBytes text)
{
  WickBytes rest = text;
  WickBytes flags = wick_span_take_last_word (&rest);
  const char *end = MIN (flags.data + 6, get_end (line));

  if (flags.size > 3 || !has_only (flags, "KUHGgMESp"))
    return text;
  return end == get_end (flags) || has_only (wick_span_between (get_end (flags), end), " ") ? rest
                                                                                            : text;
}

/* Parses `[NAME] [[PID/]TID] [CPU] [MISC] [TOD]` from its end, because the name can hold any
 * character. */
static void
parse_origin (WickBytes line, const char *end, WickPerfHeading *heading)
{
  WickBytes text = drop_time_of_day (wick_span_trim (wick_span_between (line.data, end)));
  WickBytes rest = text = drop_misc (line, text), word;

  if (is_cpu (wick_span_take_last_word (&rest)))
    text = rest;
  rest = text;
  word = wick_span_take_last_word (&rest);
  /* A number at the end of the name's own column belongs to the name, as in `worker 2`. */
  if (!(get_end (word) == line.data + NAME_WIDTH && *line.data == ' '
        && !(heading->fields & WICK_PERF_FIELD_TIME))
      && parse_ids (word, heading))
    {
      heading->fields |= WICK_PERF_FIELD_IDS;
      if (rest.size > 0 && measure_column (line, word) < MIN_ID_WIDTH && is_number (word, 10))
        heading->longer_name = text;
      text = rest;
    }
  heading->thread_name = text;
  heading->fields |= text.size > 0 ? WICK_PERF_FIELD_NAME : 0;
  heading->is_aligned = text.size == 0 || get_end (text) == line.data + NAME_WIDTH;
}

/* Whether the word is a number in a column of 16. A name such as `dd` has such a column too. */
static gboolean
is_wide (WickBytes line, WickBytes word)
{
  gsize width = measure_column (line, word);

  if (width < WIDE_WIDTH || !is_number (word, 16))
    return FALSE;
  if (get_end (word) - line.data == NAME_WIDTH)
    return g_ascii_isdigit (*word.data) || word.size == WIDE_WIDTH;
  return TRUE;
}

/* The padding of the ids can make the column of a period as wide as that of an address. */
static gboolean
is_period_after_ids (WickBytes ids, WickBytes word)
{
  const char *slash = wick_span_find (ids, "/");

  return slash != NULL && is_number (word, 10)
         && get_end (word) - slash <= (gssize) strlen ("/1234567 ") + PERIOD_WIDTH;
}

static gboolean
parse_time (WickBytes word, guint64 *time_ns)
{
  return wick_span_take_suffix (&word, ":") && word.size >= 8 && wick_span_find (word, ".") != NULL
         && wick_span_to_scaled (word, NS_PER_SECOND, time_ns);
}

/* Whether the word begins a field that follows the frame, such as the registers. */
static gboolean
is_trailer_label (WickBytes word)
{
  return has_prefix (word, "ABI:") || has_prefix (word, "ilen:") || has_prefix (word, "insn:")
         || has_prefix (word, "IPC:");
}

static gboolean
is_page_size (WickBytes word)
{
  return wick_span_equal (word, wick_bytes_of ("N/A"))
         || (word.size > 1 && is_number ((WickBytes){ word.data, word.size - 1 }, 10)
             && has_only ((WickBytes){ get_end (word) - 1, 1 }, "KMG"));
}

static gboolean
is_event (WickBytes word)
{
  return word.size > 1 && word.data[word.size - 1] == ':' && !is_trailer_label (word);
}

/* Whether a number in the name's column is a name, such as `2048`. An address there would not be
 * followed by any of these fields. */
static gboolean
is_numeric_name (WickBytes line, WickBytes word, WickBytes rest)
{
  WickBytes next = wick_span_take_first_word (&rest);

  return get_end (word) == line.data + NAME_WIDTH
         && (is_cpu (next) || is_event (next)
             || (parse_ids (next, &(WickPerfHeading){ 0 })
                 && measure_column (line, next) < WIDE_WIDTH));
}

/* Whether the word is an id in its column, with nothing but wide numbers after it. */
static gboolean
is_last_id (WickBytes line, WickBytes word, WickBytes rest)
{
  WickBytes next = wick_span_take_first_word (&rest);
  gsize width = measure_column (line, word);

  return width >= MIN_ID_WIDTH && width < WIDE_WIDTH && parse_ids (word, &(WickPerfHeading){ 0 })
         && (next.size == 0 || is_wide (line, next));
}

/* Returns the first word that cannot belong to the origin or the period: a time, an event, a wide
 * number, a label or the name of a record. It is empty at the end of the line. */
static WickBytes
find_anchor (WickBytes line, gboolean lacks_events)
{
  WickBytes rest = wick_span_trim (line), previous = { 0 }, name_or_event = { 0 };
  guint64 time_ns;

  for (guint i = 0; i < MAX_WORDS_BEFORE_EVENT && rest.size > 0; i++)
    {
      WickBytes word = wick_span_take_first_word (&rest);

      if (parse_time (word, &time_ns) || has_prefix (word, "PERF_RECORD_"))
        return word;
      if (is_trailer_label (word)
          || (is_page_size (word) && word.data > line.data + NAME_WIDTH && rest.size == 0)
          || (is_wide (line, word) && !is_period_after_ids (previous, word)
              && !is_numeric_name (line, word, rest)))
        return name_or_event.size > 0 ? name_or_event : word;
      /* A name such as `sshd: ann` looks like an event. */
      if (is_event (word) && get_end (word) > line.data + NAME_WIDTH)
        return word;
      if (is_event (word) && !lacks_events)
        name_or_event = word;
      else if (is_last_id (line, word, rest))
        name_or_event.size = 0;
      previous = word;
    }
  return name_or_event.size > 0 ? name_or_event : (WickBytes){ get_end (line), 0 };
}

/* Returns the text before the first field that follows a frame. */
static WickBytes
drop_trailers (WickBytes line, WickBytes text)
{
  static const char *const branch_flags[] = { "/P/", "/M/", "/-/", "/PN/", "/MN/" };
  WickBytes rest = wick_span_trim (text);

  while (rest.size > 0)
    {
      WickBytes word = wick_span_take_first_word (&rest);
      gboolean is_trailer = (measure_column (line, word) >= WIDE_WIDTH && is_number (word, 16)
                             && word.size < WIDE_WIDTH)
                            || is_page_size (word) || is_trailer_label (word);

      for (gsize i = 0; i < G_N_ELEMENTS (branch_flags) && wick_span_find (word, "/") != NULL; i++)
        is_trailer |= wick_span_find (word, branch_flags[i]) != NULL
                      && (has_prefix (word, "0x") || wick_span_find (word, "+0x") != NULL
                          || has_prefix (word, "[unknown]"));
      if (is_trailer)
        return wick_span_trim (wick_span_between (text.data, word.data));
    }
  return wick_span_trim (text);
}

/* Both the symbol and the path can hold spaces and parentheses. */
static const char *
find_module (WickBytes text)
{
  const char *start = wick_span_find (text, "(/");

  if (start == NULL)
    start = wick_span_find (text, "([");
  if (start == NULL && (start = wick_span_find (text, "+0x")) != NULL)
    start = wick_span_find (wick_span_between (start, get_end (text)), "(");
  return start != NULL && (start == text.data || start[-1] == ' ') ? start : NULL;
}

/* Returns the parenthesis that closes the one at `start`, or else the last one, or NULL. */
static const char *
find_module_end (const char *start, const char *end)
{
  const char *last = NULL;
  gsize depth = 0;

  for (const char *at = start; at < end; at++)
    if (*at == '(')
      depth++;
    else if (*at == ')')
      {
        last = at;
        if (--depth == 0)
          break;
      }
  return last;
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

/* Parses `ADDRESS [SYMBOL[+OFFSET]] [(MODULE[+OFFSET])]`. Other fields follow only in a heading. */
static gboolean
parse_frame (WickBytes line, WickBytes text, gboolean is_in_heading, WickPerfFrame *frame)
{
  const WickBytes unknown = wick_bytes_of ("[unknown]");
  WickBytes address = wick_span_take_first_word (&text);

  *frame = (WickPerfFrame){ 0 };
  if (!wick_span_to_number (address, 16, &frame->address))
    return FALSE;
  frame->inlined = wick_span_take_suffix (&text, " (inlined)");

  const char *module = frame->inlined ? NULL : find_module (text);
  if (module != NULL)
    {
      const char *end = find_module_end (module, get_end (text));

      if (end == NULL)
        return FALSE;
      frame->module = strip_offset (wick_span_between (module + 1, end));
      wick_span_take_suffix (&frame->module, " (deleted)");
      text = wick_span_trim (wick_span_between (text.data, module));
    }
  else if (is_in_heading)
    text = drop_trailers (line, text);
  frame->symbol = strip_version (strip_offset (text));
  if (wick_span_equal (frame->symbol, unknown)
      || wick_span_equal (text, wick_bytes_of ("(inlined)")))
    frame->symbol.size = 0;
  if (wick_span_equal (frame->module, unknown))
    frame->module.size = 0;
  return TRUE;
}

/* Finds the frame in what follows the event. A tracepoint's text, a data address and other wide
 * numbers can come before it. The frame's address has one more space in front than those, and a
 * symbol such as `add`, which also reads as a number, has far fewer. */
static void
parse_last_columns (WickBytes line, WickBytes text, WickPerfHeading *heading)
{
  WickBytes rest = text = wick_span_trim (text), address = { 0 };

  while (rest.size > 0)
    {
      WickBytes word = wick_span_take_first_word (&rest);
      gsize width = measure_column (line, word);

      /* The field before the first word ends in a space. */
      if (word.data == text.data && get_end (word) - width > line.data)
        width--;
      heading->has_trailer |= is_trailer_label (word) || is_page_size (word);
      if (is_trailer_label (word))
        break;
      /* The number before this word was the field `data_src`. */
      if (has_prefix (word, "|OP"))
        address.size = 0;
      heading->has_wide_columns |= width >= WIDE_WIDTH && is_number (word, 16);
      if (width > WIDE_WIDTH && is_number (word, 16))
        address = word;
    }
  /* Text that has lost its padding. */
  if (!heading->has_wide_columns && find_module (text) != NULL)
    address = text;
  if (address.size == 0
      || !parse_frame (line, wick_span_between (address.data, get_end (text)), TRUE,
                       &heading->frame))
    return;
  /* That was a pointer in a tracepoint's text. */
  if (wick_span_find (heading->frame.symbol, "=") == NULL
      || wick_span_find (heading->frame.symbol, "operator") != NULL)
    heading->fields |= WICK_PERF_FIELD_FRAME;
}

/* Parses `[PERIOD] [EVENT:]` at the start of `text`, and returns the rest. */
static WickBytes
parse_event (WickBytes line, WickBytes text, WickPerfHeading *heading)
{
  WickBytes rest = text = wick_span_trim (text);
  WickBytes word = wick_span_take_first_word (&rest), after = rest;

  if ((measure_column (line, word) <= WIDE_WIDTH || is_event (wick_span_take_first_word (&after)))
      && wick_span_to_number (word, 10, &heading->period))
    {
      heading->fields |= WICK_PERF_FIELD_PERIOD;
      text = rest;
      word = wick_span_take_first_word (&rest);
    }
  heading->is_sample = !has_prefix (word, "PERF_RECORD_") && !has_prefix (word, "metric:");
  if (!is_event (word))
    return text;
  heading->fields |= WICK_PERF_FIELD_EVENT;
  heading->event = (WickBytes){ word.data, word.size - 1 };
  return rest;
}

gboolean
wick_perf_parse_heading (WickBytes line, gboolean lacks_events, WickPerfHeading *heading)
{
  if (line.size == 0 || *line.data == '\t')
    return FALSE;

  WickBytes anchor = find_anchor (line, lacks_events);
  const char *origin_end = anchor.data, *start = anchor.data;

  *heading = (WickPerfHeading){ 0 };
  if (parse_time (anchor, &heading->time_ns))
    {
      heading->fields = WICK_PERF_FIELD_TIME;
      start = get_end (anchor);
    }
  else
    {
      WickBytes before = wick_span_trim (wick_span_between (line.data, anchor.data));
      WickBytes word = wick_span_take_last_word (&before);

      if (measure_column (line, word) >= PERIOD_WIDTH
          && wick_span_to_number (word, 10, &heading->period))
        {
          heading->fields = WICK_PERF_FIELD_PERIOD;
          origin_end = word.data;
        }
    }
  parse_origin (line, origin_end, heading);

  WickBytes rest = wick_span_between (start, get_end (line));
  heading->is_sample = TRUE;
  if (heading->fields & WICK_PERF_FIELD_TIME || !is_number (anchor, 16))
    rest = parse_event (line, rest, heading);
  parse_last_columns (line, rest, heading);
  return TRUE;
}

gboolean
wick_perf_parse_frame (WickBytes line, WickPerfFrame *frame)
{
  return parse_frame (line, wick_span_trim (line), FALSE, frame);
}

gboolean
wick_perf_is_indented_frame (WickBytes line)
{
  WickBytes rest = wick_span_trim (line), address = wick_span_take_first_word (&rest);

  return *line.data == '\t' && get_end (address) == line.data + 1 + WIDE_WIDTH
         && is_number (address, 16);
}

gboolean
wick_perf_parse_source (WickBytes line, WickPerfFrame *frame)
{
  WickBytes text = wick_span_trim (line);

  if (text.data != line.data + 2 || *line.data != ' ')
    return FALSE;
  text = drop_trailers (line, text);

  gboolean inlined = wick_span_take_suffix (&text, " (inlined)");
  const char *colon = memrchr (text.data, ':', text.size);
  guint32 number = 0;

  /* Without line information, perf prints `MODULE[ADDRESS]` or `SYMBOL+OFFSET`. */
  if (colon != NULL && parse_id (wick_span_between (colon + 1, get_end (text)), &number))
    {
      frame->file = wick_span_between (text.data, number > 0 ? colon : text.data);
      frame->line = number;
    }
  else if (wick_span_find (text, "[") == NULL && wick_span_find (text, "+") == NULL)
    return FALSE;
  frame->inlined |= inlined;
  return TRUE;
}

gboolean
wick_perf_is_trailer (WickBytes line)
{
  WickBytes rest = wick_span_trim (line);

  /* A symbol follows the address of a frame whose tab has become spaces. */
  if (is_number (wick_span_take_first_word (&rest), 16) && drop_trailers (line, rest).size > 0)
    return FALSE;
  return drop_trailers (line, line).size == 0;
}

gboolean
wick_perf_is_listing (WickBytes line)
{
  if (*line.data == '|')
    return line.size > 1 && g_ascii_isdigit (line.data[1]);
  if (*line.data != '\t')
    return FALSE;
  /* Instructions have a tab after their address, and come under a line `SYMBOL+OFFSET:`. */
  if (line.size > 1 + WIDE_WIDTH && line.data[1 + WIDE_WIDTH] == '\t')
    return TRUE;
  return !wick_perf_is_indented_frame (line) && line.size > 1 && line.data[1] != ' '
         && (line.data[line.size - 1] == ':' || wick_span_find (line, ":\t") != NULL);
}
