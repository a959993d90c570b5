#include "config.h"

#include "ui/views/timeline.h"

#include <glib/gi18n.h>
#include <math.h>

#include "core/analysis/lookup.h"
#include "core/util/text.h"
#include "render/describe.h"
#include "render/graphs.h"
#include "render/marker-chart.h"
#include "render/tracks.h"
#include "ui/model/filter-parts.h"
#include "ui/model/navigation.h"
#include "ui/views/activity-cache.h"

#define TRACK_PADDING_PX 3
#define PEAK_MARGIN_PX 18
#define SAMPLE_TOLERANCE_PX 3

struct _WickTimeline
{
  WickTimeCanvas parent_instance;

  WickProfile *profile; /* The tracks were listed for this profile. */
  GArray *tracks;
  guint8 *thread_markers;  /* A WickThreadMarkers for each thread. */
  WickRect explain_button; /* Where it was last painted. It is empty if it is not shown. */
  gboolean show_quiet;
  guint focused_track; /* The arrow keys move this index. */
  WickActivityCache *activity;
};

G_DEFINE_FINAL_TYPE (WickTimeline, wick_timeline, WICK_TYPE_TIME_CANVAS)

static void
list_tracks (WickTimeline *self)
{
  g_clear_pointer (&self->tracks, g_array_unref);
  self->tracks = wick_list_tracks (self->profile, self->thread_markers, self->show_quiet);
}

static void
update_tracks_for_profile (WickTimeline *self)
{
  WickProfile *profile = wick_document_get_profile (wick_time_canvas_get_document (self));

  if (!g_set_object (&self->profile, profile))
    return;
  g_free (self->thread_markers);
  self->thread_markers = wick_classify_thread_markers (profile);
  list_tracks (self);
}

static void
wick_timeline_update (WickTimeCanvas *canvas, WickChange changes)
{
  update_tracks_for_profile (WICK_TIMELINE (canvas));
}

static int
row_px (WickTimeline *self)
{
  return wick_canvas_get_painter (WICK_CANVAS (self))->row_px;
}

static double
wick_timeline_get_content_height (WickCanvas *canvas, WickPainter *painter)
{
  GArray *tracks = WICK_TIMELINE (canvas)->tracks;

  return tracks != NULL ? round ((1 + wick_tracks_get_height (tracks)) * painter->row_px) : 0;
}

static WickRect
track_rect (WickTimeline *self, const WickTrack *track)
{
  double top = round (track->top * row_px (self));

  return (WickRect){ 0, wick_time_canvas_get_top (self) + top,
                     gtk_widget_get_allocated_width (GTK_WIDGET (self)),
                     round ((track->top + track->height) * row_px (self)) - top };
}

static const WickTrack *
get_track (WickTimeline *self, guint position)
{
  return self->tracks != NULL && position < self->tracks->len
             ? &g_array_index (self->tracks, WickTrack, position)
             : NULL;
}

static guint
find_track (WickTimeline *self, double y)
{
  return wick_tracks_find (self->tracks, (y - wick_time_canvas_get_top (self)) / row_px (self));
}

int
wick_timeline_round_height_to_track (WickTimeline *self, int wanted_px)
{
  WickCanvas *canvas = WICK_CANVAS (self);
  const WickTrack *last;

  update_tracks_for_profile (self);
  last = get_track (self, wick_tracks_find (self->tracks, (double) wanted_px / row_px (self) - 1));
  return last != NULL ? round ((1 + last->top + last->height) * row_px (self))
                      : wick_timeline_get_content_height (canvas, wick_canvas_get_painter (canvas));
}

static double
marker_strip_px (WickTimeline *self, guint32 thread)
{
  return self->thread_markers[thread] ? round (row_px (self) * 1.05) : 0;
}

