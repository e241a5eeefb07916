package otlp

import (
	"strconv"
	"testing"
)

func TestAFullQueueDropsItsOldest(t *testing.T) {
	var q queue
	for i := range maxQueuedSpans + 10 {
		q.add([]byte(strconv.Itoa(i)))
	}
	batch, dropped := q.take()
	if len(batch) != maxBatchSpans || string(batch[0]) != "10" || dropped != 10 {
		t.Errorf("got %d spans from %s on, with %d dropped", len(batch), batch[0], dropped)
	}
	if _, dropped := q.take(); dropped != 0 {
		t.Errorf("%d drops were reported again", dropped)
	}
}

func TestTheQueueIsBoundedInBytes(t *testing.T) {
	var q queue
	for range 20 {
		q.add(make([]byte, 1e6))
	}
	batch, dropped := q.take()
	if len(batch) != 2 || dropped != 4 || q.bytes != 14e6 {
		t.Errorf("got %d spans, with %d dropped and %d bytes left", len(batch), dropped, q.bytes)
	}
}
