package crd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// newRules names the CEL rules that may refuse an object of the old schema. A rule cannot if
// it only restates or widens an old one, or if it holds whenever the fields that are new are absent.
func newRules(old, current *schema.Structural) []string {
	var messages []string
	for _, rule := range current.XValidations {
		if slices.ContainsFunc(old.XValidations, func(r apiextensionsv1.ValidationRule) bool { return r.Rule == rule.Rule }) {
			continue
		}
		var known []clause
		for _, r := range old.XValidations {
			known = append(known, clausesOf(r.Rule)...)
		}
		clauses := clausesOf(rule.Rule)
		mayRefuse := func(c clause) bool {
			return !slices.ContainsFunc(known, c.widens) && (addedFields{old, current}).truth(c.expr) != alwaysTrue
		}
		if len(clauses) == 0 || slices.ContainsFunc(clauses, mayRefuse) {
			messages = append(messages, fmt.Sprintf("A validation rule is new or changed: %.100q.", strings.Join(strings.Fields(cmp.Or(rule.Message, rule.Rule)), " ")))
		}
	}
	return messages
}

// clause is one of the conditions that a rule joins with &&.
type clause struct {
	expr ast.Expr
	// choices are the conditions that it joins with ||, each in a standard spelling.
	choices []string
}

func (c clause) widens(other clause) bool { return len(missing(other.choices, c.choices)) == 0 }

// clausesOf returns none for a rule that it cannot read.
func clausesOf(rule string) []clause {
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return nil
	}
	parsed, problems := p.Parse(common.NewTextSource(rule))
	if len(problems.GetErrors()) > 0 {
		return nil
	}
	var clauses []clause
	for _, expr := range operands(parsed.Expr(), operators.LogicalAnd) {
		c := clause{expr: expr}
		for _, choice := range operands(expr, operators.LogicalOr) {
			text, err := parser.Unparse(choice, parsed.SourceInfo())
			if err != nil {
				return nil
			}
			c.choices = append(c.choices, text)
		}
		clauses = append(clauses, c)
	}
	return clauses
}

func operands(expr ast.Expr, operator string) []ast.Expr {
	if expr.Kind() != ast.CallKind || expr.AsCall().FunctionName() != operator {
		return []ast.Expr{expr}
	}
	var all []ast.Expr
	for _, arg := range expr.AsCall().Args() {
		all = append(all, operands(arg, operator)...)
	}
	return all
}

// truth is ordered, so that && is the least of its operands and || the greatest.
type truth int

const (
	alwaysFalse truth = iota - 1
	depends
	alwaysTrue
)

// addedFields evaluates a rule for objects that have none of the fields that the current schema adds.
type addedFields struct{ old, current *schema.Structural }

func (a addedFields) truth(expr ast.Expr) truth {
	if expr.Kind() == ast.LiteralKind && expr.AsLiteral() == types.True {
		return alwaysTrue
	}
	if expr.Kind() != ast.CallKind {
		return depends
	}
	switch args := expr.AsCall().Args(); expr.AsCall().FunctionName() {
	case operators.LogicalNot:
		return -a.truth(args[0])
	case operators.LogicalAnd:
		return min(a.truth(args[0]), a.truth(args[1]))
	case operators.LogicalOr:
		return max(a.truth(args[0]), a.truth(args[1]))
	case operators.Conditional:
		if a.truth(args[0]) == alwaysFalse {
			return a.truth(args[2])
		}
	case operators.Has:
		if len(args) == 1 && a.absent(args[0]) {
			return alwaysFalse
		}
	}
	return depends
}

// absent reports whether a path such as self.a.b leads to a field that the old schema pruned, and that gets no default.
func (a addedFields) absent(path ast.Expr) bool {
	var names []string
	for ; path.Kind() == ast.SelectKind; path = path.AsSelect().Operand() {
		names = append(names, path.AsSelect().FieldName())
	}
	if path.Kind() != ast.IdentKind || path.AsIdent() != "self" && path.AsIdent() != "oldSelf" {
		return false
	}
	old, current := a.old, a.current
	for _, name := range slices.Backward(names) {
		old, current = property(old, name), property(current, name)
		if current == nil {
			return false // The name is escaped, or implicit.
		}
		if old == nil {
			return current.Default.Object == nil
		}
	}
	return false
}
