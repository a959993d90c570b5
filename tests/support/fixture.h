/* Profiles written as text, at 1000 Hz. A line is one of:
 *
 *   main;walk 3                     3 stacks taken, outermost frame first
 *   main;walk 3 at 10               the same at 10, 11 and 12 ms; one `at` gives the profile times,
 *                                   and later lines without one carry on from there
 *   main;wait 3 at 10 off           off the CPU
 *   '' 3                            without a stack
 *   thread NAME [TID [PID]]         the thread of the lines below; `main 1 1` until then
 *   span NAME FROM TO [TEXT]        in ms
 *   instant NAME AT [TEXT [STACK]]
 *   counter NAME AT VALUE           a + in the NAME of these three stands for a space
 *
 * A frame is [MODULE!]FUNCTION[@FILE:LINE], with `+` in front if it is inlined, or `#TEXT` for a
 * label. Without a module it is own code in /opt/app; libc.so.6 is system code and any other
 * module a library. A function that starts with `0x` is unnamed. Words are split as a shell does,
 * so quote those with spaces.
 */
#pragma once

#include "core/profile/profile.h"

#define FIXTURE_MS G_GINT64_CONSTANT (1000000)

WickProfile *fixture_profile (const char *text);
/* The function of that name, which must exist. */
guint32 fixture_function (WickProfile *profile, const char *name);
/* `a;b 3\n` for each distinct stack of function names, sorted, in periods. */
char *fixture_fold (WickProfile *profile);
/* The amount of all samples that have the function on their stack. */
WickAmount fixture_function_total (WickProfile *profile, const char *name);
guint fixture_count_notices (const WickProfile *profile, WickNoticeKind kind);
