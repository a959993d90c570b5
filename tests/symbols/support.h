/* Builds programs in a scratch folder and looks their addresses up. */
#pragma once

#include "core/symbols/symbolizer.h"
#include "support/asserts.h"

#define LIBRARIES "/usr/lib/x86_64-linux-gnu/"
/* Optimized C++ that comes with GCC and has its DWARF inside. */
#define LARGE_LIBRARY LIBRARIES "libasan.so.8"

/* Makes an empty working folder for a test and removes it afterwards. */
void add_scratch_test (const char *path, GTestDataFunc test, const void *data);
#define ADD_TEST(path, test) add_scratch_test (path, test, NULL)

/* Runs shell commands, which must succeed, and returns their output. $W is the workloads folder,
 * $PROBE lists the sources of the probe program, and $WICK is the command. */
char *capture (const char *format, ...) G_GNUC_PRINTF (1, 2);
#define run(...) g_free (capture (__VA_ARGS__))

/* What a recording would say of the file as it is now. */
typedef struct
{
  WickSymbolModule module;
  char *path;
  char build_id[64];
} Recorded;

Recorded *recorded_new (const char *path);
void recorded_free (Recorded *recorded);

/* What a run of the probe program printed. */
typedef struct
{
  Recorded *recorded;
  GArray *addresses;
  GArray *file_offsets;
  GPtrArray *places; /* "function file:line;..." */
} Truth;

Truth *truth_new (const char *program);
void truth_free (Truth *truth);

typedef enum
{
  EXPECT_LINES,     /* every inlined frame, file and line */
  EXPECT_FUNCTIONS, /* the real function alone */
  EXPECT_NO_NAMES,
} Expectation;

/* Looks up every address, checks the chains and returns the status. */
WickSymbolStatus check_with (WickSymbolizer *symbolizer, const Truth *truth, Expectation expected);
WickSymbolStatus check (const Truth *truth, const WickSymbolOptions *options, Expectation expected);

WickSymbolChain resolve_one (WickSymbolizer *symbolizer, const WickSymbolModule *module,
                             uint64_t address);
/* In the form of Truth's places. */
char *describe_chain (WickSymbolChain chain);
/* The first number in the output of shell commands. */
uint64_t capture_hex (const char *format, ...) G_GNUC_PRINTF (1, 2);

void add_toolchain_tests (void);
void add_debug_info_tests (void);
void add_name_tests (void);
void add_stripped_tests (void);
void add_go_tests (void);
void add_stored_tests (void);
void add_damage_tests (void);
void add_agreement_tests (void);
void add_source_tests (void);
void add_record_tests (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Recorded, recorded_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Truth, truth_free)
