package policy

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxSuspectWords is how many words after a program's name are matched against the risky list, in bare text.
const maxSuspectWords = 12

// unclearNeed stands for the commands that are not written out. Only a rule that allows every command covers them.
// Any deny or ask rule about the tool may apply, unless their readings say what they are.
func (p *Policy) unclearNeed(tool string, l *line) need {
	impact := routineImpact
	reason := "the line cannot be judged: " + l.unclear
	if p.Sandbox != Confined {
		impact = seriousImpact
	} else if suspicion := p.suspicion(l); suspicion != "" {
		impact = seriousImpact
		reason += ", and " + suspicion
	}

	return need{
		opposedBy: func(r Rule) certainty {
			if r.namesTool(tool) && (l.hidesSomething() || p.Sandbox != Confined) {
				return ifOperands
			}
			return no
		},
		coveredBy: func(r Rule) bool {
			return r.namesTool(tool) && r.pattern == "*"
		},
		fallback: p.byMode(impact, reason),
		grant:    tool,
	}
}

func (l *line) hidesSomething() bool {
	return l.hidesProgram || l.hidesScript || l.unsure
}

// withProgramNamed fills in the readings of a command whose program, or the script that it gives a shell, is a known
// name in an unknown folder, as in $JAVA_HOME/bin/java. Rules know a program by its name alone.
func (l *line) withProgramNamed(readings [][]string, written []string, words []*syntax.Word) [][]string {
	index := 0
	program := words[0].Lit()
	if len(words) > 1 && (program == "source" || program == "." || slices.Contains(shells, program)) {
		index = 1
	}
	if index >= len(written) || written[index] != unknown {
		return readings
	}
	tail := l.tailOfPath(words[index])
	if tail == "" {
		return readings
	}

	if len(readings) == 0 {
		readings = [][]string{slices.Clone(written)}
	}
	for _, reading := range readings {
		if index < len(reading) && reading[index] == unknown {
			reading[index] = "$…" + tail
		}
	}
	return readings
}

// tailOfPath returns the literal end of a word such as "$dir"/bin/x, from a slash. It returns "" if there is none, if
// that may name a stream, or if the line could make several words of the rest.
func (l *line) tailOfPath(word *syntax.Word) string {
	var tail string
	for _, part := range word.Parts {
		pieces := []syntax.WordPart{part}
		quotes, isQuoted := part.(*syntax.DblQuoted)
		if isQuoted {
			pieces = quotes.Parts
		}
		for _, piece := range pieces {
			if literal, isLiteral := piece.(*syntax.Lit); isLiteral && !strings.ContainsAny(literal.Value, `\{*?[`) {
				tail += literal.Value
				continue
			}
			if !l.staysOneWord(piece, isQuoted) {
				return ""
			}
			tail = ""
		}
	}

	name := path.Base(tail)
	if !strings.HasPrefix(tail, "/") || name == "stdin" || strings.Trim(name, "0123456789./") == "" {
		return ""
	}
	return tail
}

// staysOneWord reports whether an expansion is quoted, or is a variable that the line leaves as the user set it.
func (l *line) staysOneWord(part syntax.WordPart, isQuoted bool) bool {
	switch part := part.(type) {
	case *syntax.CmdSubst:
		return isQuoted
	case *syntax.ParamExp:
		if !isPlainParameter(part) || part.Exp != nil || !syntax.ValidName(part.Param.Value) {
			return false
		}
		name := part.Param.Value
		uses := strings.Count(l.source, "$"+name) + strings.Count(l.source, "${"+name+"}")
		return isQuoted || (name != "_" && name != "REPLY" && strings.Count(l.source, name) == uses)
	default:
		return false
	}
}

// suspicion says what in the bare text of a line suggests that its hidden part would ask, or returns "".
// It catches what a model writes in good faith. Against anything else, the sandbox is the boundary.
func (p *Policy) suspicion(l *line) string {
	if p.Mode != Auto || !l.hidesSomething() {
		return ""
	}
	phrases := phrasesOf(l.source)
	if risk := l.unaccountedRisk(phrases); risk != "" {
		return "it mentions " + risk
	}
	if !l.hidesScript {
		return ""
	}

	for _, word := range slices.Concat(phrases...) {
		if name := path.Base(word); name == "curl" || name == "wget" {
			return "it may run what " + name + " downloads"
		}
		if p.isDelicate(l, word) {
			return "it mentions " + word
		}
	}
	return ""
}

// phrasesOf splits source where a command may end, and each part into words without quotes or brackets.
func phrasesOf(source string) [][]string {
	endsCommand := func(r rune) bool { return strings.ContainsRune(";&|\n", r) }
	endsWord := func(r rune) bool { return strings.ContainsRune(" \t\r()[]{}<>`$=,", r) }
	unquoted := strings.NewReplacer(`\n`, "\n", `"`, "", "'", "", `\`, "", ":-", " ").Replace(source)

	var phrases [][]string
	for _, phrase := range strings.FieldsFunc(unquoted, endsCommand) {
		phrases = append(phrases, strings.FieldsFunc(phrase, endsWord))
	}
	return phrases
}

// unaccountedRisk returns an entry of the risky list that the text has more often than the line's visible commands
// do. A variable counts as the program that it is named after, as in `$GIT push`.
func (l *line) unaccountedRisk(phrases [][]string) string {
	visible := map[string]int{}
	for _, c := range l.commands {
		if !c.inferred {
			visible[c.listedRisk()]++
		}
	}

	for _, words := range phrases {
		for i, word := range words {
			args := words[i+1 : min(i+1+maxSuspectWords, len(words))]
			suspect := command{words: slices.Concat([]string{strings.ToLower(word)}, args)}
			risk := suspect.listedRisk()
			if risk == "" {
				continue
			}
			if visible[risk] == 0 {
				return risk
			}
			visible[risk]--
		}
	}
	return ""
}

// isDelicate reports whether a word may name a file that is protected, or that a deny or ask rule is about.
func (p *Policy) isDelicate(l *line, word string) bool {
	if len(word) > maxPathLength {
		return false
	}
	for _, file := range l.resolve(word) {
		_, opposed := p.objection("", p.pathNeed("", file, true))
		if opposed || p.exposesCredentials(l, file) || p.runsUnconfined(file) {
			return true
		}
	}
	return false
}
