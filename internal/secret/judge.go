package secret

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file decides what of a variable is secret. Masking too much does harm as well: were "localhost" or
// "postgres" masked everywhere, a model could no longer read or edit the code that uses those words.

const (
	// maxWordLength is the longest password of letters alone, or of digits alone, that is taken for an ordinary word.
	maxWordLength = 12
	// minRandomLength is the shortest text that can be told to be random.
	minRandomLength = 12
	// manyDigits is a number too long to be the version or the index in a name.
	manyDigits = 3
)

// emptyValues say that there is no secret, or switch something on or off.
var emptyValues = []string{"", "0", "1", "true", "false", "yes", "no", "on", "off", "null", "none", Mask}

var (
	// addressPattern matches the user and password of an address, with or without a scheme.
	addressPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://([^\s:/@]*:)([^\s/]+|[^\s@]+)@|^(\w+:)(\S+)@(?:tcp|unix)\(`)
	})
	// settingPattern matches NAME=VALUE inside a value, such as a query, a connection string or a program's options,
	// and "NAME": "VALUE" in JSON.
	settingPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(\w+)(?:=["']?|": ?")([^\s"'&;]+)`)
	})
)

// variable is a name and one reading of its value.
type variable struct {
	name  string
	value string
}

// secrets returns what is to be masked of a variable. With anyName, as in a .env file, a value may be a secret
// unless its name says otherwise. Public lists the values that are no secret elsewhere, such as a database's name.
func (v variable) secrets(anyName bool, public []string) []foundValue {
	var secrets []foundValue
	for line := range strings.Lines(v.value) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "-----") {
			continue // The frame of a key. Its body is known by that.
		}
		secrets = append(secrets, passwordsInside(line)...)

		switch {
		case isSecretName(v.name) && !isPlace(line):
			secrets = append(secrets, password(foundValue{text: line, name: v.name}, public)...)
		case isOrdinaryName(v.name):
		case anyName && !isSettingName(v.name):
			secrets = append(secrets, randomParts(line)...)
			secrets = append(secrets, opaqueValue(foundValue{text: line, name: v.name})...)
		case anyName || IsCredentialName(v.name) || strings.Contains(v.name, "WEBHOOK"):
			secrets = append(secrets, randomParts(line)...)
		}
	}
	return secrets
}

// password returns a value that is known to be a password. It is masked only in its place if it could also be an
// ordinary word.
func password(inPlace foundValue, public []string) []foundValue {
	text := inPlace.text
	switch {
	case slices.Contains(emptyValues, strings.ToLower(text)) || isReference(text):
		return nil
	case looksRandom(text):
		return []foundValue{{text: text}}
	case len(text) < minLength || isWordy(text) || slices.Contains(public, text):
		return []foundValue{inPlace}
	default:
		return []foundValue{{text: text}}
	}
}

// passwordsInside finds the passwords that a value holds among other things.
func passwordsInside(value string) []foundValue {
	var secrets []foundValue
	if strings.Contains(value, "@") {
		for _, match := range addressPattern().FindAllStringSubmatch(value, -1) {
			user := match[1] + match[3]
			written := match[2] + match[4]
			secrets = append(secrets, password(foundValue{text: written, user: user}, nil)...)
			if decoded, err := url.PathUnescape(written); err == nil {
				secrets = append(secrets, password(foundValue{text: decoded, user: user}, nil)...)
			}
		}
		// A token may stand in place of the user.
		if address, err := url.Parse(value); err == nil && looksRandom(address.User.Username()) {
			secrets = append(secrets, foundValue{text: address.User.Username()})
		}
	}
	if strings.ContainsAny(value, `="`) {
		for _, match := range settingPattern().FindAllStringSubmatch(value, -1) {
			if isSecretName(match[1]) && !isPlace(match[2]) {
				secrets = append(secrets, password(foundValue{text: match[2], name: match[1]}, nil)...)
			}
		}
	}
	return secrets
}

// randomParts returns a value that looks random or, of an address or a list, the parts that do.
func randomParts(value string) []foundValue {
	if isPath(value) || isFileInFolder(value) || strings.Contains(value, "@sha256:") {
		return nil
	}
	parts := []string{value}
	if strings.Contains(value, "://") || strings.ContainsAny(value, " ,;") {
		parts = strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" ,;/?&=:@\"'", r) })
	}

	var secrets []foundValue
	for _, part := range parts {
		if looksRandom(part) && !isReference(part) {
			secrets = append(secrets, foundValue{text: part})
		}
	}
	return secrets
}

