/* The threads and samples of a process that is recorded from outside. */
#pragma once

#include "collector/client.h"

/* Returns NULL unless the thread is known. */
WickClientThread *wick_outside_threads_find (const WickClient *client, pid_t tid);
/* Adds a thread whose time counts from `start_ns`, when its CPU clock read `start_cpu_ns`. Returns
 * NULL if the process has too many. */
WickClientThread *wick_outside_threads_add (WickClient *client, pid_t tid, uint64_t start_ns,
                                            uint64_t start_cpu_ns);
/* Adds those of the process's threads that are not known yet, from now on. */
void wick_outside_threads_add_listed (WickClient *client);
/* Updates `thread->cpu_ns` from /proc. Returns false if the thread is gone. */
bool wick_outside_thread_read (WickClient *client, WickClientThread *thread);
/* Does so for all threads, unless that was done so recently that it would cost too much. */
void wick_outside_threads_read (WickClient *client);
/* `thread->cpu_ns` must be final. This may free `thread`. */
void wick_outside_thread_end (WickClient *client, WickClientThread *thread, uint64_t end_ns);

/* Returns the weight of a tick, which may be 0. The caller fills in only the tick's source and what
 * that source needs. */
uint32_t wick_outside_thread_weigh (WickClient *client, WickClientThread *thread, WickTick tick);
/* Says that no tick has seen the thread's time up to that reading of its clock. */
void wick_outside_thread_skip (WickClientThread *thread, uint64_t cpu_ns);
/* `kernel_names` lists the kernel's functions, outermost first, and ends in NULL. It is itself NULL
 * for a sample in user code. */
void wick_outside_thread_write (WickClient *client, WickClientThread *thread,
                                const WickStack *stack, const char *const *kernel_names,
                                uint32_t weight, uint64_t time_ns);

/* Hands a process over from the perf rings to the tracer. */
void wick_outside_threads_leave_rings (WickClient *client);
/* Writes the CPU time for which a perf ring gave no samples. */
void wick_outside_threads_flush (WickClient *client);
/* The same when the stream ends. `is_alive` says whether /proc still describes this program. */
void wick_outside_threads_finish (WickClient *client, bool is_alive);
