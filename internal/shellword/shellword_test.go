package shellword

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// In these tests, @ marks where the value goes in a line.

// withSlot returns a line that holds the value, and the source with the value's slot in place of the @.
func withSlot(source, value string) (*Line, string) {
	line := &Line{}
	return line, strings.Replace(source, "@", line.Slot(value), 1)
}

// awkwardValue joins up to five pieces of text that mean something to a shell.
func awkwardValue(random *rand.Rand) string {
	pieces := []string{
		"a", " ", "'", `"`, "$(echo x)", "`echo x`", "$HOME", `\`,
		"\n", "\nEOF\n", "*", ";", "é", "!", "#", "BAMBOO_VALUE_0_",
	}
	var value strings.Builder
	for range random.IntN(6) {
		value.WriteString(pieces[random.IntN(len(pieces))])
	}
	return value.String()
}

// checkPrints runs a line in bash, which must print the value between angle brackets.
func checkPrints(t *testing.T, line string, env []string, value string) {
	t.Helper()
	bash := exec.Command("bash", "-c", line)
	bash.Env = append(bash.Environ(), env...)
	out, err := bash.Output()
	if err != nil || strings.TrimSuffix(string(out), "\n") != "<"+value+">" {
		t.Fatalf("%q with the value %q printed %q (%v)", line, value, out, err)
	}
}

// Bash is the oracle: wherever a value stands, it must print as it was given.
func TestValuesStayText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, source := range []string{
		`printf '<%s>' @`,
		`printf %s "<@>"`,
		`printf %s '<@>'`,
		`printf %s "$(printf '<%s>' @)"`,
		`x=@; printf '<%s>' "$x"`,
	} {
		for range 15 {
			value := awkwardValue(random)
			line, slotted := withSlot(source, value)

			bound, env, err := line.Bind(slotted)
			if err != nil {
				t.Fatalf("Bind(%q): %v", source, err)
			}
			checkPrints(t, bound, env, value)

			filled, err := line.Fill(slotted)
			if err != nil {
				t.Fatalf("Fill(%q): %v", source, err)
			}
			checkPrints(t, filled, nil, value)
		}
	}
}

func TestOnlyBindPutsValuesInHereDocuments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 15 {
		value := awkwardValue(random)
		line, slotted := withSlot("cat <<EOF\n<@>\nEOF", value)

		bound, env, err := line.Bind(slotted)
		if err != nil {
			t.Fatal(err)
		}
		checkPrints(t, bound, env, value)

		if filled, err := line.Fill(slotted); err == nil {
			t.Fatalf("Fill wrote %q", filled)
		}
	}
}

func TestUnsafePlacesAreRefused(t *testing.T) {
	for _, source := range []string{
		// No quoting works in these places.
		"echo $((@))",
		"echo `echo @`",
		"echo ${x:-@}",
		"echo $'@'",
		`echo \@`,
		"echo $@",
		"true # @",
		"[[ @ -eq 1 ]]",
		"a[@]=1",
		"cat <<'EOF'\n@\nEOF",
		"echo '@",

		// These run the value as a script.
		`sh -c "echo @"`,
		"timeout 5 /bin/bash -ec 'echo @'",
		"eval echo @",
		"trap @ EXIT",
		"bash <<X\necho @\nX",
		"sh <<< @",
		"echo @ | cat | sh -e",

		// These take it for a number or for the name of a variable.
		"declare -i n=@",
		"export @",
		"test -v @",
		"printf -v @ x",
		"read @",
	} {
		line, slotted := withSlot(source, "x")
		if bound, _, err := line.Bind(slotted); err == nil {
			t.Errorf("%q became %q", source, bound)
		}
	}
}

func TestArgumentsOfShellsAreAccepted(t *testing.T) {
	for _, source := range []string{
		`sh -c 'echo "$1"' _ @`,
		"bash script.sh @",
		"echo @ | sh script.sh",
		"export A=@",
		"local -r a=@",
		"grep -c @ file",
		"read a <<< @",
	} {
		line, slotted := withSlot(source, "x")
		if _, _, err := line.Bind(slotted); err != nil {
			t.Errorf("%q: %v", source, err)
		}
	}
}

func TestSplit(t *testing.T) {
	got := Split(`a "b c" it's k='x y' ""`)
	want := []string{"a", "b c", "it's", "k=x y", ""}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
