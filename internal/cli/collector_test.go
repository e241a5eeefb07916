package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
)

func gcPercent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestTheCollectorIsRelaxedUntilTheHeapGrows(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(50))

	t.Setenv("GOGC", "50")
	relaxCollector()
	if got := gcPercent(); got != 50 {
		t.Fatalf("the user's GOGC has become %d", got)
	}

	t.Setenv("GOGC", "")
	relaxCollector()
	if got := gcPercent(); got != relaxedGCPercent {
		t.Fatalf("got %d at the start", got)
	}

	runtime.GC() // One collection of a small heap must not end the watch.
	grown := make([]byte, largestRelaxedHeap)
	for tries := 0; gcPercent() != defaultGCPercent; tries++ {
		if tries == 1000 {
			t.Fatalf("got %d with a large heap", gcPercent())
		}
		runtime.GC()
	}
	runtime.KeepAlive(grown)
}