static gboolean
get_marker_band (WickTimeline *self, const WickTrack *track, const WickTimeAxis *axis,
                 WickMarkerBand *band)
{
  const WickMarkerLanes *lanes = wick_document_get_lanes (wick_time_canvas_get_document (self));

  if (lanes == NULL || track->kind != WICK_TRACK_THREAD || !self->thread_markers[track->index])
    return FALSE;

  const WickMarkerGroup *group = &lanes->by_thread[track->index];
  *band = (WickMarkerBand){ lanes, group, axis, track_rect (self, track).y + TRACK_PADDING_PX,
                            floor (marker_strip_px (self, track->index)
                                   / MAX (2, wick_marker_group_count_lanes (group))) };
  return TRUE;
}

static char *
format_track_name (WickTimeline *self, const WickTrack *track)
{
  const WickProfile *profile = self->profile;

  switch (track->kind)
    {
    case WICK_TRACK_PROCESS:
      if (profile->processes[track->index].pid == 0)
        return g_strdup (profile->processes[track->index].name);
      return g_strdup_printf ("%s %u", profile->processes[track->index].name,
                              profile->processes[track->index].pid);
    case WICK_TRACK_THREAD:
      return wick_describe_thread (profile, track->index);
    case WICK_TRACK_COUNTER:
      return g_strdup (profile->counters[track->index].name);
    default:
      return g_strdup_printf (
          self->show_quiet
              ? ngettext ("Hide %u quiet thread", "Hide %u quiet threads", track->index)
              : ngettext ("Show %u quiet thread", "Show %u quiet threads", track->index),
          track->index);
    }
}

static void
paint_name (WickTimeline *self, WickPainter *painter, const WickTrack *track, WickRect area,
            gboolean chosen)
{
  const WickPalette *palette = &painter->palette;
  WickRect rect = wick_time_canvas_get_name_rect (self, area.y, area.height - 1);
  g_autofree char *name = format_track_name (self, track);

  if (track->kind == WICK_TRACK_THREAD)
    {
      const WickThread *thread = &self->profile->threads[track->index];
      g_autofree char *total = wick_format_weight (self->profile, thread->total.weight);

      rect.width -= 6
                    + wick_painter_text (painter, rect, total, WICK_TEXT_SMALL | WICK_TEXT_RIGHT,
                                         wick_palette_dim_text (palette));
      wick_painter_text (painter, rect, name, chosen ? WICK_TEXT_BOLD : 0, palette->text);
    }
  else if (track->kind == WICK_TRACK_COUNTER)
    {
      const WickCounter *counter = &self->profile->counters[track->index];
      g_autofree char *peak = wick_describe_counter_value (counter, counter->max);

      wick_painter_text (painter, rect, name, WICK_TEXT_ITALIC, wick_palette_dim_text (palette));
      /* The names have no room for the peak, so it stands at the end of the graph. */
      rect.x = area.width - rect.width - PEAK_MARGIN_PX;
      if (wick_counter_is_in_bytes (counter))
        {
          g_autofree char *text = g_strdup_printf (
              wick_counter_is_heap_memory (counter) ? _ ("◆ peak %s") : _ ("up to %s"), peak);

          wick_painter_text (painter, rect, text, WICK_TEXT_SMALL | WICK_TEXT_RIGHT,
                             wick_palette_dim_text (palette));
        }
    }
  else
    {
      rect.width = area.width - 2 * rect.x;
      wick_painter_text (painter, rect, name,
                         WICK_TEXT_SMALL | (track->kind == WICK_TRACK_PROCESS ? WICK_TEXT_BOLD : 0),
                         track->kind == WICK_TRACK_QUIET ? palette->accent : palette->text);
    }
}

static gint64
get_counter_end (WickTimeline *self, const WickTrack *track)
{
  return self->profile->processes[self->profile->counters[track->index].process].end_ns;
}

/* A slow span that is selected gets a button that explains it. */
static void
paint_explain_button (WickTimeline *self, WickPainter *painter, const WickMarkerBand *band,
                      guint32 thread, guint32 selected)
{
  const WickMarker *span = selected != WICK_NONE ? &self->profile->markers[selected] : NULL;

  if (span != NULL && span->thread == thread
      && wick_marker_lanes_is_outlier (band->lanes, selected))
    self->explain_button = wick_paint_span_button (
        painter, band->axis, span, band->top_px + marker_strip_px (self, thread), _ ("Why slow?"));
}

