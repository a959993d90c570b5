/* Profiles as bytes and as files. A failure fails the test. */
#pragma once

#include "core/profile/profile.h"

WickProfile *load_file (const char *path);
/* Opens no binaries. Unlike the rest, it reports a failure to the caller. */
WickProfile *load_bytes (GBytes *bytes, GError **error);
GBytes *export_profile (WickProfile *profile, const char *format);
GBytes *gzip_bytes (GBytes *bytes);
GBytes *gunzip_bytes (GBytes *bytes);

GBytes *read_file_bytes (const char *name);
void write_bytes (const char *name, GBytes *bytes);
/* Exports the profile of a text as in fixture.h. */
void write_fixture (const char *name, const char *format, const char *text);

/* A file that another tool wrote, from the test data of google/pprof or jlfwong/speedscope. They
 * lie outside the source tree, in ../shared/samples; without them it skips the test and returns
 * NULL. */
char *fixture_sample_path (const char *name);
