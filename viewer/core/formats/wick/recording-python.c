/* The file has every native frame, and each Python frame right above the native frame that
 * evaluates it. Between a Python function and what it calls there are also frames that only pass
 * the call on. Those say nothing, and differ between builds. They are left out here and not by the
 * collector, because only debug information names all of them. */
#include "core/formats/wick/recording-python.h"

#include "core/formats/wick/no-python.h"

/* The name of the stub that `python3 -X perf` puts above each frame begins with this. */
#define TRAMPOLINE_PREFIX "py::"

static const char *const hidden_prefixes[] = {
  "PyEval_EvalCode",
  "PyEval_EvalFrame",
  "PyObject_Call",
  "PyObject_Vectorcall",
  "PyVectorcall_",
  "_PyCallMethodDescriptor",
  "_PyEvalFrame",
  "_PyEval_Eval",
  "_PyEval_Frame",
  "_PyEval_Vector",
  "_PyFrame_",
  "_PyFunction_Vectorcall",
  "_PyObject_Call",
  "_PyObject_FastCall",
  "_PyObject_MakeTpCall",
  "_PyObject_Vectorcall",
  "_PyVectorcall_",
  "_Py_BuiltinCall",
  "_Py_VectorCall",
  "_TAIL_CALL_",
  "call_function",
  "cfunction_call",
  "cfunction_vectorcall",
  "do_call_core",
  "function_code_fastcall",
  "gen_send_ex",
  "method_vectorcall",
  "object_vacall",
  "run_eval_code_obj",
  "vectorcall_",
};

gboolean
wick_stream_read_python_frame (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  WickPythonFrameRecord record;

  if (!wick_decode_python_frame (body, &record))
    return FALSE;
  if (stream->python_frames == NULL)
    stream->python_frames = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_hash_table_insert (stream->python_frames, GUINT_TO_POINTER (record.frame),
                       g_memdup2 (&record, sizeof record));
  return TRUE;
}

gboolean
wick_stream_read_no_python (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  g_autofree char *message = NULL;
  WickNoPythonRecord record;

  if (!wick_decode_no_python (body, &record))
    return FALSE;
  if (self->has_python_notice)
    return TRUE;
  self->has_python_notice = TRUE;
  message = wick_describe_no_python (&record);
  wick_profile_builder_add_notice (self->builder, WICK_NOTICE_OTHER, WICK_NONE, "%s", message);
  return TRUE;
}

gboolean
wick_stream_make_python_frame (WickRecording *self, WickStream *stream, guint32 id,
                               const char *name, WickNodeFrame *frame)
{
  g_autofree WickPythonFrameRecord *record = NULL;
  WickFunction function = { .name = name, .module = WICK_NONE, .kind = WICK_FUNCTION_CODE };
  guint32 file;

  if (stream->python_frames == NULL
      || !g_hash_table_steal_extended (stream->python_frames, GUINT_TO_POINTER (id), NULL,
                                       (gpointer *) &record))
    return FALSE;
  file = wick_id_table_find (&stream->strings, record->file);
  if (file != WICK_NONE)
    {
      function.file = g_array_index (self->strings, WickStreamString, file).text;
      function.module =
          wick_profile_builder_add_module (self->builder, &(WickModule){ .path = function.file });
    }
  function.line = record->first_line;
  frame->is_label = FALSE;
  frame->is_python = TRUE;
  frame->frame = wick_profile_builder_add_frame (
      self->builder, &(WickFrame){ wick_profile_builder_add_function (self->builder, &function),
                                   record->line, .file = function.file });
  return TRUE;
}

typedef struct
{
  const GArray *functions;
  GHashTable *interpreters; /* the indexes of their modules */
} Hiding;

static gboolean
is_hidden (guint32 index, gpointer data)
{
  const Hiding *hiding = data;
  const WickFunction *function = &g_array_index (hiding->functions, WickFunction, index);

  if (function->module == WICK_NONE)
    return g_str_has_prefix (function->name, TRAMPOLINE_PREFIX);
  if (!g_hash_table_contains (hiding->interpreters, GUINT_TO_POINTER (function->module)))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (hidden_prefixes); i++)
    if (g_str_has_prefix (function->name, hidden_prefixes[i]))
      return TRUE;
  return FALSE;
}

void
wick_recording_hide_interpreter_calls (WickRecording *self)
{
  g_autoptr (GHashTable) interpreters = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) roots = g_hash_table_new (NULL, NULL);
  const WickNode *nodes = (const WickNode *) self->nodes->data;
  Hiding hiding = { self->builder->rows->functions, interpreters };
  WickChains *chains = wick_addresses_get_chains (self->addresses);
  WickNodeFrame *frames = (WickNodeFrame *) self->frames->data;

  /* Past its limits the builder returns indexes of no row. */
  if (!wick_profile_builder_check (self->builder, NULL))
    return;
  for (guint i = 0; i < self->frames->len; i++)
    if (frames[i].is_python)
      g_hash_table_add (
          interpreters,
          GUINT_TO_POINTER (g_array_index (hiding.functions, WickFunction,
                                           wick_chains_get_function (chains, frames[i].address))
                                .module));
  if (g_hash_table_size (interpreters) == 0)
    return;
  /* A stack needs a frame, so a root stays whatever it is. */
  for (guint i = 0; i < self->nodes->len; i++)
    if (nodes[i].parent == WICK_NONE && frames[nodes[i].frame].is_code)
      g_hash_table_add (roots, GUINT_TO_POINTER (frames[nodes[i].frame].address));
  for (guint i = 0; i < self->frames->len; i++)
    if (frames[i].is_code && !g_hash_table_contains (roots, GUINT_TO_POINTER (frames[i].address)))
      wick_chains_remove (chains, frames[i].address, is_hidden, &hiding);
    else if (!frames[i].is_code && !frames[i].is_label && !frames[i].is_python)
      frames[i].is_hidden = is_hidden (
          g_array_index (self->builder->rows->frames, WickFrame, frames[i].frame).function,
          &hiding);
}
