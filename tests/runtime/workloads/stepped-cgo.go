// Adds to stepped.go a call into C, which calls back.
package main

// extern void calledBack (void);
// __attribute__ ((noinline)) static int in_c (void) { calledBack (); return 1; }
import "C"

//export calledBack
//go:noinline
func calledBack() { sink += frameless(sink) }

func init() { callC = func() { sink += uint64(C.in_c()) } }