static void
paint_track (WickTimeline *self, WickPainter *painter, const WickTimeAxis *axis,
             const WickTrack *track)
{
  const WickState *state = wick_document_get_state (wick_time_canvas_get_document (self));
  const WickPalette *palette = &painter->palette;
  WickRect area = track_rect (self, track);
  double top = area.y + TRACK_PADDING_PX, bottom = area.y + area.height - 1;
  gboolean is_thread = track->kind == WICK_TRACK_THREAD;
  gboolean chosen = is_thread && wick_filter_has_thread (state->filter, track->index);
  WickMarkerBand band;

  if (track->kind == WICK_TRACK_PROCESS || track->kind == WICK_TRACK_QUIET)
    wick_painter_fill (painter, area, wick_palette_tint (palette, 0.04));
  else if (track->kind == WICK_TRACK_COUNTER)
    wick_paint_counter (painter, axis, top, bottom - top, &self->profile->counters[track->index],
                        track->max_value, get_counter_end (self, track));
  else
    {
      top += marker_strip_px (self, track->index);
      wick_activity_cache_paint (self->activity, painter, axis, top, bottom - top, track->index);
    }
  if (get_marker_band (self, track, axis, &band))
    {
      wick_marker_band_paint (&band, painter, state->marker, NULL);
      paint_explain_button (self, painter, &band, track->index, state->marker);
    }

  if (chosen)
    {
      wick_painter_fill (painter, (WickRect){ 0, area.y, axis->left_px - 1, area.height },
                         wick_color_mix (palette->background, palette->accent, 0.14));
      wick_painter_fill (painter, (WickRect){ 0, area.y, 3, area.height }, palette->accent);
    }
  else if (is_thread
           && (state->filter->threads->len > 0
               || !wick_filter_passes_process (state->filter,
                                               self->profile->threads[track->index].process)))
    wick_painter_fill (painter, (WickRect){ axis->left_px, area.y, area.width, area.height },
                       wick_color_with_alpha (palette->background, 0.65));
  paint_name (self, painter, track, area, chosen);
  wick_painter_fill (painter, (WickRect){ 0, bottom, area.width, 1 },
                     wick_palette_tint (palette, 0.09));
  if (track == get_track (self, self->focused_track)
      && gtk_widget_has_visible_focus (GTK_WIDGET (self)))
    wick_painter_outline (painter, (WickRect){ 1, area.y, axis->left_px - 3, area.height - 1 }, 1,
                          palette->accent);
}

static void
wick_timeline_paint (WickTimeCanvas *canvas, WickPainter *painter, const WickTimeAxis *axis,
                     int height)
{
  WickTimeline *self = WICK_TIMELINE (canvas);
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (guint32));
  guint last = find_track (self, height);
  const WickTrack *track;

  self->explain_button = (WickRect){ 0 };
  for (guint i = find_track (self, 0); i <= last && (track = get_track (self, i)) != NULL; i++)
    {
      paint_track (self, painter, axis, track);
      if (track->kind == WICK_TRACK_THREAD)
        g_array_append_val (threads, track->index);
    }
  wick_activity_cache_request (self->activity, wick_time_canvas_get_document (self), axis, threads);
}

/* Returns the transformed stack that the thread had at the time of `x`, and sets its sample; or
 * returns WICK_NONE. */
