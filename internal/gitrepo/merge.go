package gitrepo

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// noPush is the push URL of a remote that commands can write. Nothing can be created at it.
	noPush = "/dev/null/set-by-bamboo"
	// maxSettings is how many settings a file that commands have written may have.
	maxSettings = 20_000
	// maxMergeWork bounds the number of changed keys times the size of the files, which are read again for each.
	maxMergeWork = 200_000_000
)

// Merged is the outcome of [Filter.Merge].
type Merged struct {
	// Text is the new content of the real file.
	Text string
	// Refused are the keys whose change is not known to be harmless.
	Refused []Key
	// Conflicts are the keys that were also changed in the real file, where they stay as they are.
	Conflicts []Key
	// NoPush are the remotes that have been given a push URL that leads nowhere.
	NoPush []string
}

// Copy returns the text of a config file as confined commands are to see it. They may push to any remote, since
// its hooks then run confined too.
func Copy(source string) string {
	settings, _ := parseConfig(source)
	for _, setting := range slices.Backward(settings) {
		if setting.Name == "pushurl" && setting.value == noPush {
			source = cut(source, setting)
		}
	}
	return source
}

// SameSettings reports whether two config files are valid and give each key the same values.
func SameSettings(a, b string) bool {
	first, errFirst := parseConfig(a)
	second, errSecond := parseConfig(b)
	return errFirst == nil && errSecond == nil && len(changedKeys(first, second)) == 0
}

// Merge applies to the current text of a config file the harmless changes that led from base to edited. No text
// is taken from edited: each setting is written anew, so git cannot read it otherwise than it was judged.
func (f Filter) Merge(base, edited, current string) (Merged, error) {
	before, _ := parseConfig(base)
	after, err := parseLimited(edited)
	if err != nil {
		return Merged{}, err
	}
	existing, err := parseConfig(Copy(current))
	if err != nil {
		return Merged{}, err
	}
	version := Key{Section: "core", Name: "repositoryformatversion"}
	if len(valuesOf(before, version)) > 0 && len(valuesOf(after, version)) == 0 {
		return Merged{}, errors.New("the whole file was overwritten; change one setting at a time with `git config`")
	}
	changed := changedKeys(before, after)
	if len(changed) > maxMergeWork/(len(edited)+len(current)+1) {
		return Merged{}, fmt.Errorf("%d settings are too many to change at once in a file of this size", len(changed))
	}

	// Remotes go first, since a branch may name only one that has been accepted.
	slices.SortStableFunc(changed, func(a, b Key) int { return mergeOrder(a) - mergeOrder(b) })
	merged := Merged{Text: current}
	var remotes []string
	for _, key := range changed {
		values := valuesOf(after, key)
		theirs := valuesOf(existing, key)
		switch {
		case slices.Equal(theirs, values):
		case !slices.Equal(theirs, valuesOf(before, key)):
			merged.Conflicts = append(merged.Conflicts, key)
		case !f.allowsChange(key, values, existing, merged.Text):
			merged.Refused = append(merged.Refused, key)
		default:
			merged.Text = assign(merged.Text, key, values)
			if key.pattern() == "remote.*.url" || key.pattern() == "remote.*.pushurl" {
				remotes = append(remotes, key.Subsection)
			}
		}
	}
	for _, remote := range slices.Compact(remotes) {
		f.limitPush(&merged, remote, current)
	}
	return merged, nil
}

func mergeOrder(key Key) int {
	if key.Section == "remote" && key.Subsection != "" {
		return 0
	}
	return 1
}

// allowsChange reports whether a key may be given the values in the file that is being written. Existing is what
// the user had there.
func (f Filter) allowsChange(key Key, values []string, existing []setting, text string) bool {
	if len(values) == 0 {
		return f.allowsRemoving(key)
	}
	file, _ := parseConfig(text)
	for _, value := range values {
		// The user's own value follows a branch or a remote to its new name.
		isMoved := isRenamable(key) && !strings.ContainsFunc(key.Subsection, isUnwritable) &&
			slices.ContainsFunc(existing, func(s setting) bool {
				return s.value == value && s.pattern() == key.pattern()
			})
		if !isMoved && !f.allows(key, value, file) {
			return false
		}
	}
	return true
}

// limitPush keeps the user's git from pushing to a remote that a command has pointed at a place that it can write.
func (f Filter) limitPush(merged *Merged, remote, original string) {
	pushKey := Key{Section: "remote", Subsection: remote, Name: "pushurl"}
	settings, _ := parseConfig(merged.Text)
	pushURLs := slices.DeleteFunc(valuesOf(settings, pushKey), func(url string) bool { return url == noPush })

	usersOwn, _ := parseConfig(original)
	isUnsafe := func(url string) bool { return f.isWritableRemote(url) && !pushesTo(usersOwn, url) }
	if len(pushURLs) == 0 && slices.ContainsFunc(valuesOf(settings, urlKey(remote)), isUnsafe) {
		pushURLs = []string{noPush}
		merged.NoPush = append(merged.NoPush, remote)
	}
	if !slices.Equal(pushURLs, valuesOf(settings, pushKey)) {
		merged.Text = assign(merged.Text, pushKey, pushURLs)
	}
}

// pushesTo reports whether some remote has a URL and no push URL in its place.
func pushesTo(settings []setting, url string) bool {
	return slices.ContainsFunc(settings, func(s setting) bool {
		pushKey := Key{Section: "remote", Subsection: s.Subsection, Name: "pushurl"}
		return s.pattern() == "remote.*.url" && s.value == url && len(valuesOf(settings, pushKey)) == 0
	})
}

// Disarm turns into comments the settings of a new repository that are not known to be harmless, and returns
// their keys.
func (f Filter) Disarm(source string) (string, []Key, error) {
	settings, err := parseLimited(source)
	if err != nil {
		return "", nil, err
	}
	var text strings.Builder
	var keys []Key
	copied := 0
	for _, s := range settings {
		if s.isHeader() || slices.Contains(formatKeys, s.pattern()) || f.allows(s.Key, s.value, settings) {
			continue
		}
		keys = append(keys, s.Key)
		lines := strings.TrimSuffix(source[s.start:s.end], "\n")
		text.WriteString(source[copied:s.start] + "# " + strings.ReplaceAll(lines, "\n", "\n# ") + "\n")
		copied = s.end
	}
	return text.String() + source[copied:], keys, nil
}

func parseLimited(source string) ([]setting, error) {
	settings, err := parseConfig(source)
	if len(settings) > maxSettings {
		return nil, fmt.Errorf("the file has more than %d settings", maxSettings)
	}
	return settings, err
}

func valuesOf(settings []setting, key Key) []string {
	var values []string
	for _, setting := range settings {
		if setting.Key == key {
			values = append(values, setting.value)
		}
	}
	return values
}

// changedKeys returns the keys whose values differ, with those that remain first and in their order.
func changedKeys(before, after []setting) []Key {
	oldValues := groupValues(before)
	newValues := groupValues(after)
	var changed []Key
	seen := map[Key]bool{}
	for _, s := range slices.Concat(after, before) {
		if !s.isHeader() && !seen[s.Key] && !slices.Equal(oldValues[s.Key], newValues[s.Key]) {
			changed = append(changed, s.Key)
		}
		seen[s.Key] = true
	}
	return changed
}

func groupValues(settings []setting) map[Key][]string {
	values := map[Key][]string{}
	for _, setting := range settings {
		values[setting.Key] = append(values[setting.Key], setting.value)
	}
	return values
}
