#include "ui/model/state.h"

#include "core/analysis/translate.h"

WickState *
wick_state_new (void)
{
  WickState state = { .measure = WICK_NONE,
                      .filter = wick_filter_new (),
                      .search = g_strdup (""),
                      .function = WICK_NONE,
                      .marker = WICK_NONE };

  return g_memdup2 (&state, sizeof state);
}

WickState *
wick_state_new_from_saved_view (const WickSavedView *view, const WickProfile *profile)
{
  WickState state = { .filter = view->filter,
                      .inverted = view->inverted,
                      .search = view->search,
                      .function = view->function,
                      .path = view->path,
                      .marker = view->marker };

  wick_state_set_measure (&state, profile, view->measure);
  if (view->zoom_to_ns - view->zoom_from_ns >= WICK_MIN_VIEWPORT_NS)
    state.viewport = (WickTimeSpan){ view->zoom_from_ns, view->zoom_to_ns };
  return wick_state_copy (&state);
}

WickSavedView
wick_state_to_saved_view (const WickState *state, const WickProfile *profile)
{
  return (WickSavedView){ .measure = wick_state_get_measure (state, profile),
                          .filter = state->filter,
                          .inverted = state->inverted,
                          .search = state->search,
                          .function = state->function,
                          .path = state->path,
                          .marker = state->marker,
                          .zoom_from_ns = state->viewport.from_ns,
                          .zoom_to_ns = state->viewport.to_ns };
}

WickState *
wick_state_copy (const WickState *state)
{
  WickState *copy = g_memdup2 (state, sizeof *state);

  copy->filter = wick_filter_copy (state->filter);
  copy->search = g_strdup (state->search);
  copy->path = state->path != NULL ? g_array_copy (state->path) : NULL;
  return copy;
}

void
wick_state_free (WickState *state)
{
  wick_filter_free (state->filter);
  g_free (state->search);
  g_clear_pointer (&state->path, g_array_unref);
  g_free (state);
}

guint32
wick_state_get_measure (const WickState *state, const WickProfile *profile)
{
  return state->measure != WICK_NONE ? state->measure : profile->default_measure;
}

void
wick_state_set_measure (WickState *state, const WickProfile *profile, guint32 measure)
{
  state->measure = measure != profile->default_measure ? measure : WICK_NONE;
}

static guint32
translate_marker (guint32 index, const WickProfile *from, const WickProfile *to)
{
  const WickMarker *marker = &from->markers[index];
  guint32 name = wick_profile_find_marker_name (to, from->marker_names[marker->name]);

  for (guint32 i = 0; i < to->n_markers && to->markers[i].start_ns <= marker->start_ns; i++)
    if (to->markers[i].start_ns == marker->start_ns && to->markers[i].name == name)
      return i;
  return WICK_NONE;
}

void
wick_state_translate (WickState *state, const WickProfile *from, const WickProfile *to)
{
  g_autoptr (WickFilter) filter = state->filter;

  state->filter = wick_filter_translate (filter, from, to);
  if (state->measure != WICK_NONE)
    wick_state_set_measure (state, to,
                            wick_profile_find_measure (to, from->measures[state->measure].name));
  if (state->function != WICK_NONE)
    state->function = wick_function_translate (state->function, from, to);
  if (state->path != NULL && !wick_path_translate (state->path, from, to))
    g_clear_pointer (&state->path, g_array_unref);
  if (state->marker != WICK_NONE)
    state->marker = translate_marker (state->marker, from, to);
  if (state->viewport.to_ns > to->duration_ns)
    state->viewport = (WickTimeSpan){ 0 };
}
