// Usage: spawner repeat COMMAND...   or   spawner collect
//
// Runs the command ten times, or keeps the garbage collector busy.
package main

import (
	"os"
	"os/exec"
	"runtime"
	"time"
)

type node struct{ next *node }

var kept *node

func collect() {
	for i := 0; i < 100000; i++ {
		kept = &node{kept}
	}
	for start := time.Now(); time.Since(start) < 400*time.Millisecond; {
		runtime.GC()
	}
}

func main() {
	if os.Args[1] == "collect" {
		collect()
		return
	}
	for i := 0; i < 10; i++ {
		if exec.Command(os.Args[2], os.Args[3:]...).Run() != nil {
			os.Exit(1)
		}
	}
}
