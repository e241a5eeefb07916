package secret

import (
	"slices"
	"strings"
)

// The words of a name, in upper case and without the digits at their end.
var (
	// secretEndings make a name secret if any of its words ends in one, as in PGPASSWORD or SECRET_KEY_BASE.
	secretEndings = []string{
		"PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "APIKEY", "ACCESSKEY", "SECRETKEY", "MNEMONIC",
	}
	// secretLastWords do so only at the end of the name.
	secretLastWords = []string{
		"KEY", "PASS", "PWD", "PW", "PIN", "PAT", "AUTH", "AUTHORIZATION", "COOKIE", "SALT", "PEPPER",
		"CREDENTIAL", "CREDENTIALS", "CREDS", "SECRETS", "PASSWORDS", "KEYS",
	}
	// variantWords may follow what is otherwise the end of a name, as in STRIPE_KEY_LIVE.
	variantWords = []string{"PROD", "PRODUCTION", "LIVE", "STAGING", "DEV", "TEST", "OLD", "NEW", "BASE", "B", "HEX"}
	// lookupWords come before a KEY that finds something, and opens nothing.
	lookupWords = []string{"CACHE", "SORT", "PARTITION", "ROUTING", "PROJECT", "REPO", "STEP", "JOB", "PLAN", "ISSUE"}
	// settingLastWords end the name of a setting about a secret, as in TOKEN_URL or PASSWORD_MIN_LENGTH.
	settingLastWords = []string{
		"FILE", "PATH", "DIR", "URL", "URI", "ENDPOINT", "HOST", "PORT", "NAME", "ID", "USER", "USERNAME", "TYPE",
		"MODE", "METHOD", "ALGORITHM", "HASHER", "PROVIDER", "BACKEND", "STORE", "HEADER", "FIELD", "PREFIX", "ISSUER",
		"AUDIENCE", "SCOPE", "LENGTH", "SIZE", "LIMIT", "BUDGET", "COUNT", "ROUNDS", "TTL", "TIMEOUT", "EXPIRY",
		"EXPIRES", "EXPIRATION", "LIFETIME", "IN", "SECONDS", "MINUTES", "HOURS", "DAYS", "ENABLED", "REQUIRED",
		"COMMAND", "CMD",
	}
	// ordinaryLastWords end the name of something that is in code and lock files too, however random it looks.
	ordinaryLastWords = []string{
		"SHA", "CHECKSUM", "DIGEST", "COMMIT", "REVISION", "VERSION", "TAG", "BRANCH", "IMAGE", "MODEL", "TARGET",
		"PLATFORM", "FORMAT", "PATTERN", "REGEX", "LAYOUT", "THEME", "TITLE", "LOCALE", "CHARSET", "COLLATION", "ENV",
		"ENVIRONMENT", "LEVEL", "REGION", "ZONE", "BUCKET", "PROJECT", "NAMESPACE", "CLUSTER", "SERVICE", "DATABASE",
		"DB", "SCHEMA", "TABLE", "INDEX", "COLLECTION", "QUEUE", "TOPIC", "CHANNEL", "GROUP", "DRIVER", "ENGINE",
		"CLASS", "MODULE", "AUTHOR",
	}
)

// isSecretName reports whether a name says that its value is a secret. [IsCredentialName] only suspects so.
func isSecretName(name string) bool {
	// Git's numbered keys are the names of settings, and a public key is for showing.
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") || strings.HasSuffix(name, "PUBLIC_KEY") {
		return false
	}
	if strings.HasSuffix(strings.ToUpper(name), "ACCESS_KEY_ID") {
		return true
	}
	if isSettingName(name) {
		return false
	}
	if endsIn(wordsOf(name), secretLastWords) {
		return true
	}
	words := slices.Concat(wordsOf(name), wordsOf(strings.ToUpper(name))) // A capital may split a word: passWord.
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}

// isSettingName reports whether a name is that of a setting, which is a secret only if it looks like one.
func isSettingName(name string) bool {
	words := wordsOf(name)
	if endsIn(words, []string{"KEY"}) {
		return endsIn(words[:len(words)-1], lookupWords)
	}
	return endsIn(words, settingLastWords)
}

// isOrdinaryName reports whether a name says that its value is no secret, though it may hold a password.
func isOrdinaryName(name string) bool {
	words := wordsOf(name)
	return endsIn(words, ordinaryLastWords) && !slices.ContainsFunc(words, isSecretName)
}

func endsIn(words, lastWords []string) bool {
	return len(words) > 0 && slices.Contains(lastWords, words[len(words)-1])
}

// wordsOf splits names such as DB_PASS_2 and dbPass. It leaves out numbers, and the variant at the end.
func wordsOf(name string) []string {
	var words []string
	for _, run := range runsOf(name, isLetter, 1) {
		start := run.start
		for i := start + 1; i <= run.end; i++ {
			if i == run.end || isLower(name[i-1]) && isUpper(name[i]) {
				words = append(words, strings.ToUpper(name[start:i]))
				start = i
			}
		}
	}
	for endsIn(words, variantWords) {
		words = words[:len(words)-1]
	}
	return words
}
