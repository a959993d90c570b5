// Spends its time in functions of Go's library that are inlined in some places.
package main

import (
	"math/rand"
	"sort"
)

func main() {
	sort.Ints(rand.Perm(1000000))
}
