package preset

import (
	"regexp"
	"slices"
	"strings"
)

func aws() *Preset {
	return &Preset{
		Reads: "the operations describe-*, list-*, get-*, lookup-*, search-* and their like, logs tail and s3 ls; " +
			"none that gives a token, a password or a secret",
		Paths:  []string{"~/.aws"},
		Caches: []string{"~/.aws/cli/cache", "~/.aws/sso/cache"},
		Secrets: []string{
			"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN",
			"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
			"AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
			"AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
		},
		Prefix: "AWS_",
		read:   readAWS,
	}
}

// AWSOperation returns the first two operands, which are empty if there are none.
func AWSOperation(args []string) (service, operation string) {
	operands := slices.Concat(awsOptions().parse(args).operands, make([]argument, 2))
	return operands[0].value, operands[1].value
}

func awsOptions() syntax {
	return syntax{
		switches: "--version --no-paginate --no-cli-pager --no-sign-request --no-cli-auto-prompt " +
			"--debug --no-verify-ssl",
		valued: "--region --profile --output --query --color --cli-read-timeout --cli-connect-timeout " +
			"--cli-binary-format --endpoint-url --ca-bundle",
	}
}

// readAWS cannot list the options of thousands of operations, so it knows only those that come before one.
func readAWS(args []string) Reading {
	var reading Reading
	switch strings.Join(args, " ") {
	case "--version", "configure list-profiles":
		return Reading{OnlyReads: true}
	}

	if operands := awsOptions().parse(args).operands; len(operands) >= 2 {
		reading.Unknown = awsOptions().parse(args[:operands[1].index]).reading.Unknown

		service, operation := AWSOperation(args)
		reading.OnlyReads = awsOnlyReads(service, operation) || printsObject(args[operands[0].index:])
		if awsGivesCredential(service, operation) {
			reading.object(operands[1].index, service+" "+operation, printsSecret)
		}
	}
	for i := range args {
		vetAWSArgument(&reading, args, i)
	}
	return reading
}

func awsOnlyReads(service, operation string) bool {
	const others = "query scan tail ls wait start-query filter-log-events validate-template " +
		"simulate-principal-policy download-db-log-file-portion"
	verb, _, hasObject := strings.Cut(strings.TrimPrefix(operation, "batch-"), "-")
	isOwnAffair := service == "configure" || service == "history"
	hasReadingVerb := hasObject && among("describe list get lookup search head", verb)
	return !isOwnAffair && (hasReadingVerb || among(others, operation))
}

// printsObject knows `s3 cp s3://BUCKET/KEY -`.
func printsObject(args []string) bool {
	return len(args) >= 4 && args[0] == "s3" && args[1] == "cp" && strings.HasPrefix(args[2], "s3://") && args[3] == "-"
}

func awsGivesCredential(service, operation string) bool {
	const (
		secrets   = `token|credentials?|password|secret-values?|secret-key|login|access-details|api-keys?|private-key`
		pattern   = `^(batch-)?get-(.*-)?(` + secrets + `)(-|$)`
		harmless  = "get-credential-report get-account-password-policy get-login-profile"
		sensitive = "get-instance-access get-compute-access get-access-key get-connections get-connection"
	)
	return service == "configure" || among(sensitive, operation) ||
		regexp.MustCompile(pattern).MatchString(operation) && !among(harmless, operation)
}

// vetAWSArgument also knows an option by any start of its name, as aws does.
func vetAWSArgument(reading *Reading, args []string, index int) {
	arg := args[index]
	name, value, isJoined := strings.Cut(arg, "=")
	if !isJoined && index+1 < len(args) {
		value = args[index+1]
	}
	abbreviates := func(option string) bool { return len(name) > len("--") && strings.HasPrefix(option, name) }
	abbreviatesAny := func(options string) bool { return slices.ContainsFunc(strings.Fields(options), abbreviates) }

	// Version 1 of aws fetches a value that is a URL, unless it knows that the option takes one.
	isQueue := name == "--queue-url" || index > 0 && args[index-1] == "--queue-url"
	fetches := strings.HasPrefix(arg, "http") || strings.Contains(arg, "=http")

	switch {
	case abbreviatesAny("--endpoint-url --ca-bundle --no-verify-ssl"):
		reading.object(index, name, sendsElsewhere)
	case abbreviates("--region") && !regexp.MustCompile(`^[a-z0-9-]+$`).MatchString(value):
		reading.object(index, "a region of that form", sendsElsewhere)
	case abbreviatesAny("--debug --with-decryption --cli-input-json --cli-input-yaml"):
		reading.object(index, name, printsSecret)
	case abbreviates("--include-values") && len(name) > len("--include"):
		reading.object(index, name, printsSecret)
	case abbreviates("--cli-auto-prompt"):
		reading.object(index, name, runsCode)
	case strings.Contains(arg, "file://") || strings.Contains(arg, "fileb://"):
		reading.object(index, "file://", touchesFiles)
	case fetches && strings.Contains(arg, "://") && !isQueue:
		reading.object(index, "a URL as a value", "could be fetched")
	}
}
