/* A heading with a time cannot be mistaken for other text. One without can, since it may be as
 * little as a thread's name. Such a line counts only if it has a frame, if frames follow it, or if
 * it has the same fields as the file's first heading. */
#include "core/formats/perf/perf-script-samples.h"

#define LINES_TO_RECOGNIZE 10
#define MAX_DEPTH 1000000

static gboolean
is_followed_by_frame (WickLines lines)
{
  WickPerfFrame frame;

  return wick_lines_next (&lines)
         && (wick_perf_is_indented_frame (lines.line)
             || (g_ascii_isspace (*lines.line.data) && wick_perf_parse_frame (lines.line, &frame)
                 && frame.module.size > 0));
}

/* Without a time or a call graph, perf's padding is all that tells a line from a folded stack. */
static gboolean
is_padded (const WickLines *lines, const WickPerfHeading *heading)
{
  const char *end = lines->line.data + lines->line.size;

  if (heading->fields & WICK_PERF_FIELD_FRAME && heading->frame.module.size > 0)
    return TRUE;
  return heading->is_aligned && wick_span_find (heading->thread_name, ";") == NULL
         && (heading->has_wide_columns || heading->has_trailer
             || (end < lines->file.data + lines->file.size && *end == ' '));
}

/* Returns whether the file is from perf, and sets the layout. */
static gboolean
find_layout (WickPerfSamples *self)
{
  WickLines lines = self->lines;
  guint n_lines = 0, n_padded = 0;
  WickPerfHeading heading;
  WickPerfFrame frame;

  for (; n_lines < LINES_TO_RECOGNIZE && wick_lines_next (&lines); n_lines++)
    {
      WickLines next = lines;

      if (n_lines == 0 && wick_perf_is_indented_frame (lines.line))
        {
          self->has_headings = FALSE;
          return TRUE;
        }
      if (!wick_perf_parse_heading (lines.line, self->lacks_events, &heading))
        continue;
      /* The lines of a kernel log also have such times, but they have no thread ids or frames. */
      if (heading.fields & WICK_PERF_FIELD_TIME
              ? heading.tid != 0 || heading.period != 0 || heading.has_wide_columns
                    || (wick_lines_next (&next) && wick_perf_parse_frame (next.line, &frame))
              : !heading.has_wide_columns && is_followed_by_frame (lines))
        {
          self->fields = heading.fields;
          return TRUE;
        }
      if ((is_padded (&lines, &heading) || is_followed_by_frame (lines)) && n_padded++ == 0)
        {
          self->fields = heading.fields;
          if (wick_lines_next (&next) && wick_perf_is_indented_frame (next.line))
            return TRUE;
        }
    }
  /* A sample can have two more lines, with its source. */
  return n_padded > 0 && (self->fields & WICK_PERF_FIELD_FRAME ? 3 : 1) * n_padded >= n_lines;
}

gboolean
wick_perf_samples_recognize (WickBytes file)
{
  return find_layout (&(WickPerfSamples){ .lines = wick_lines_of (file) });
}

static WickPerfSamples
start (WickBytes file, gboolean wants_frames, gboolean lacks_events)
{
  WickPerfSamples self = { .stack = g_array_new (FALSE, FALSE, sizeof (WickPerfFrame)),
                           .lines = wick_lines_of (file),
                           .wants_frames = wants_frames,
                           .has_headings = TRUE,
                           .lacks_events = lacks_events };

  find_layout (&self);
  self.has_line = wick_lines_next (&self.lines);
  return self;
}

/* Without times, only the other lines tell whether a word with a colon is an event. */
static gboolean
has_name_without_event (WickBytes file)
{
  g_auto (WickPerfSamples) samples = start (file, FALSE, FALSE);

  while (!(samples.fields & WICK_PERF_FIELD_TIME) && wick_perf_samples_next (&samples))
    if (samples.heading.fields & WICK_PERF_FIELD_NAME
        && !(samples.heading.fields & WICK_PERF_FIELD_EVENT))
      return TRUE;
  return FALSE;
}

WickPerfSamples
wick_perf_samples_of (WickBytes file, gboolean wants_frames)
{
  return start (file, wants_frames, has_name_without_event (file));
}

void
wick_perf_samples_clear (WickPerfSamples *self)
{
  g_array_unref (self->stack);
}

