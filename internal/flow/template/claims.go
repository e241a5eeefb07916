package template

import (
	"strconv"
	"text/template/parse"
)

// orders is a set of the ways in which two values can compare.
type orders uint8

const (
	below orders = 1 << iota
	equal
	above
	anyOrder = below | equal | above
)

var ordersOfComparison = map[string]orders{
	"eq": equal,
	"ne": below | above,
	"lt": below,
	"le": below | equal,
	"gt": above,
	"ge": above | equal,
}

// Claim is something that must be so for a condition to be true.
type Claim struct {
	// Subject is the expression that it is about, as written. Only claims with one subject can exclude each other.
	Subject string
	// other is what the subject is compared with: a constant's text, or an expression. Without either, the claim is
	// that the subject is false, which counts as equal, or true.
	other      string
	isConstant bool
	orders     orders
}

// Comparison returns the claim that an expression has a text as its value, or that it has not.
func Comparison(subject string, isEqual bool, value string) Claim {
	claim := Claim{Subject: subject, other: value, isConstant: true, orders: equal}
	if !isEqual {
		claim.orders = below | above
	}
	return claim
}

// Excludes reports whether the two claims cannot both be so. It is false wherever that is not certain.
func (c Claim) Excludes(other Claim) bool {
	switch {
	case c.Subject != other.Subject || c.isConstant != other.isConstant:
		return false
	case c.other == other.other:
		return c.orders&other.orders == 0
	case !c.isConstant:
		return false
	case c.orders == equal:
		return other.orders&orderOf(c.other, other.other) == 0
	case other.orders == equal:
		return c.orders&orderOf(other.other, c.other) == 0
	}
	return false
}

func orderOf(a, b string) orders {
	switch order := compare(a, b); {
	case order < 0:
		return below
	case order > 0:
		return above
	}
	return equal
}

// Claims returns some of what must be so for the template to be true as a condition.
func (t *Template) Claims() []Claim {
	if len(t.root.Nodes) != 1 {
		return nil
	}
	action, isAction := t.root.Nodes[0].(*parse.ActionNode)
	if !isAction {
		return nil
	}
	return claimsOf(action.Pipe, true)
}

// claimsOf returns what follows if an expression has a truth value.
func claimsOf(node parse.Node, isTrue bool) []Claim {
	pipe, isPipe := node.(*parse.PipeNode)
	if !isPipe || len(pipe.Cmds) != 1 {
		return []Claim{truthClaim(node, isTrue)}
	}
	words := pipe.Cmds[0].Args
	name := words[0].String()
	arguments := words[1:]

	switch {
	case len(arguments) == 0:
		return claimsOf(words[0], isTrue)
	case name == "not" && len(arguments) == 1:
		return claimsOf(arguments[0], !isTrue)
	case name == "and" && isTrue, name == "or" && !isTrue:
		var claims []Claim
		for _, argument := range arguments {
			claims = append(claims, claimsOf(argument, isTrue)...)
		}
		return claims
	case ordersOfComparison[name] != 0 && len(arguments) == 2:
		wanted := ordersOfComparison[name]
		if !isTrue {
			wanted = anyOrder &^ wanted
		}
		return []Claim{comparisonClaim(arguments[0], wanted, arguments[1])}
	}
	return []Claim{truthClaim(node, isTrue)}
}

func truthClaim(node parse.Node, isTrue bool) Claim {
	if isTrue {
		return Claim{Subject: node.String(), orders: below | above}
	}
	return Claim{Subject: node.String(), orders: equal}
}

// comparisonClaim gives the same claim whichever way round the two sides are written.
func comparisonClaim(left parse.Node, wanted orders, right parse.Node) Claim {
	if value, isConstant := constantText(right); isConstant {
		return Claim{Subject: left.String(), other: value, isConstant: true, orders: wanted}
	}
	if _, isConstant := constantText(left); isConstant || left.String() > right.String() {
		return comparisonClaim(right, wanted.mirrored(), left)
	}
	return Claim{Subject: left.String(), other: right.String(), orders: wanted}
}

func (o orders) mirrored() orders {
	mirror := o & equal
	if o&below != 0 {
		mirror |= above
	}
	if o&above != 0 {
		mirror |= below
	}
	return mirror
}

func constantText(node parse.Node) (string, bool) {
	switch n := node.(type) {
	case *parse.StringNode:
		return n.Text, true
	case *parse.NumberNode:
		return n.Text, true
	case *parse.BoolNode:
		return strconv.FormatBool(n.True), true
	}
	return "", false
}
