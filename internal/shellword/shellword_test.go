package shellword

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Bash is the oracle: wherever a value stands, it must print as it was given.
func TestValuesStayText(t *testing.T) {
	pieces := []string{"a", " ", "'", `"`, "$(echo x)", "`echo x`", "$HOME", `\`, "\n", "\nEOF\n", "*", ";", "é", "!", "#", "BAMBOO_VALUE_0_"}
	random := rand.New(rand.NewPCG(1, 2))
	for _, source := range []string{`printf '<%s>' @`, `printf %s "<@>"`, `printf %s '<@>'`, `printf %s "$(printf '<%s>' @)"`, `x=@; printf '<%s>' "$x"`, "cat <<EOF\n<@>\nEOF"} {
		for range 15 {
			var value strings.Builder
			for range random.IntN(6) {
				value.WriteString(pieces[random.IntN(len(pieces))])
			}
			var l Line
			slotted := strings.Replace(source, "@", l.Slot(value.String()), 1)
			bound, env, err := l.Bind(slotted)
			filled, fillErr := l.Fill(slotted)
			if strings.Contains(source, "EOF") && fillErr != nil {
				filled, fillErr = bound, nil
			}
			for _, line := range []string{bound, filled} {
				bash := exec.Command("bash", "-c", line)
				bash.Env = append(bash.Environ(), env...)
				if out, _ := bash.Output(); err != nil || fillErr != nil || strings.TrimSuffix(string(out), "\n") != "<"+value.String()+">" {
					t.Fatalf("%q with %q printed %q (%v, %v)", line, &value, out, err, fillErr)
				}
			}
		}
	}
}

func TestUnsafePlacesAreRefused(t *testing.T) {
	for _, source := range []string{
		"echo $((@))", "echo `echo @`", "echo ${x:-@}", "echo $'@'", `echo \@`, "echo $@", "true # @", "[[ @ -eq 1 ]]", "a[@]=1", "cat <<'EOF'\n@\nEOF", "echo '@",
		`sh -c "echo @"`, "timeout 5 /bin/bash -ec 'echo @'", "eval echo @", "trap @ EXIT", "bash <<X\necho @\nX", "sh <<< @", "echo @ | cat | sh -e",
		"declare -i n=@", "export @", "test -v @", "printf -v @ x", "read @",
	} {
		var l Line
		if line, _, err := l.Bind(strings.Replace(source, "@", l.Slot("x"), 1)); err == nil {
			t.Errorf("%q became %q", source, line)
		}
	}
}

func TestArgumentsOfShellsAreAccepted(t *testing.T) {
	for _, source := range []string{`sh -c 'echo "$1"' _ @`, "bash script.sh @", "echo @ | sh script.sh", "export A=@", "local -r a=@", "grep -c @ file", "read a <<< @"} {
		var l Line
		if _, _, err := l.Bind(strings.Replace(source, "@", l.Slot("x"), 1)); err != nil {
			t.Errorf("%q: %v", source, err)
		}
	}
}

func TestSplit(t *testing.T) {
	if got := Split(`a "b c" it's k='x y' ""`); !slices.Equal(got, []string{"a", "b c", "it's", "k=x y", ""}) {
		t.Errorf("%q", got)
	}
}
