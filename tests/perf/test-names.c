/* Which files a perf.data file gets its names and unwind tables from. */
#include "core/symbols/elf-file.h"
#include "perf/support.h"
#include "unwind/perf-sample.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#define BASE 0x10000000
#define KERNEL 0xffffffff81000000
#define MODULE 0xffffffffc0000000
#define STACK 0x7f0000000000

/* A copy of the workload, at `path`. Both of its builds have their function at one offset. */
typedef struct
{
  char *path;
  char *build_id;
  guint64 leaf_offset;
  guint64 code_offset, code_size;
} Program;

static Program
install (const char *leaf)
{
  Program program = { .path = g_canonicalize_filename ("app", NULL) };
  g_autofree char *symbols = NULL, *line = g_strdup_printf (" t %s\n", leaf);
  g_autoptr (WickElfFile) file = NULL;
  GString *id = g_string_new (NULL);
  GElf_Phdr segment = { 0 };
  gboolean exists;

  install_workload (leaf, program.path);
  file = wick_elf_file_open (program.path, &exists);
  for (gsize i = 0; i < file->build_id.size; i++)
    g_string_append_printf (id, "%02x", (guint8) file->build_id.data[i]);
  for (int i = 0; segment.p_type != PT_LOAD || !(segment.p_flags & PF_X); i++)
    g_assert_nonnull (gelf_getphdr (file->elf, i, &segment));
  g_assert_true (g_spawn_command_line_sync ("nm app", &symbols, NULL, NULL, NULL));
  program.build_id = g_string_free (id, FALSE);
  program.leaf_offset =
      g_ascii_strtoull (strstr (symbols, line) - 16, NULL, 16) - segment.p_vaddr + segment.p_offset;
  program.code_offset = segment.p_offset;
  program.code_size = segment.p_filesz;
  return program;
}

static void
clear_program (Program *program)
{
  g_free (program->path);
  g_free (program->build_id);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Program, clear_program)

static void
map_program (PerfFile *file, const Program *program)
{
  perf_file_add_name (file, "app", TRUE);
  perf_file_add_mapping (file, BASE + program->code_offset, program->code_size,
                         program->code_offset, program->path);
}

static PerfFile *
sample_program (PerfFile *file, const Program *program)
{
  map_program (file, program);
  perf_file_add_user_sample (file, BASE + program->leaf_offset);
  return file;
}

static void
save (PerfFile *file)
{
  g_autoptr (GBytes) bytes = perf_file_finish (file);

  write_bytes ("perf.data", bytes);
}

static void
assert_named (const char *expected, guint n_changed)
{
  g_autoptr (WickProfile) profile = load_file ("perf.data");
  g_autofree char *folded = fixture_fold (profile);

  if (!g_pattern_match_simple (expected, folded))
    g_error ("Expected %s, but got %s", expected, folded);
  g_assert_cmpuint (fixture_count_notices (profile, WICK_NOTICE_CHANGED_BINARY), ==, n_changed);
}

static void
set_age (const char *path, time_t age_s)
{
  struct timespec then = { time (NULL) - age_s, 0 };

  g_assert_no_errno (utimensat (AT_FDCWD, path, (struct timespec[]){ then, then }, 0));
}

static void
test_build_id (void)
{
  g_auto (Program) program = install ("hot");
  g_autofree char *folder =
      g_strdup_printf (".debug/.build-id/%.2s/%s", program.build_id, program.build_id + 2);
  g_autofree char *copy = g_build_filename (folder, "elf", NULL);
  PerfFile *file = sample_program (perf_file_new (), &program);

  perf_file_add_build_id (file, program.path, program.build_id);
  save (file);
  set_age ("perf.data", 100);
  assert_named ("hot 1\n", 0);
  install_workload ("hot", "app");
  assert_named ("hot 1\n", 0);
  install_workload ("other", "app");
  assert_named ("app+0x* 1\n", 1);

  g_mkdir_with_parents (folder, 0700);
  install_workload ("hot", copy);
  assert_named ("hot 1\n", 0);
  g_unlink (copy);
}

