/* Every test finds two profiles in its folder.
 *
 * `game`, recorded at 1000 Hz by process 7, has 10 samples in 4 stacks:
 *
 *   ms  thread    weight  stack
 *   10  main           4  main;step;dot (inlined)
 *   12  worker, 8      1  start;leaf
 *   20  main           3  main;step;AI (label);think
 *   30  main           2  main;walk;walk;leaf
 *
 * Its main thread has `frame` spans from 5 to 15 and from 25 to 45 ms, and a `log` instant at 40.
 *
 * `physics` is a pprof file in which own code calls libraries.
 */
#pragma once

#include "support/asserts.h"
#include "support/command.h"
#include "support/files.h"
#include "support/fixture.h"
#include "support/recording.h"

#define GAME_FOLDED                                                                                \
  "main;step;AI;think 3\n"                                                                         \
  "main;step;dot 4\n"                                                                              \
  "main;walk;walk;leaf 2\n"                                                                        \
  "start;leaf 1\n"

void add_export_tests (void);
void add_file_tests (void);
void add_filter_tests (void);
void add_finding_tests (void);
void add_info_tests (void);
void add_limit_tests (void);
void add_measure_tests (void);
void add_memory_tests (void);
void add_name_tests (void);
void add_process_tests (void);
void add_program_tests (void);
void add_report_tests (void);
void add_state_tests (void);
void add_trust_tests (void);
void add_usage_tests (void);
void add_wait_tests (void);

/* The recording of `game`, for a test to add to. */
FixtureRecording *start_game (guint64 period_ns);
/* Takes the recording. */
void write_recording (const char *name, FixtureRecording *recording, gboolean sealed);

/* The command succeeds, prints exactly `expected`, and says nothing on stderr. */
void assert_prints (const char *command, const char *expected);
/* The command exits with `status`, prints no result, and names `cause` on stderr. */
void assert_refused (int status, const char *command, const char *cause);
/* All matches of a JSONPath, as compact JSON. */
void assert_matches (const char *json, const char *path, const char *expected);
