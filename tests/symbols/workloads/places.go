// Prints ELF addresses of calls in itself, each with the frames that Go's runtime gives for it.
package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"path"
	"runtime"
	"strings"
)

// How far a position-independent program is from its ELF addresses.
func findBias() uintptr {
	const entryTag, entryOffset = 9, 24
	file, _ := os.ReadFile("/proc/self/exe")
	auxv, _ := os.ReadFile("/proc/self/auxv")
	word := binary.LittleEndian.Uint64
	for word(auxv) != entryTag {
		auxv = auxv[16:]
	}
	return uintptr(word(auxv[8:]) - word(file[entryOffset:]))
}

//go:noinline
func report() {
	pcs := make([]uintptr, 16)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	var places []string
	for {
		frame, _ := frames.Next()
		place := fmt.Sprintf("%s %s:%d", frame.Function, path.Base(frame.File), frame.Line)
		places = append([]string{place}, places...)
		if frame.Func != nil {
			fmt.Printf("%x %s\n", pcs[0]-1-findBias(), strings.Join(places, ";"))
			return
		}
	}
}

type grid struct{ n int }

func (g *grid) inner() { g.n++; mark() }

func (g *grid) outer() { g.inner() }

// The compiler inlines a function only if it is cheap, and a call of this one is.
func mark() { report() }

func main() {
	report()
	mark()
	new(grid).outer()
}
