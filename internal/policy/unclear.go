package policy

import (
	"path"
	"slices"
	"strings"
)

// maxSuspectWords is how many words after a program's name are matched against the risky list, in bare text.
const maxSuspectWords = 12

// unclearNeed stands for the commands that could not be worked out. Any deny or ask rule about the
// tool may apply to them, and only a rule that allows every command covers them.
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
			if r.namesTool(tool) {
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

// suspicion says what in the bare text of a line suggests that its hidden part would ask, or returns "".
// It catches what a model writes in good faith. Against anything else, the sandbox is the boundary.
func (p *Policy) suspicion(l *line) string {
	hidesSomething := l.hidesProgram || l.hidesScript || l.unsure
	if p.Mode != Auto || !hidesSomething {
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