static guint32
find_stack_at (WickTimeline *self, const WickTimeAxis *axis, guint32 thread, double x,
               guint32 *found_sample)
{
  WickAnalysis *analysis = wick_document_get_analysis (wick_time_canvas_get_document (self));
  guint32 n_samples;
  const guint32 *samples = wick_profile_get_thread_samples (self->profile, thread, &n_samples);
  guint32 at = wick_find_thread_sample (self->profile, thread, wick_time_axis_to_ns (axis, x));

  for (; at < n_samples; at++)
    {
      WickSample sample = wick_profile_get_sample (self->profile, samples[at]);
      guint64 weight = wick_filter_get_sample_weight (wick_analysis_get_filter (analysis),
                                                      self->profile, samples[at]);
      gint64 duration_ns = wick_measure_to_duration_ns (self->profile->measure, weight);

      if (wick_time_axis_to_x (axis, sample.time_ns - duration_ns) > x + SAMPLE_TOLERANCE_PX)
        break;
      /* A sample without weight belongs to another measure, and is not drawn. */
      if (weight == 0)
        continue;
      *found_sample = samples[at];
      return wick_analysis_get_stacks (analysis).tip_leaf[self->profile->sample_tip[samples[at]]];
    }
  return WICK_NONE;
}

static char *
describe_track (WickTimeline *self, const WickTrack *track)
{
  g_autofree char *name = format_track_name (self, track);
  GString *tip = g_string_new (NULL);

  wick_tip_add_line (tip, name);
  if (track->kind == WICK_TRACK_THREAD)
    wick_tip_add_thread (tip, self->profile, track->index);
  return g_string_free (tip, FALSE);
}

static char *
wick_timeline_hover (WickTimeCanvas *canvas, double x, double y, WickRect *outline)
{
  WickTimeline *self = WICK_TIMELINE (canvas);
  const WickTrack *track = get_track (self, find_track (self, y));
  WickTimeAxis axis = wick_time_canvas_get_axis (self);
  gint64 time_ns = wick_time_axis_to_ns (&axis, x);
  WickMarkerBand band;
  guint32 found, sample;

  if (track == NULL || (track->kind != WICK_TRACK_THREAD && track->kind != WICK_TRACK_COUNTER))
    return NULL;
  if (x < axis.left_px)
    return describe_track (self, track);
  if (wick_rect_contains (self->explain_button, x, y))
    {
      *outline = self->explain_button;
      return g_strdup (_ ("Compare this span with the typical ones"));
    }
  if (get_marker_band (self, track, &axis, &band)
      && (found = wick_marker_band_pick (&band, x, y, outline)) != WICK_NONE)
    return wick_describe_marker (band.lanes, found);

  *outline = (WickRect){ x, row_px (self), 1, gtk_widget_get_allocated_height (GTK_WIDGET (self)) };
  if (track->kind == WICK_TRACK_COUNTER)
    return time_ns <= get_counter_end (self, track)
               ? wick_describe_counter (&self->profile->counters[track->index], time_ns)
               : NULL;
  found = find_stack_at (self, &axis, track->index, x, &sample);
  return found != WICK_NONE ? wick_describe_moment (
             wick_document_get_analysis (wick_time_canvas_get_document (self)), sample, time_ns)
                            : NULL;
}

static void
activate_track (WickTimeline *self, const WickTrack *track, gboolean extend)
{
  WickDocument *document = wick_time_canvas_get_document (self);

  if (track->kind == WICK_TRACK_THREAD)
    wick_navigate_choose_thread (document, track->index, extend);
  else if (track->kind == WICK_TRACK_PROCESS)
    wick_navigate_choose_process (document, track->index);
  else if (track->kind == WICK_TRACK_QUIET)
    {
      self->show_quiet = !self->show_quiet;
      list_tracks (self);
      wick_canvas_invalidate (WICK_CANVAS (self));
    }
}

