// Package approval stores the questions that paused runs wait on, the answers to them, and what it takes to go on.
// docs/approvals.md describes the format.
package approval

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// Status is how far an approval has come.
type Status string

// The statuses.
const (
	Waiting Status = "waiting"
	Allowed Status = "allowed"
	Denied  Status = "denied"
	// Used is that of an approval whose call has been let through.
	Used Status = "used"
	// Expired is never stored, since it follows from the time.
	Expired Status = "expired"
	// Withdrawn is that of an approval which its run has gone on without.
	Withdrawn Status = "withdrawn"
)

// Approval is the question about one call, and its answer.
type Approval struct {
	event.Approval
	Status Status    `json:"status"`
	Asked  time.Time `json:"asked"`
	// Agent is the one that made the call, and Workspace is where it works.
	Agent     string `json:"agent"`
	Workspace string `json:"workspace"`
	// Preview is the exact command, code, request or diff.
	Preview string `json:"preview,omitempty"`

	// Terms is a digest of what is being approved: the arguments, and what the call would do with them.
	Terms string `json:"terms"`
	// File is set if the preview is a diff.
	File *File `json:"file,omitempty"`

	Answer *Answer `json:"answer"`
}

// Answer is what a person has said.
type Answer struct {
	Allow bool      `json:"allow"`
	By    string    `json:"by"`
	Time  time.Time `json:"time"`
	// Reason goes to the model with a refusal.
	Reason string `json:"reason,omitempty"`
}

// These bound what an answer stores, in bytes.
const (
	maxAnswerReason = 10_000
	maxAnswerName   = 200
)

// NewAnswer returns an answer that comes from an account. Person is whoever that claims to speak for, if anyone.
func NewAnswer(allow bool, reason, person, account string) (Answer, error) {
	if len(reason) > maxAnswerReason {
		return Answer{}, fmt.Errorf("--reason is over the limit of %s", text.Size(maxAnswerReason))
	}
	if len(person) > maxAnswerName {
		return Answer{}, fmt.Errorf("--by is over the limit of %s", text.Size(maxAnswerName))
	}

	by := account
	if person != "" {
		by = fmt.Sprintf("%s (as %s)", text.OneLine(person), account)
	}
	return Answer{Allow: allow, By: by, Reason: text.Valid(reason)}, nil
}

// New opens a question, which stays open for so long.
func New(question event.PermissionRequest, expiry time.Duration) *Approval {
	var id [6]byte
	_, _ = rand.Read(id[:]) // It cannot fail.
	asked := now()
	return &Approval{
		Approval: event.Approval{
			ID:      hex.EncodeToString(id[:]),
			Name:    question.Name,
			Input:   question.Input,
			Reason:  question.Reason,
			Expires: asked.Add(expiry),
		},
		Status:  Waiting,
		Asked:   asked,
		Preview: question.Preview,
	}
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Current is the status as it is now. A refusal does not expire.
func (a *Approval) Current() Status {
	if a.isOpen() && time.Now().After(a.Expires) {
		return Expired
	}
	return a.Status
}

func (a *Approval) isOpen() bool { return a.Status == Waiting || a.Status == Allowed }

// File is a file as it was when a diff of it was made.
type File struct {
	Path string `json:"path"`
	// SHA256 is empty if there was no such file.
	SHA256 string `json:"sha256"`
	// Others are the rest of the files, if the diff is of several.
	Others []*File `json:"others,omitempty"`
}

// FilesAt describes one or more files as they are now.
func FilesAt(all []string) (*File, error) {
	var files []*File
	for _, path := range all {
		file, err := fileAt(path)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	files[0].Others = files[1:]
	return files[0], nil
}

// Sums returns the SHA-256 of each of the files, by path.
func (f *File) Sums() map[string]string {
	sums := map[string]string{f.Path: f.SHA256}
	for _, other := range f.Others {
		sums[other.Path] = other.SHA256
	}
	return sums
}

// Paths lists the files.
func (f *File) Paths() []string { return slices.Sorted(maps.Keys(f.Sums())) }

// Equal reports whether both describe the same files with the same content.
func (f *File) Equal(other *File) bool { return maps.Equal(f.Sums(), other.Sums()) }

// fileAt describes a regular file, or one that is missing, as it is now.
func fileAt(path string) (*File, error) {
	file, err := os.OpenFile(path, paths.ReadFlags, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return &File{Path: path}, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	// The size bounds the read, since a device may have no end.
	sum := sha256.New()
	if _, err := io.Copy(sum, io.LimitReader(file, info.Size())); err != nil {
		return nil, err
	}
	return &File{Path: path, SHA256: hex.EncodeToString(sum.Sum(nil))}, nil
}

// HasChanged reports whether any of the files is no longer what it was, or can no longer be read.
func (f *File) HasChanged() bool {
	present, err := FilesAt(f.Paths())
	return err != nil || !present.Equal(f)
}
