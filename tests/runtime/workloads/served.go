// A static Go program with an inlined function. It prints a line when it is ready, and starts its
// work at SIGUSR1. With COLLECTS set, it also collects garbage all the time.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

func mix(sum, i uint64) uint64 {
	return (sum*31 + i) % 1000003 * (sum | 1) % 999983
}

//go:noinline
func hot() (sum uint64) {
	for i := uint64(0); i < 20000000; i++ {
		sum = mix(sum, i)
	}
	return
}

func collect() {
	for {
		runtime.GC()
	}
}

func main() {
	start := make(chan os.Signal, 1)
	signal.Notify(start, syscall.SIGUSR1)
	fmt.Println("ready", os.Getpid())
	if len(os.Args) > 1 {
		<-start
	}
	if os.Getenv("COLLECTS") != "" {
		go collect()
	}
	sums := make(chan uint64)
	go func() { sums <- hot() }()
	fmt.Println(<-sums)
}
