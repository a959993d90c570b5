// Starts the command in its arguments as a debugger does, and then lets go of it.
package main

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

func check(problem error) {
	if problem != nil {
		panic(problem)
	}
}

func main() {
	runtime.LockOSThread()
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Stdout = os.Stdout
	command.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	check(command.Start())
	_, problem := syscall.Wait4(command.Process.Pid, nil, 0, nil)
	check(problem)
	check(syscall.PtraceDetach(command.Process.Pid))
	check(command.Wait())
}