static void
wick_timeline_click (WickTimeCanvas *canvas, double x, double y, int n_presses,
                     GdkModifierType modifiers)
{
  WickTimeline *self = WICK_TIMELINE (canvas);
  WickDocument *document = wick_time_canvas_get_document (self);
  const WickTrack *track = get_track (self, self->focused_track = find_track (self, y));
  WickTimeAxis axis = wick_time_canvas_get_axis (self);
  WickMarkerBand band;
  guint32 found, sample;

  if (track == NULL)
    return;
  if (x < axis.left_px || track->kind != WICK_TRACK_THREAD)
    {
      if (n_presses == 1 && !(modifiers & GDK_BUTTON3_MASK))
        activate_track (self, track, (modifiers & (GDK_CONTROL_MASK | GDK_SHIFT_MASK)) != 0);
    }
  else if (wick_rect_contains (self->explain_button, x, y))
    {
      if (n_presses == 1 && !(modifiers & GDK_BUTTON3_MASK))
        g_action_group_activate_action (
            G_ACTION_GROUP (gtk_widget_get_toplevel (GTK_WIDGET (self))), "explain-span", NULL);
    }
  else if (get_marker_band (self, track, &axis, &band)
           && (found = wick_marker_band_pick (&band, x, y, NULL)) != WICK_NONE)
    (n_presses == 1 ? wick_document_select_marker : wick_navigate_zoom_to_marker) (document, found);
  else if (n_presses == 2)
    wick_navigate_zoom_to_range (document);
  else if ((found = find_stack_at (self, &axis, track->index, x, &sample)) != WICK_NONE)
    wick_navigate_select_stack (document, found);
}

static gboolean
wick_timeline_key_press (GtkWidget *widget, GdkEventKey *event)
{
  WickTimeline *self = WICK_TIMELINE (widget);
  int step = (event->keyval == GDK_KEY_Down) - (event->keyval == GDK_KEY_Up);
  const WickTrack *track = get_track (self, self->focused_track + step);

  if (track == NULL || (step == 0 && event->keyval != GDK_KEY_space))
    return GTK_WIDGET_CLASS (wick_timeline_parent_class)->key_press_event (widget, event);
  self->focused_track += step;
  wick_canvas_reveal (WICK_CANVAS (self), track->top * row_px (self),
                      (1 + track->top + track->height) * row_px (self));
  if (step == 0)
    activate_track (self, track, (event->state & GDK_CONTROL_MASK) != 0);
  wick_canvas_invalidate (WICK_CANVAS (self));
  return GDK_EVENT_STOP;
}

static char *
wick_timeline_describe_selection (WickCanvas *canvas)
{
  const WickTrack *track =
      get_track (WICK_TIMELINE (canvas), WICK_TIMELINE (canvas)->focused_track);

  return track != NULL ? describe_track (WICK_TIMELINE (canvas), track) : NULL;
}

static void
wick_timeline_destroy (GtkWidget *widget)
{
  WickTimeline *self = WICK_TIMELINE (widget);

  g_clear_pointer (&self->activity, wick_activity_cache_free);
  g_clear_pointer (&self->tracks, g_array_unref);
  g_clear_pointer (&self->thread_markers, g_free);
  g_clear_object (&self->profile);
  GTK_WIDGET_CLASS (wick_timeline_parent_class)->destroy (widget);
}

static void
wick_timeline_class_init (WickTimelineClass *klass)
{
  WickTimeCanvasClass *time_class = WICK_TIME_CANVAS_CLASS (klass);

  GTK_WIDGET_CLASS (klass)->destroy = wick_timeline_destroy;
  GTK_WIDGET_CLASS (klass)->key_press_event = wick_timeline_key_press;
  WICK_CANVAS_CLASS (klass)->get_content_height = wick_timeline_get_content_height;
  WICK_CANVAS_CLASS (klass)->describe_selection = wick_timeline_describe_selection;
  time_class->update = wick_timeline_update;
  time_class->paint = wick_timeline_paint;
  time_class->hover = wick_timeline_hover;
  time_class->click = wick_timeline_click;
}

static void
wick_timeline_init (WickTimeline *self)
{
  self->activity = wick_activity_cache_new (WICK_CANVAS (self));
  wick_canvas_set_menu (WICK_CANVAS (self), "timeline-menu");
  g_signal_connect (self, "notify::has-focus", G_CALLBACK (wick_canvas_invalidate), NULL);
}
