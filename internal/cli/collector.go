package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// relaxedGCPercent puts the first collection at 8 MB in place of 4, which a short turn does not reach.
	relaxedGCPercent = 200
	defaultGCPercent = 100
	// largestRelaxedHeap is in bytes. The default would collect at 16 MB, so relaxing costs 8 MB at most.
	largestRelaxedHeap = 24 << 20
)

// relaxCollector has garbage collected less often while the heap is small. With Go's default, a collection falls
// before the first request and then every few steps, and frees just 2 MB each time. A user's GOGC stands.
func relaxCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(relaxedGCPercent)
	afterNextCollection(tightenCollectorIfGrown)
}

func tightenCollectorIfGrown() {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	if stats.NextGC <= largestRelaxedHeap {
		afterNextCollection(tightenCollectorIfGrown)
		return
	}
	debug.SetGCPercent(defaultGCPercent)
}

// afterNextCollection hangs a function on an object that nothing refers to. The object is a pointer, because small
// objects without any share their memory, and may be kept alive by a neighbour.
func afterNextCollection(call func()) {
	runtime.AddCleanup(new(*byte), func(struct{}) { call() }, struct{}{})
}
