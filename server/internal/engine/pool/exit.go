package pool

import (
	"sync"
	"sync/atomic"
	"time"
)

// exitHolds counts the work that follows a reply and that the program's exit must not cut short.
var exitHolds atomic.Int64

// HoldExit makes AwaitHolds wait until release is called.
func HoldExit() (release func()) {
	exitHolds.Add(1)
	return sync.OnceFunc(func() { exitHolds.Add(-1) })
}

// AwaitHolds is the last thing that the program does. It gives up on a server that is silent.
func AwaitHolds() {
	const limit = 3 * time.Second
	for start := time.Now(); exitHolds.Load() > 0 && time.Since(start) < limit; {
		time.Sleep(time.Millisecond)
	}
}
