#include "collector/python-interpreter.h"

#include "collector/python-layouts.h"
#include "unwind/sections.h"
#include "unwind/symbols.h"

#define DEBUG_TABLE_COOKIE "xdebugpy"

/* A module, and whether its symbols have to come from the full table. */
typedef struct
{
  const WickModule *module;
  bool exports_nothing;
} Scope;

static WickImageSymbol
find_symbol (Scope scope, const char *name)
{
  const WickModule *module = scope.module;

  return scope.exports_nothing ? wick_symbols_find_named (module->image, module->bias, name)
                               : wick_symbols_find_export (module->image, module->bias, name);
}

static uint64_t
read_word (Scope scope, uintptr_t address)
{
  uint64_t word = 0;

  return address != 0 && wick_image_read (scope.module->image, address, &word, sizeof word) ? word
                                                                                            : 0;
}

/* A program that uses a library's variable can have a copy of it, which is then the real one. */
static uintptr_t
find_variable (Scope scope, const WickModule *program, const char *name)
{
  uintptr_t address = program != NULL && program->image != NULL
                          ? wick_symbols_find_export (program->image, program->bias, name).start
                          : 0;

  if (address != 0)
    return address + program->bias;
  address = find_symbol (scope, name).start;
  return address != 0 ? address + scope.module->bias : 0;
}

/* A program with the interpreter linked into it need not export any symbol. */
static bool
has_runtime_section (const WickModule *module)
{
  g_auto (WickSections) sections = { 0 };

  wick_sections_init (&sections, module->image);
  return wick_sections_find (&sections, ".PyRuntime") != NULL;
}

/* Py_Version exists from 3.11. Earlier versions are known by functions that they introduced. */
static void
find_version (Scope scope, WickNoPythonRecord *version)
{
  uint64_t number = read_word (scope, find_symbol (scope, "Py_Version").start);

  version->major = number >> 24 & 0xff;
  version->minor = number >> 16 & 0xff;
  if (number != 0)
    return;
  version->minor = find_symbol (scope, "Py_NewRef").start != 0         ? 10
                   : find_symbol (scope, "PyFrame_GetCode").start != 0 ? 9
                   : find_symbol (scope, "PyConfig_Clear").start != 0  ? 8
                                                                       : 0;
  version->major = version->minor != 0 ? 3 : 0;
}

/* From 3.13, _PyRuntime begins with a table of offsets for debuggers. The offsets in the large
 * structs change between releases of one version, so those are taken from the table. Returns false
 * if the table disagrees about the others. */
static bool
apply_debug_table (Scope scope, const WickPythonDebugTable *table, WickPythonLayout *layout)
{
  uintptr_t runtime = find_symbol (scope, "_PyRuntime").start;
  uint64_t cookie = read_word (scope, runtime);

  if (table->free_threaded == 0)
    return true;
  layout->runtime_interpreters = read_word (scope, runtime + table->runtime_interpreters);
  layout->interpreter_next = read_word (scope, runtime + table->interpreter_next);
  layout->interpreter_threads = read_word (scope, runtime + table->interpreter_threads);
  layout->interpreter_gil = read_word (scope, runtime + table->interpreter_gil);
  layout->thread_frame = read_word (scope, runtime + table->thread_frame);
  layout->thread_pthread = read_word (scope, runtime + table->thread_pthread);
  layout->thread_tid = read_word (scope, runtime + table->thread_tid);
  return memcmp (&cookie, DEBUG_TABLE_COOKIE, sizeof cookie) == 0
         && read_word (scope, runtime + table->free_threaded) == 0
         && read_word (scope, runtime + table->frame_entry) == layout->frame_entry
         && read_word (scope, runtime + table->frame_instruction) == layout->frame_instruction
         && read_word (scope, runtime + table->code_lines) == layout->code_lines;
}

static WickNoPythonReason
find_layout (Scope scope, const WickNoPythonRecord *version, WickPythonLayout *layout)
{
  for (size_t i = 0; i < wick_n_python_versions && version->major == 3; i++)
    if (wick_python_versions[i].layout.minor == version->minor)
      {
        uintptr_t code_type = find_symbol (scope, "PyCode_Type").start;

        *layout = wick_python_versions[i].layout;
        return read_word (scope, code_type + WICK_PYTHON_TYPE_BASIC_SIZE) == layout->code_size
                       && apply_debug_table (scope, &wick_python_versions[i].debug_table, layout)
                   ? 0
                   : WICK_NO_PYTHON_UNKNOWN_BUILD;
      }
  return WICK_NO_PYTHON_UNKNOWN_VERSION;
}

bool
wick_python_recognize (const WickModule *module, const WickModule *program, WickFoundPython *found)
{
  WickPythonInterpreter *interpreter = &found->interpreter;
  Scope scope = { module, false };
  WickImageSymbol evaluator;

  if (find_symbol (scope, "Py_GetVersion").start == 0)
    {
      scope.exports_nothing = true;
      if (!module->is_program || !has_runtime_section (module)
          || find_symbol (scope, "PyCode_Type").start == 0)
        return false;
    }
  evaluator = find_symbol (scope, "_PyEval_EvalFrameDefault");
  *found = (WickFoundPython){ .evaluator_start = module->bias + evaluator.start,
                              .evaluator_end = module->bias + evaluator.start + evaluator.size };
  interpreter->code_start = module->start;
  interpreter->code_end = module->end;
  interpreter->runtime = find_variable (scope, program, "_PyRuntime");
  interpreter->code_type = find_variable (scope, program, "PyCode_Type");
  interpreter->string_type = find_variable (scope, program, "PyUnicode_Type");
  find_version (scope, &found->problem);
  found->problem.reason = find_layout (scope, &found->problem, &interpreter->layout);
  if (found->problem.reason == 0 && (interpreter->runtime == 0 || evaluator.start == 0))
    found->problem.reason = WICK_NO_PYTHON_UNKNOWN_BUILD;
  return true;
}