// opaqueValue returns a value in a .env file of which neither the name nor the shape says what it is. With many
// digits it is unlikely to be in any code. Otherwise it could be an identifier, and is masked only in its place.
func opaqueValue(inPlace foundValue) []foundValue {
	text := inPlace.text
	hasStructure := strings.ContainsAny(text, " ./\\:,@{[")
	hasLetters := len(runsOf(text, isLetter, 1)) > 0
	switch {
	case len(text) < minRandomLength || hasStructure || !hasLetters || isReference(text):
		return nil
	case len(runsOf(text, isDigit, manyDigits)) > 0:
		return []foundValue{{text: text}}
	default:
		return []foundValue{inPlace}
	}
}

// isReference reports whether a value stands for another, as $NAME, ${NAME} and $(command) do.
func isReference(value string) bool {
	name, ok := strings.CutPrefix(value, "$")
	if !ok || name == "" {
		return false
	}
	isName := strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == "" && !isDigit(name[0])
	return isName || name[0] == '{' || name[0] == '('
}

// isPlace reports whether a value says where something is, as PWD and GOOGLE_APPLICATION_CREDENTIALS do.
func isPlace(value string) bool { return isPath(value) || strings.Contains(value, "://") }

// isPath tells a path from base64, which may start with a slash too.
func isPath(value string) bool {
	if strings.HasPrefix(value, "/") {
		onlyBase64 := len(runsOf(value, isBase64, len(value))) == 1
		return !onlyBase64 || !looksRandom(value)
	}
	isWindowsPath := len(value) > 2 && value[1:3] == `:\`
	return isWindowsPath || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") ||
		strings.HasPrefix(value, "~/")
}

// isFileInFolder knows a relative path such as data/2024Q1/en_US.json.
func isFileInFolder(value string) bool {
	const maxExtension = 5
	extension := strings.TrimPrefix(path.Ext(value), ".")
	if extension == "" || len(extension) > maxExtension {
		return false
	}
	return strings.Contains(value, "/") && !strings.ContainsAny(value, " :$=+")
}

// isWordy reports whether a value could be a word, a short identifier or a number.
func isWordy(value string) bool {
	if len(value) > maxWordLength {
		return false
	}
	return strings.Trim(value, "0123456789") == "" ||
		strings.Trim(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz_-. ") == ""
}

// looksRandom tells generated text from names, such as gpt-4o-mini-2024-07-18 or MyProductionBucket. People change
// between letters and digits seldom within a word, change case once a word, and use vowels.
func looksRandom(value string) bool {
	const (
		manyDigitChanges = 4
		manyChanges      = 6
		manyConsonants   = 7
		longMixedWord    = 24
		shortPiece       = 3
	)
	if len(value) < minRandomLength {
		return false
	}

	changes := 0
	digitChanges := 0
	inWord := func(c byte) bool { return c > ' ' && c < 0x7f && !strings.ContainsRune("-_./:,", rune(c)) }
	for _, run := range runsOf(value, inWord, 1) {
		word := shapeOf(value[run.start:run.end])
		changes += word.pieces - 1
		digitChanges += word.digitChanges

		length := run.end - run.start
		isChoppy := length < shortPiece*word.pieces || word.consonants >= manyConsonants
		if length >= minRandomLength && isChoppy || length >= longMixedWord && word.digitChanges > 0 {
			return true
		}
	}
	return digitChanges >= manyDigitChanges || changes >= manyChanges && len(value) <= (shortPiece+1)*changes
}

// shape is what tells a word from noise.
type shape struct {
	// pieces counts the numbers, the capitalised or one-case words, and the other characters.
	pieces int
	// digitChanges counts the places where a letter and a digit meet.
	digitChanges int
	// consonants is the most that come together.
	consonants int
}

func shapeOf(word string) shape {
	s := shape{pieces: 1}
	consonants := 0
	for i := range len(word) {
		c := word[i]
		consonants++
		if !isLetter(c) || strings.ContainsRune("aeiouyAEIOUY", rune(c)) {
			consonants = 0
		}
		s.consonants = max(s.consonants, consonants)
		if i == 0 {
			continue
		}

		previous := word[i-1]
		if isDigit(previous) && isLetter(c) || isLetter(previous) && isDigit(c) {
			s.digitChanges++
		}
		sameKind := isDigit(previous) && isDigit(c) || isLower(previous) && isLower(c) ||
			isUpper(previous) && isUpper(c)
		afterCapital := isUpper(previous) && isLower(c) && (i == 1 || !isUpper(word[i-2]))
		if !sameKind && !afterCapital {
			s.pieces++
		}
	}
	return s
}
