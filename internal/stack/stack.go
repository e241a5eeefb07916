// Package stack gives a goroutine a large stack before it needs one.
//
// Left alone, Go doubles a stack each time it runs out, and looks up every frame on it in the program's tables. On
// the way to the first request that brings about 3 MB of those tables into memory, which nothing else reads.
package stack

import "runtime"

// This is for the other packages' inits, some of which go deep. It runs before them because Go takes packages in the
// order of their paths as their imports allow, and this one waits for none. So it must import nothing but runtime.
func init() { Reserve() }

// Reserve grows the caller's stack to 128 kB in one go. It is cheapest at the top of a goroutine.
func Reserve() { enterLargeFrame(false) }

// enterLargeFrame needs room for its frame whether or not it fills it. Left unfilled, that room takes no memory.
//
//go:noinline
func enterLargeFrame(fill bool) {
	if fill {
		var frame [100 << 10]byte // The size of a stack is a power of two.
		runtime.KeepAlive(&frame)
	}
}
