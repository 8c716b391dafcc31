//go:build unix

package tsql

import (
	"syscall"
	"time"
)

// cpuTime is how long this process has run in user mode.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano())
}
