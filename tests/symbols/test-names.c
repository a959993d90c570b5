#include "core/symbols/demangle.h"

#include "core/symbols/short-name.h"
#include "support.h"

#define CXX_FLAGS " -g -O2 -fno-optimize-sibling-calls"

static void
test_demangling (void)
{
  static const char *const cases[][2] = {
    { "_ZNK2ns4GridIfE4fillEi", "ns::Grid<float>::fill(int) const" },
    { "_ZN2ns4stepEv.isra.0.cold", "ns::step()" },
    { "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
    { "_ZN4core3fmt5write17h0123456789abcdefE.llvm.1234", "core::fmt::write" },
    { "_RNvNtCs1234_7mycrate6shapes4area", "mycrate::shapes::area" },
    { "memcpy@@GLIBC_2.14", "memcpy" },
    { "step.constprop.0.isra.0", "step" },
    { "step.cold.12", "step" },
    { "step._omp_fn.0", "step._omp_fn.0" },
    { "main.part", "main.part" },
    { "_Znot_mangled", "_Znot_mangled" },
    { "f", "f" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *name = wick_demangle (cases[i][0]);

      g_assert_cmpstr (name, ==, cases[i][1]);
    }
}

static void
test_short_forms (void)
{
  static const char *const cases[][2] = {
    { "ns::Grid<std::pair<int, float> >::fill(int) const &", "ns::Grid<…>::fill" },
    { "std::vector<int> const& ns::make<int>(void (*)(int))", "ns::make<…>" },
    { "decltype (({parm#1}.size)()) size<A>(A const&)", "size<…>" },
    { "void f<(1)>(2)>()", "void f<(1)>(2)>()" },
    { "void f<((1)>(2))>()", "f<…>" },
    { "bool std::operator< <char>(S<char>, S<char>)", "std::operator< <…>" },
    { "S& operator<< <int>(S&, int)", "operator<< <…>" },
    { "A::operator->() const", "A::operator->" },
    { "A::operator()(int)", "A::operator()" },
    { "operator new[](unsigned long)", "operator new[]" },
    { "A::operator std::vector<int>() const", "A::operator std::vector<…>" },
    { "std::__cxx11::list<int>::clear()", "std::list<…>::clear" },
    { "cooperator(int)", "cooperator" },
    { "(anonymous namespace)::name[abi:cxx11](int)", "name" },
    { "run(int)::{lambda(int, A<int>)#2}::operator()(int) const", "run::{lambda#2}::operator()" },
    { "auto run()::{lambda(auto:1)#1}::operator()<int>(int) const",
      "run::{lambda#1}::operator()<…>" },
    { "non-virtual thunk to A::f(int)", "non-virtual thunk to A::f" },
    { "A::f(int)@plt", "A::f@plt" },
    { "A::f(int) [clone .cold]", "A::f" },
    { "<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop", "<Vec<…> as Drop>::drop" },
    { "core::ptr::drop_in_place::<fn(u8) -> u8>", "core::ptr::drop_in_place<…>" },
    { "core::fmt::<impl core::fmt::Debug for u8>::fmt", "core::fmt::<impl Debug for u8>::fmt" },
    { "app::main::{{closure}}", "app::main::{{closure}}" },
    { "main.(*Server).Run", "main.(*Server).Run" },
    { "work (app.py:12)", "work (app.py:12)" },
    { "<module>", "<module>" },
    { "java/util/List.<init>", "java/util/List.<init>" },
    { "[unknown]", "[unknown]" },
    { "broken<(", "broken<(" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *name = wick_shorten_name (cases[i][0]);

      g_assert_cmpstr (name, ==, cases[i][1]);
    }
}

static void
test_any_text_can_be_shortened (void)
{
  static const char *const pieces[] = { "<",  ">", "(",     ")",      "::",       " ", "operator",
                                        "->", "é", "[abi:", "<impl ", "decltype", "a", " const" };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int i = 0; i < 50000; i++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autofree char *exact = NULL;
      g_autofree char *name = NULL;

      for (int n = g_rand_int_range (random, 1, 12); n > 0; n--)
        g_string_append (text, pieces[g_rand_int_range (random, 0, G_N_ELEMENTS (pieces))]);
      exact = g_strdup (text->str);
      name = wick_shorten_name (exact);
      g_assert_true (name[0] != '\0' && g_utf8_validate (name, -1, NULL));
    }
}

static void
test_program_names (const void *commands)
{
  g_autofree char *output = capture ("%s -o program; ./program", (const char *) commands);
  g_auto (GStrv) lines = g_strsplit (g_strchomp (output), "\n", -1);
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, NULL);
  g_autoptr (GHashTable) functions = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (Recorded) recorded = recorded_new ("program");
  uint64_t addresses[7];
  WickSymbolChain chains[7];
  gboolean is_rust = strstr (commands, "rustc") != NULL;

  g_assert_cmpuint (g_strv_length (lines), ==, is_rust ? 2 : 7);
  for (guint i = 0; lines[i] != NULL; i++)
    addresses[i] = g_ascii_strtoull (lines[i], NULL, 16);
  wick_symbolizer_resolve (symbolizer, &recorded->module, addresses, g_strv_length (lines), chains);

  for (guint i = 0; lines[i] != NULL; i++)
    {
      const WickSymbolFunction *function =
          chains[i].frames[is_rust ? 0 : chains[i].n_frames - 1].function;
      const WickSymbolFunction *earlier = g_hash_table_lookup (functions, function->short_name);

      g_assert_cmpstr (function->short_name, ==, strchr (lines[i], '\t') + 1);
      g_assert_true (earlier == NULL || earlier == function);
      g_hash_table_insert (functions, (char *) function->short_name, (void *) function);
    }
  if (is_rust)
    g_assert_true (g_str_has_prefix (chains[1].frames->function->name, "<names::shapes::Grid<"));
  else
    g_assert_cmpstr (chains[1].frames->function->name, ==,
                     "world::Grid<std::vector<float, std::allocator<float> > >::fill(int) const");
}

static void
test_go (const void *unused)
{
  static const char *const programs[] = { "program", "without-dwarf" };

  run ("printf 'package main\\n//go:noinline\\nfunc cold() {}\\nfunc main() { cold() }' >a.go\n"
       "GOCACHE=$PWD/cache go build -o program a.go; strip -g program -o without-dwarf");
  for (size_t i = 0; i < G_N_ELEMENTS (programs); i++)
    {
      g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, NULL);
      g_autoptr (Recorded) recorded = recorded_new (programs[i]);
      WickSymbolChain chain = resolve_one (symbolizer, &recorded->module,
                                           capture_hex ("nm program | grep ' main.cold'"));

      g_assert_cmpstr (chain.frames->function->name, ==, "main.cold");
      g_assert_cmpuint (chain.frames->line, ==, 3);
    }
}