static gboolean
parse_heading (const WickPerfSamples *self, WickPerfHeading *heading)
{
  const WickPerfFields telling = WICK_PERF_FIELD_IDS | WICK_PERF_FIELD_EVENT;

  if (!self->has_headings
      || !wick_perf_parse_heading (self->lines.line, self->lacks_events, heading))
    return FALSE;
  if (heading->fields & WICK_PERF_FIELD_TIME || !heading->is_sample)
    return TRUE;
  /* Each type of event can have its own fields. */
  if (self->fields & WICK_PERF_FIELD_TIME)
    return heading->fields & WICK_PERF_FIELD_EVENT
           && (heading->fields & WICK_PERF_FIELD_FRAME || is_followed_by_frame (self->lines));
  if ((heading->fields ^ self->fields) & WICK_PERF_FIELD_FRAME && !(heading->fields & telling))
    return FALSE;
  return heading->fields & WICK_PERF_FIELD_FRAME
         || (heading->fields == self->fields
             && (heading->fields & telling || is_padded (&self->lines, heading)))
         || is_followed_by_frame (self->lines);
}

/* Whether the file ends in the middle of this frame's name. */
static gboolean
is_cut_off (const WickPerfSamples *self, const WickPerfFrame *frame)
{
  WickBytes line = self->lines.line, file = self->lines.file;

  return line.data + line.size == file.data + file.size && self->has_modules && !frame->inlined
         && frame->module.size == 0 && line.data[line.size - 1] != ')';
}

/* Returns FALSE if the line does not belong to the sample. `n_frames` counts those of its call
 * graph, which take the place of a frame in the heading. */
static gboolean
read_body_line (WickPerfSamples *self, gboolean is_adjacent, guint *n_frames)
{
  WickBytes line = self->lines.line;
  GArray *stack = self->stack;
  WickPerfHeading heading;
  WickPerfFrame frame = { 0 };
  gboolean has_frame = *n_frames > 0 || self->heading.fields & WICK_PERF_FIELD_FRAME;

  if (!self->has_headings && !is_adjacent && *n_frames > 0)
    return FALSE;
  if (wick_perf_is_listing (line))
    return TRUE;
  if (*line.data != '\t')
    {
      gboolean is_heading = parse_heading (self, &heading);

      if (is_heading && heading.fields & (WICK_PERF_FIELD_TIME | WICK_PERF_FIELD_FRAME))
        return FALSE;
      if (has_frame && is_adjacent
          && wick_perf_parse_source (
              line,
              stack->len > 0 ? &g_array_index (stack, WickPerfFrame, stack->len - 1) : &frame))
        return TRUE;
      if (is_adjacent && (*n_frames > 0 || !is_heading) && wick_perf_is_trailer (line))
        return TRUE;
      if (is_heading || *line.data != ' ')
        return FALSE;
    }
  if (!self->wants_frames)
    (*n_frames)++;
  else if (*n_frames < MAX_DEPTH && wick_perf_parse_frame (line, &frame)
           && !is_cut_off (self, &frame))
    {
      self->has_modules |= frame.module.size > 0;
      g_array_set_size (stack, (*n_frames)++);
      g_array_append_val (stack, frame);
    }
  else
    wick_lines_reject (&self->lines);
  return TRUE;
}

gboolean
wick_perf_samples_next (WickPerfSamples *self)
{
  while (self->has_line)
    {
      gsize number = self->lines.number;
      guint n_frames = 0;

      if (!self->has_headings && wick_perf_is_indented_frame (self->lines.line))
        self->heading = (WickPerfHeading){ .is_sample = TRUE };
      else
        {
          /* The frames below a damaged heading are not callers of the sample before it. */
          gboolean is_heading = parse_heading (self, &self->heading);

          if (!is_heading && !wick_perf_is_listing (self->lines.line))
            wick_lines_reject (&self->lines);
          self->has_line = wick_lines_next (&self->lines);
          if (!is_heading)
            continue;
        }
      g_array_set_size (self->stack, 0);
      if (self->heading.fields & WICK_PERF_FIELD_FRAME)
        g_array_append_val (self->stack, self->heading.frame);
      for (; self->has_line && read_body_line (self, self->lines.number <= number + 1, &n_frames);
           self->has_line = wick_lines_next (&self->lines))
        number = self->lines.number;
      if (self->heading.is_sample)
        return TRUE;
    }
  return FALSE;
}
