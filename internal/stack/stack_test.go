package stack

import (
	"testing"
	"unsafe"
)

// descend uses about 1 kB of stack for each level.
//
//go:noinline
func descend(levels int) byte {
	var frame [1000]byte
	if levels > 0 {
		frame[levels] = descend(levels - 1)
	}
	return frame[levels/2]
}

// movesInDescent reports whether a new goroutine's stack is moved, which is how it grows, by 64 kB of calls.
func movesInDescent(prepare func()) bool {
	moved := make(chan bool)
	go func() {
		var local byte
		prepare()
		before := uintptr(unsafe.Pointer(&local))
		descend(64)
		moved <- uintptr(unsafe.Pointer(&local)) != before
	}()
	return <-moved
}

// A compiler that dropped the unused frame would make Reserve do nothing.
func TestAReservedStackNeedNotGrow(t *testing.T) {
	if !movesInDescent(func() {}) {
		t.Error("an ordinary stack did not have to grow")
	}
	if movesInDescent(Reserve) {
		t.Error("the reserved stack had to grow")
	}
}
