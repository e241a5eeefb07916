package cli

import "strings"

// listFlag keeps every value of a flag. It stands in for pflag's StringArray, which takes a 4 kB buffer to print
// each default, and so slows every start.
type listFlag []string

func (l *listFlag) Set(value string) error {
	*l = append(*l, value)
	return nil
}

func (l *listFlag) String() string { return strings.Join(*l, ",") }

// Type tells completion that the flag may be repeated.
func (*listFlag) Type() string { return "stringArray" }

// toggleFlag is a flag that needs no value. If it is given one, it keeps it as text for the profile's decoder.
type toggleFlag string

func (t *toggleFlag) Set(value string) error {
	*t = toggleFlag(value)
	return nil
}

func (t *toggleFlag) String() string { return string(*t) }

// Type has the help show the flag as it shows a bool, while viper still reads it as a string.
func (*toggleFlag) Type() string { return "boolfunc" }