static void
test_no_build_id (void)
{
  g_auto (Program) program = install ("hot");

  save (sample_program (perf_file_new (), &program));
  assert_named ("hot 1\n", 0);
  /* It was overwritten in place. */
  set_age ("perf.data", 100);
  assert_named ("app+0x* 1\n", 1);
  /* An older file has taken its path. */
  install_workload ("other", "app");
  set_age ("app", 200);
  assert_named ("app+0x* 1\n", 1);
}

/* perf then lists the build ID of the later file for that path. */
static void
test_replaced_during_the_recording (gconstpointer runs_again)
{
  g_auto (Program) first = install ("hot");
  PerfFile *file = sample_program (perf_file_new (), &first);
  g_auto (Program) second = install ("other");

  if (runs_again)
    sample_program (file, &second);
  perf_file_add_build_id (file, second.path, second.build_id);
  save (file);
  assert_named (runs_again ? "app+0x* 1\nother 1\n" : "app+0x* 1\n", 1);
}

static void
ask_for_stacks (PerfFile *file)
{
  file->attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  file->attributes.sample_regs_user = WICK_PERF_REGISTER_MASK;
}

/* Each word is an address in the code, an address in the stack, or anything. */
static void
add_random_stack (PerfFile *file, GRand *rand, guint64 code, gint32 code_size)
{
  guint64 words[WICK_N_REGISTERS + 64];
  WickPerfSample places = { 0 };

  for (guint64 i = 0; i < WICK_N_REGISTERS; i++)
    words[i] = i;
  wick_perf_sample_set_registers (&places, WICK_PERF_REGISTER_MASK, words);
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    {
      gint32 kind = g_rand_int_range (rand, 0, 9);

      if (i == places.registers[WICK_REGISTER_PC] || kind < 4)
        words[i] = code + g_rand_int_range (rand, 0, code_size);
      else if (kind < 8)
        words[i] = STACK + 8 * (guint64) g_rand_int_range (rand, -8, 72);
      else
        words[i] = (guint64) (gint32) g_rand_int (rand) >> g_rand_int_range (rand, 0, 64);
    }
  if (g_rand_int_range (rand, 0, 9) > 0)
    words[places.registers[WICK_REGISTER_SP]] = STACK;
  perf_file_add_sample (file, &(PerfSample){ PERF_RECORD_MISC_USER, FIXTURE_MS,
                                             (guint64[]){ PERF_CONTEXT_USER, code }, 2,
                                             .registers = words, .stack = words + WICK_N_REGISTERS,
                                             .n_stack_words = g_rand_int_range (rand, 0, 65) });
}

/* There are more processes than the unwinder keeps targets for. */
static void
test_random_stacks (void)
{
  guint n_samples = g_test_thorough () ? 200000 : 2000;
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_auto (Program) program = install ("hot");
  PerfFile *file = perf_file_new ();

  ask_for_stacks (file);
  for (guint i = 0; i < n_samples; i++)
    {
      if (i % 20 == 0)
        {
          file->pid = file->tid = 100 + i / 20 % 70;
          map_program (file, &program);
        }
      if (i % 20 == 15)
        perf_file_add_mapping (file, BASE + program.code_offset + g_rand_int_range (rand, 0, 900),
                               g_rand_int_range (rand, 1, 900), g_rand_int_range (rand, 0, 9000),
                               g_rand_boolean (rand) ? program.path : "//anon");
      add_random_stack (file, rand, BASE + program.code_offset, (gint32) program.code_size);
    }
  save (file);

  g_autoptr (WickProfile) profile = load_file ("perf.data");
  g_assert_cmpuint (profile->total.weight, ==, n_samples * FIXTURE_MS);
  g_assert_cmpuint (sum_matching (profile, "cpu", ";[a-z]\\w+;[a-z]\\w+$"), >, 0);
}

static void
test_special_files_stay_closed (void)
{
  g_autofree char *fifo = g_canonicalize_filename ("fifo", NULL);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  int watch = inotify_init1 (IN_NONBLOCK);
  PerfFile *file = perf_file_new ();
  char event[256];

  g_assert_no_errno (mkfifo (fifo, 0600));
  g_assert_no_errno (inotify_add_watch (watch, fifo, IN_OPEN));
  ask_for_stacks (file);
  perf_file_add_mapping (file, BASE, 0x1000, 0, fifo);
  add_random_stack (file, rand, BASE, 0x1000);
  save (file);
  assert_named ("[truncated];fifo+0x* 1\n", 0);
  g_assert_cmpint (read (watch, event, sizeof event), ==, -1);
  close (watch);
  g_assert_cmpint (wick_open_stored_file ("/proc/self/status"), ==, -1);
}

