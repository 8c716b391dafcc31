package tsql

import (
	"syscall"
	"time"
)

// cpuTime is how long this process has run in user mode.
func cpuTime() time.Duration {
	self, err := syscall.GetCurrentProcess()
	if err != nil {
		panic(err)
	}
	var created, exited, kernel, user syscall.Filetime
	if err := syscall.GetProcessTimes(self, &created, &exited, &kernel, &user); err != nil {
		panic(err)
	}
	ticks := int64(user.HighDateTime)<<32 | int64(user.LowDateTime)
	return time.Duration(ticks) * 100 * time.Nanosecond
}