static void
test_perf_map (const void *unused)
{
  static const struct
  {
    uint64_t address;
    const char *place;
  } cases[] = {
    { 0x1000, "void Main.run(int) ?:0" },
    { 0x100f, "void Main.run(int) ?:0" },
    { 0x1010, "0x1010 ?:0" },
    { 0x2000, "hot my app.js:0" },
    { 0x3000, "hot my app.js:0" },
    { 0x4000, "(anonymous b.js:7) b.js:0" },
    { 0x5000, "old ?:0" },
    { 0x5008, "new or old ?:0" },
    { 0x5010, "new or 2 others ?:0" },
    { 0x5020, "old ?:0" },
    { 0x6000, "hot my app.js:0" },
  };
  char *folders[] = { ".", NULL };
  WickSymbolOptions options = { .sysroot = ".", .symbol_paths = folders };
  WickSymbolModule module = { WICK_ADDRESS_JIT, .pid = 77 };
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (&options, NULL);
  uint64_t address = 0x1000;
  WickSymbolChain chain;

  g_file_set_contents (
      "perf-77.map",
      "0x0000000000001000 0x10 void Main.run(int)\r\n\nnonsense\n"
      "2000 10 JS:~hot /srv/my app.js:3:14\n3000 10 JS:*hot /srv/my app.js:3:14\n"
      "4000 10 JS:^ /b.js:7:1\n5000 100 old\n5010 8 newer\n"
      "6000 10 JS:^hot /srv/my app.js:3:14\n6000 20 JS:*hot /srv/my app.js:3:14\n5008 10 new",
      -1, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *place = describe_chain (resolve_one (symbolizer, &module, cases[i].address));

      g_assert_cmpstr (place, ==, cases[i].place);
    }
  g_assert_true (resolve_one (symbolizer, &module, 0x2000).frames->function
                 == resolve_one (symbolizer, &module, 0x3000).frames->function);

  /* The same number, given to a later process. */
  module.start_unix_ns = (g_get_real_time () + G_TIME_SPAN_MINUTE) * 1000;
  g_assert_cmpint (wick_symbolizer_resolve (symbolizer, &module, &address, 1, &chain), ==,
                   WICK_SYMBOLS_CHANGED);
  g_assert_false (chain.frames->function->is_named);
}

/* As stdio leaves it when the JIT is killed. */
static void
test_cut_perf_map (const void *unused)
{
  char *folders[] = { ".", NULL };
  WickSymbolOptions options = { .symbol_paths = folders };
  WickSymbolModule module = { WICK_ADDRESS_JIT, .pid = 78 };
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (&options, NULL);
  g_autofree char *text = g_strdup_printf ("1000 10 whole%4069s\n2000 10 parse_header\n", "");

  g_file_set_contents ("perf-78.map", text, 4096, NULL);
  g_assert_cmpstr (resolve_one (symbolizer, &module, 0x1000).frames->function->name, ==, "whole");
  g_assert_cmpstr (resolve_one (symbolizer, &module, 0x2000).frames->function->name, ==, "0x2000");
}

void
add_name_tests (void)
{
  g_test_add_func ("/names/demangling", test_demangling);
  g_test_add_func ("/names/short-forms", test_short_forms);
  g_test_add_func ("/names/any-text-can-be-shortened", test_any_text_can_be_shortened);
  add_scratch_test ("/names/c++/gcc", test_program_names, "g++" CXX_FLAGS " $W/names.cc");
  add_scratch_test ("/names/c++/gcc-lto", test_program_names, "g++" CXX_FLAGS " -flto $W/names.cc");
  add_scratch_test ("/names/c++/clang", test_program_names, "clang++" CXX_FLAGS " $W/names.cc");
  add_scratch_test ("/names/rust/default", test_program_names, "/usr/bin/rustc -g -O $W/names.rs");
  add_scratch_test ("/names/rust/v0", test_program_names,
                    "/usr/bin/rustc -g -O -C symbol-mangling-version=v0 $W/names.rs");
  add_scratch_test ("/names/rust/without-dwarf", test_program_names,
                    "/usr/bin/rustc -O $W/names.rs");
  ADD_TEST ("/names/go", test_go);
  ADD_TEST ("/names/perf-map", test_perf_map);
  ADD_TEST ("/names/cut-perf-map", test_cut_perf_map);
}
