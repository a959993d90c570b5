// Runs the command in its arguments ten times.
package main

import (
	"os"
	"os/exec"
)

func main() {
	for i := 0; i < 10; i++ {
		if exec.Command(os.Args[1], os.Args[2:]...).Run() != nil {
			os.Exit(1)
		}
	}
}
