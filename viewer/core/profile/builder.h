/* How every reader makes a profile. Rows come in any order, but before whatever refers to them.
 * Strings are copied and made valid UTF-8. Times may count from any origin.
 *
 * Past a limit, the builder ignores further rows and returns indexes that are safe to pass back;
 * wick_profile_builder_check() and _finish() then fail. */
#pragma once

#include "core/profile/builder-state.h"

G_BEGIN_DECLS

WickProfileBuilder *wick_profile_builder_new (void);
void wick_profile_builder_free (WickProfileBuilder *builder);
/* Call it now and then in a long loop, to stop early past a limit. */
gboolean wick_profile_builder_check (WickProfileBuilder *builder, GError **error);
/* After this the builder can only be freed. */
WickProfile *wick_profile_builder_finish (WickProfileBuilder *builder, GError **error);

/* Without this call, or with a period of 0, the profile has no period. Of several periods the
 * shortest stays. */
void wick_profile_builder_set_clock (WickProfileBuilder *builder, WickClock clock,
                                     guint64 period_ns);
/* Says that samples have times. The profile covers these ranges and every sample and event;
 * `start_ns` may be G_MAXINT64 and `end_ns` 0 to leave it to those. `start_unix_ns` is `start_ns`
 * since the epoch, or 0. */
void wick_profile_builder_add_time_range (WickProfileBuilder *builder, gint64 start_ns,
                                          gint64 end_ns, guint64 start_unix_ns);
void wick_profile_builder_add_status (WickProfileBuilder *builder,
                                      const WickRecordingStatus *status);
void wick_profile_builder_add_notice (WickProfileBuilder *builder, WickNoticeKind kind,
                                      guint32 module, const char *format, ...) G_GNUC_PRINTF (4, 5);

/* For a file that names its measures; otherwise they follow from the clock. Add all of them, with
 * distinct names, before the first sample. The first is the default unless another is set. */
guint32 wick_profile_builder_add_measure (WickProfileBuilder *builder, const WickMeasure *measure);
void wick_profile_builder_set_default_measure (WickProfileBuilder *builder, guint32 measure);
/* For what a reader learns only from the samples. The default measure cannot be dropped. */
void wick_profile_builder_set_noise_step (WickProfileBuilder *builder, guint32 measure,
                                          double step);
void wick_profile_builder_drop_measure (WickProfileBuilder *builder, guint32 measure);

/* Each call adds a row. Names may be NULL, an end_ns of 0 means the end of the profile, and a
 * thread's totals are ignored. */
guint32 wick_profile_builder_add_process (WickProfileBuilder *builder, const WickProcess *process);
guint32 wick_profile_builder_add_thread (WickProfileBuilder *builder, const WickThread *thread);
/* Replace a row, for formats that tell names and ends later. */
void wick_profile_builder_set_process (WickProfileBuilder *builder, guint32 index,
                                       const WickProcess *process);
void wick_profile_builder_set_thread (WickProfileBuilder *builder, guint32 index,
                                      const WickThread *thread);
/* The one thread of a format that has none. */
guint32 wick_profile_builder_get_default_thread (WickProfileBuilder *builder);

/* These return the same index for equal rows. The builder works out a module's `name` and every
 * `category`. A function's short_name may be NULL, and `module` must be set, if only to WICK_NONE.
 */
guint32 wick_profile_builder_add_module (WickProfileBuilder *builder, const WickModule *module);
guint32 wick_profile_builder_add_function (WickProfileBuilder *builder,
                                           const WickFunction *function);
/* The result is valid until the next function is added. */
const WickFunction *wick_profile_builder_get_function (WickProfileBuilder *builder, guint32 index);
guint32 wick_profile_builder_add_frame (WickProfileBuilder *builder, const WickFrame *frame);
/* A frame with only a name. The name is ignored for the kinds that have their own. */
guint32 wick_profile_builder_add_named_frame (WickProfileBuilder *builder, WickFunctionKind kind,
                                              const char *name);
/* `parent` is WICK_NONE for an outermost frame. */
guint32 wick_profile_builder_add_stack (WickProfileBuilder *builder, guint32 parent, guint32 frame);
guint32 wick_profile_builder_get_stack_parent (WickProfileBuilder *builder, guint32 stack);
/* The object may be NULL. A wait for a thread gets that thread's name as its object. */
guint32 wick_profile_builder_add_wait (WickProfileBuilder *builder, const WickWait *wait);
guint32 wick_profile_builder_add_marker_name (WickProfileBuilder *builder, const char *name);
guint32 wick_profile_builder_add_counter (WickProfileBuilder *builder, guint32 process,
                                          const char *name);

/* A stack of WICK_NONE becomes `[no stack]`. A sample that weighs nothing is left out. */
void wick_profile_builder_add_sample (WickProfileBuilder *builder, const WickSample *sample);
/* The same with an amount for each measure that was added, in place of the sample's own. */
void wick_profile_builder_add_measured_sample (WickProfileBuilder *builder,
                                               const WickSample *sample, const WickAmount *amounts);
void wick_profile_builder_add_marker (WickProfileBuilder *builder, const WickMarker *marker);
/* The same, but slower and smaller if the text is also that of other markers or of a function. */
void wick_profile_builder_add_marker_sharing_text (WickProfileBuilder *builder,
                                                   const WickMarker *marker);
void wick_profile_builder_add_summed_spans (WickProfileBuilder *builder,
                                            const WickSummedSpans *spans);
void wick_profile_builder_add_counter_point (WickProfileBuilder *builder, guint32 counter,
                                             gint64 time_ns, double value);

/* For a reader that learns its stacks last, and so gave samples and markers numbers of its own.
 * While the samples are being sorted, `make_stacks` adds the stacks, and nothing else, and returns
 * a new array with the one for each number. */
void wick_profile_builder_defer_stacks (WickProfileBuilder *builder, WickStackMaker make_stacks,
                                        gpointer data, GDestroyNotify free_data);

/* Gives each sample and marker that has a stack the one that `change` returns for it and its time.
 * `change` may add functions and frames. */
void wick_profile_builder_change_stacks (WickProfileBuilder *builder,
                                         guint32 (*change) (guint32 stack, gint64 time_ns,
                                                            gpointer data),
                                         gpointer data);
/* The same for the samples that are allocations. `change` must not return WICK_NONE. */
void wick_profile_builder_change_stacks_of_blocks (WickProfileBuilder *builder,
                                                   guint32 (*change) (guint32 stack, gpointer data),
                                                   gpointer data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickProfileBuilder, wick_profile_builder_free)

G_END_DECLS
