/* What the collector tells a process about its Python interpreter, and the Python part of a sample.
 * signal/python-walk.c describes the method. */
#pragma once

#include "channel/common.h"

#define WICK_MAX_PYTHON_FRAMES 4096
/* The most distinct functions in one stack, and the most bytes of their names and paths. */
#define WICK_MAX_PYTHON_FUNCTIONS 1024
#define WICK_MAX_PYTHON_TEXT_BYTES (96 * 1024)

/* Every object begins with its reference count and its type, and one of variable size goes on with
 * its number of items. A type then has its name, and the size of its instances. */
#define WICK_PYTHON_OBJECT_TYPE 8
#define WICK_PYTHON_OBJECT_SIZE 16
#define WICK_PYTHON_TYPE_BASIC_SIZE 32

/* Where a version keeps its frames. */
typedef enum
{
  WICK_PYTHON_HEAP_FRAMES,  /* to 3.10: each has a call of the evaluation function to itself */
  WICK_PYTHON_C_FRAMES,     /* 3.11, 3.12: each such call has a _PyCFrame on the C stack */
  WICK_PYTHON_ENTRY_FRAMES, /* from 3.13: each such call has a dummy frame on the C stack */
} WickPythonFrameStyle;

/* The offsets of fields in the interpreter's structs, named STRUCT_FIELD. An offset that is marked
 * as optional is 0 in versions that lack the field. build-aux/python-layouts generates them. */
typedef struct
{
  uint16_t minor; /* the 11 of 3.11 */
  uint16_t frame_style;

  uint32_t runtime_interpreters;
  uint32_t runtime_gil; /* optional: the GIL itself, while all interpreters shared one */
  uint32_t interpreter_next;
  uint32_t interpreter_threads;
  uint32_t interpreter_gil; /* a pointer; used without `runtime_gil` */
  uint32_t gil_last_holder;
  uint32_t gil_locked;
  uint32_t gil_condition; /* two conditions and two mutexes begin here */

  uint32_t thread_next;
  uint32_t thread_pthread;
  uint32_t thread_tid;        /* optional */
  uint32_t thread_calls_left; /* optional; an int, as is the next */
  uint32_t thread_call_limit;
  uint32_t thread_frame;     /* the innermost frame, or the innermost _PyCFrame */
  uint32_t thread_stack_top; /* optional, as is the next: the unused part of the stack of frames */
  uint32_t thread_stack_limit;
  uint32_t c_frame_frame;
  uint32_t c_frame_previous;

  uint32_t frame_previous;
  uint32_t frame_code;
  uint32_t frame_instruction;
  uint32_t frame_entry; /* a byte; see `is_entry` in signal/python-walk.c */
  uint32_t frame_locals;

  uint32_t code_size; /* of the struct; from 3.11 the instructions begin there */
  uint32_t code_name;
  uint32_t code_file;
  uint32_t code_first_line;
  uint32_t code_lines;
  uint32_t code_first_traceable; /* optional */

  uint32_t bytes_data;
  uint32_t string_length;
  uint32_t string_state;
  uint32_t string_kind_shift; /* these three are bit numbers in the state */
  uint32_t string_compact_shift;
  uint32_t string_ascii_shift;
  uint32_t string_ascii_data;
  uint32_t string_compact_data;

  uint32_t type_dict_offset;
  uint32_t type_shared_keys;
  uint32_t dict_keys;
  uint32_t dict_values;
  uint32_t values_items;
} WickPythonLayout;

/* Addresses are those in the process. */
typedef struct
{
  uint64_t code_start; /* the range of the interpreter's machine code */
  uint64_t code_end;
  uint64_t runtime; /* of _PyRuntime, PyCode_Type and PyUnicode_Type */
  uint64_t code_type;
  uint64_t string_type;
  WickPythonLayout layout;
} WickPythonInterpreter;

typedef struct
{
  /* Written by the collector, which sets `is_found` last. */
  _Atomic uint32_t is_found;
  uint32_t may_have_filter; /* a seccomp filter that the runtime may not have a copy of */
  WickPythonInterpreter interpreter;
  /* Written by the process. */
  _Atomic uint32_t cannot_read;   /* the kernel refuses the calls that read memory without faults */
  _Atomic uint64_t rested_weight; /* of the ticks that took no stack; see python-capture.c */
} WickChannelPython;

/* A Python string in the text of a sample. */
typedef struct
{
  uint32_t offset;
  uint16_t n_bytes;
  uint16_t character_bytes; /* 1, 2 or 4; each character is a code point */
} WickPythonText;

typedef struct
{
  WickPythonText name;
  WickPythonText file;
  uint64_t first_line;
} WickPythonFunction;

typedef struct
{
  /* An address in the native frame that evaluates this frame, or 0 if that is not known. */
  uint64_t stack_address;
  uint32_t function;
  uint32_t line; /* 0 if the instruction has none */
} WickPythonFrame;

/* In a sample this is followed by the frames, innermost first, the functions and the text. */
typedef struct
{
  uint32_t n_frames;
  uint32_t n_functions;
  uint32_t n_text_bytes;
  uint32_t is_truncated; /* outer frames are missing */
  uint64_t held_gil;     /* the address of the GIL if the thread holds it, or 0 */
  WickPythonText thread_name;
} WickPythonHeader;

/* The parts of a Python stack, wherever they are stored. */
typedef struct
{
  WickPythonHeader header;
  const WickPythonFrame *frames;
  const WickPythonFunction *functions;
  const uint8_t *text;
} WickPythonStack;