static void
test_perf_map_of_another_host (void)
{
  g_autofree char *folder = g_get_current_dir ();
  const WickLoadOptions options = { .symbol_paths = (const char *[]){ folder, NULL } };
  const char *const hosts[] = { g_get_host_name (), "another host" };

  g_assert_true (g_file_set_contents ("perf-100.map", "5000 100 generated\n", -1, NULL));
  for (gsize i = 0; i < G_N_ELEMENTS (hosts); i++)
    {
      PerfFile *file = perf_file_new ();

      file->host_name = hosts[i];
      perf_file_add_mapping (file, 0x5000, 0x1000, 0, "//anon");
      perf_file_add_user_sample (file, 0x5010);

      g_autoptr (GBytes) bytes = perf_file_finish (file);
      g_autoptr (WickProfile) profile = wick_load_bytes (bytes, "input", &options, NULL, NULL);
      assert_folds_to (profile, i == 0 ? "generated 1\n" : "0x5010 1\n");
    }
}

/* In the list of symbols, the kernel starts at KERNEL. */
static WickProfile *
load_kernel_sample (const char *build_id, guint64 start)
{
  const guint64 chain[] = { PERF_CONTEXT_KERNEL, MODULE + 0x2010, MODULE + 0x10, start + 0x200,
                            start + 0x120 };
  PerfFile *file = perf_file_new ();

  file->pid = PERF_KERNEL_PID;
  perf_file_add_build_id (file, "[kernel.kallsyms]", build_id);
  perf_file_add_mapping (file, start, 0x1000, start, "[kernel.kallsyms]_text");
  perf_file_add_mapping (file, MODULE, 0x1000, 0, "/lib/modules/1/my-fs.ko.xz");
  perf_file_add_record (file, PERF_RECORD_KSYMBOL, 0, (guint64[]){ MODULE + 0x2000, 64 }, 2, "bpf");
  file->pid = 100;
  perf_file_add_sample (file,
                        &(PerfSample){ PERF_RECORD_MISC_KERNEL, FIXTURE_MS, chain, .n_chain = 5 });
  save (file);
  return load_file ("perf.data");
}

static void
test_kernel (void)
{
  g_mkdir_with_parents (".debug/.build-id/ab/cd", 0700);
  g_assert_true (g_file_set_contents (".debug/.build-id/ab/cd/kallsyms",
                                      "ffffffff81000000 T _text\nffffffff81000100 T entry\n"
                                      "ffffffff81000180 t last_call\nffffffff81000200 T next\n"
                                      "ffffffffc0000000 t read_block\t[my_fs]\n",
                                      -1, NULL));

  g_autoptr (WickProfile) same_boot = load_kernel_sample ("abcd", KERNEL);
  g_autoptr (WickProfile) other_boot = load_kernel_sample ("abcd", KERNEL + 0x200000);
  g_autoptr (WickProfile) other_build = load_kernel_sample ("abce", KERNEL);
  assert_folds_to (same_boot, "[kernel];entry;last_call;read_block;bpf 1\n");
  assert_folds_to (other_boot, "[kernel];entry;last_call;[my_fs];bpf 1\n");
  assert_folds_to (other_build, "[kernel];bpf 1\n");
  assert_contains (other_build->notices[0].message, "kernel’s functions have no names");
}

void
add_name_tests (void)
{
  g_test_add_func ("/perf-data/build-id", test_build_id);
  g_test_add_func ("/perf-data/no-build-id", test_no_build_id);
  g_test_add_data_func ("/perf-data/replaced", NULL, test_replaced_during_the_recording);
  g_test_add_data_func ("/perf-data/replaced-and-run", "", test_replaced_during_the_recording);
  g_test_add_func ("/perf-data/random-stacks", test_random_stacks);
  g_test_add_func ("/perf-data/special-files-stay-closed", test_special_files_stay_closed);
  g_test_add_func ("/perf-data/perf-map-of-another-host", test_perf_map_of_another_host);
  g_test_add_func ("/perf-data/kernel", test_kernel);
}
