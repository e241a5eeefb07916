//go:build unix

package paths

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

// A batch tidies its results by moving another file over them, while a second batch may be waiting.
func TestAWaiterGetsTheFileThatHasReplacedTheLockedOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "results")
		holder, err := Acquire(path, 0)
		if err != nil {
			t.Fatal(err)
		}
		acquired := make(chan *os.File)
		go func() {
			waiter, err := Acquire(path, time.Minute)
			if err != nil {
				t.Error(err)
			}
			acquired <- waiter
		}()
		synctest.Wait() // The waiter has opened the file, and sleeps.

		if err := WriteFile(path, []byte("tidied")); err != nil {
			t.Fatal(err)
		}
		holder.Close()

		waiter := <-acquired
		defer waiter.Close()
		if content, err := io.ReadAll(waiter); err != nil || string(content) != "tidied" {
			t.Errorf("the waiter reads %q, with the error %v", content, err)
		}
	})
}
