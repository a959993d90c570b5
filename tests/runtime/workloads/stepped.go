// Stops at a breakpoint, and then runs each kind of code that is hard to unwind.
package main

import (
	"runtime"
	"syscall"
	"time"
)

var sink uint64
var callC = func() {}

func init() { runtime.LockOSThread() }

//go:noinline
func frameless(n uint64) uint64 { return n*31 + 7 }

// Its frames make the goroutine's stack grow.
//
//go:noinline
func deep(depth int) uint64 {
	var locals [700]uint64
	locals[depth] = frameless(sink)
	if depth > 0 {
		return deep(depth-1) + locals[sink%700]
	}
	return locals[0]
}

var large []byte

//go:noinline
func probe() {
	runtime.Breakpoint()
	sink += deep(2)
	sink += uint64(time.Now().UnixNano()) // in the vDSO
	sink += uint64(syscall.Getppid())
	large = make([]byte, 40000) // on the system stack
	callC()
}

func main() { probe() }
