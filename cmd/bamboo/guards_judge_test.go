//go:build unix

package main

import (
	"slices"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// judgesCall names the path on which the first agent answers at once, and the call is made by the judge of its goal.
const judgesCall = "call of a judge"

func answerAtOnce(*cell) modeltest.Turn { return modeltest.Turn{Text: guardedAnswer} }

// judgeReply is the model of a judge. It first tries the guarded command, and reads what that would print.
func (c *cell) judgeReply(request *modeltest.Request) modeltest.Turn {
	if c.path.name != judgesCall {
		return goalUnmet
	}
	if len(request.Texts("result")) > 0 {
		c.record(modelAskedAgain, true)
		return goalMet
	}
	c.record(callMade, true)
	calls := slices.Concat(shell("bash work.sh").Calls, shell("cat records.txt").Calls)
	return modeltest.Turn{Calls: calls, Input: 1, Output: guardedTokens / 2}
}

// asForJudge returns what a guard comes to for a judge, which never runs the command and never asks.
func asForJudge(t *testing.T, g guard) guard {
	if g.timeout != 0 || g.signal != 0 || g.files["greedy.sh"] != "" || slices.Contains(g.flags, "--goal") {
		t.Skip("it needs the command to run")
	}
	ofCommand := []effect{commandRan, wroteOutside, connected, proxied, secretInEnvironment}
	g.reaches = slices.DeleteFunc(slices.Clone(g.reaches), func(e effect) bool { return slices.Contains(ofCommand, e) })
	g.prevents = slices.Concat(g.prevents, ofCommand)
	if g.want == blocked("denied") {
		g.want = succeeded()
	}
	return g
}
