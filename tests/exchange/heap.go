// Usage: heap RATE FILE
// Allocates known amounts and writes Go's heap profile, sampled every RATE bytes.
package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strconv"
)

var kept [20000][]byte
var dropped []byte

//go:noinline
func keep() {
	for i := range kept {
		kept[i] = make([]byte, 1024)
	}
}

//go:noinline
func churn() {
	for i := 0; i < 15000; i++ {
		dropped = make([]byte, 4096)
	}
	dropped = nil
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	rate, err := strconv.Atoi(os.Args[1])
	check(err)
	// A collection that started in keep would charge it for the collector's own blocks.
	debug.SetGCPercent(-1)
	runtime.MemProfileRate = rate
	keep()
	churn()
	runtime.GC()
	file, err := os.Create(os.Args[2])
	check(err)
	check(pprof.WriteHeapProfile(file))
	check(file.Close())
}
