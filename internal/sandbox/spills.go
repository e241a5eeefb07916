package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// hideOthersSpills hides the folder that holds every project's long results. Each back end opens Spills again.
func (s *Spec) hideOthersSpills() {
	if s.Spills == "" {
		return
	}
	s.Hidden = append(slices.Clip(s.Hidden), filepath.Dir(s.Spills))

	// The folder must be there before it has a file, and look too new to be tidied away. If it cannot be made,
	// nothing can be saved in it either.
	_ = os.MkdirAll(s.Spills, 0o700)
	_ = os.Chtimes(s.Spills, time.Time{}, time.Now())
}
