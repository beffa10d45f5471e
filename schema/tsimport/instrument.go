package tsimport

import (
	"reflect"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// A reference to the environment is an object that fails when it is looked into. JavaScript
// tests, compares and joins values without looking into them, so the instrumenter sends those
// operations through the hooks of reference.go. It also has each literal record its lines.
type instrumenter struct {
	seen     map[ast.Node]bool // declarations are reachable twice
	declared map[unistring.String]file.Idx
	literals []literalSite
}

func instrument(program *ast.Program) *instrumenter {
	in := &instrumenter{seen: map[ast.Node]bool{}, declared: map[unistring.String]file.Idx{}}
	in.walk(reflect.ValueOf(program.Body))
	return in
}

var expressionType = reflect.TypeFor[ast.Expression]()

// walk rewrites the tree from the leaves up. goja has no walker, hence the reflection.
func (in *instrumenter) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface:
		in.walk(v.Elem())
		if v.Type() == expressionType && !v.IsNil() {
			v.Set(reflect.ValueOf(in.expression(v.Interface().(ast.Expression))))
		}
	case reflect.Pointer:
		node, ok := v.Interface().(ast.Node)
		if v.IsNil() || ok && in.seen[node] {
			return
		}
		if ok {
			in.seen[node] = true
		}
		in.walk(v.Elem())
		in.statement(node)
	case reflect.Slice:
		for i := range v.Len() {
			in.walk(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() {
				in.walk(v.Field(i))
			}
		}
	}
}

func (in *instrumenter) statement(node ast.Node) {
	switch n := node.(type) {
	case *ast.IfStatement:
		if n.Alternate == nil && aborts(n.Consequent) {
			n.Test = requirement(n.Test)
		}
		n.Test = known(n.Test)
	case *ast.WhileStatement:
		n.Test = known(n.Test)
	case *ast.DoWhileStatement:
		n.Test = known(n.Test)
	case *ast.ForStatement:
		n.Test = known(n.Test)
	case *ast.SwitchStatement:
		n.Discriminant = known(n.Discriminant)
	case *ast.CaseStatement:
		n.Test = known(n.Test)
	case *ast.ExpressionStatement:
		// `process.env.X || change()` is an if.
		if hookName(n.Expression) == "or" {
			n.Expression = known(n.Expression)
		}
	case *ast.Binding:
		switch target := n.Target.(type) {
		case *ast.Identifier:
			in.declared[target.Name] = target.Idx
		case *ast.ObjectPattern:
			n.Initializer = withDefaults(n.Initializer, target)
		}
	}
}

func (in *instrumenter) expression(e ast.Expression) ast.Expression {
	switch e := e.(type) {
	case *ast.ObjectLiteral:
		return in.literal(e, properties(e))
	case *ast.ArrayLiteral:
		return in.literal(e, elements(e))
	case *ast.ConditionalExpression:
		return conditional(e)
	case *ast.UnaryExpression:
		switch e.Operator {
		case token.NOT:
			e.Operand = known(e.Operand)
		case token.PLUS:
			return hook("number", e.Idx, e.Operand)
		case token.TYPEOF:
			// A name may be undeclared, so it is read only once it proves to be an object.
			if _, ok := e.Operand.(*ast.Identifier); ok {
				return hook("typeOfName", e.Idx, e, thunk(e.Operand))
			}
			e.Operand = known(e.Operand)
		}
	case *ast.BinaryExpression:
		return binary(e)
	case *ast.AssignExpression:
		if name, ok := e.Left.(*ast.Identifier); ok && e.Operator == token.PLUS {
			e.Operator, e.Right = token.ASSIGN, hook("add", name.Idx, name, e.Right)
		}
	case *ast.TemplateLiteral:
		if e.Tag == nil && len(e.Expressions) > 0 {
			var parts []ast.Expression
			for i, text := range e.Elements {
				parts = append(parts, &ast.StringLiteral{Idx: text.Idx, Value: text.Parsed})
				if i < len(e.Expressions) {
					parts = append(parts, e.Expressions[i])
				}
			}
			return hook("concat", e.OpenQuote, parts...)
		}
	}
	return e
}

// conditional lets `x ? x : fallback` and `x !== undefined ? x : fallback` through, as the fallbacks that they are.
func conditional(e *ast.ConditionalExpression) ast.Expression {
	if suspends(reflect.ValueOf(e)) {
		e.Test = known(e.Test)
		return e
	}
	test, at := e.Test, e.Idx0()
	if b, ok := test.(*ast.BinaryExpression); ok && (b.Operator == token.NOT_EQUAL || b.Operator == token.STRICT_NOT_EQUAL) && isBlank(unwrapKnown(b.Right)) {
		switch subject := unwrapKnown(b.Left); subject.(type) {
		case *ast.Identifier, *ast.DotExpression: // safe to read twice
			test = hook("referenceElse", at, subject, thunk(test))
		}
	}
	return hook("choose", at, test, thunk(e.Consequent), thunk(e.Alternate))
}

func binary(e *ast.BinaryExpression) ast.Expression {
	switch e.Operator {
	case token.PLUS:
		return hook("add", e.Idx0(), e.Left, e.Right)
	case token.COALESCE, token.LOGICAL_OR:
		// esbuild spells `a ??= b` as `a ?? (a = b)`.
		assign, assigns := e.Right.(*ast.AssignExpression)
		if assigns && sameName(e.Left, assign.Left) {
			assign.Right = binary(&ast.BinaryExpression{Operator: e.Operator, Left: e.Left, Right: assign.Right})
			return assign
		}
		if !assigns && !suspends(reflect.ValueOf(e.Right)) {
			onlyNullish := &ast.BooleanLiteral{Idx: e.Idx0(), Value: e.Operator == token.COALESCE}
			return hook("or", e.Idx0(), e.Left, thunk(e.Right), onlyNullish)
		}
		e.Left = known(e.Left)
	case token.LOGICAL_AND:
		e.Left = known(e.Left)
	case token.EQUAL, token.NOT_EQUAL, token.STRICT_EQUAL, token.STRICT_NOT_EQUAL:
		e.Left, e.Right = known(e.Left), known(e.Right)
	}
	return e
}

func sameName(a, b ast.Expression) bool {
	x, isName := a.(*ast.Identifier)
	y, alsoName := b.(*ast.Identifier)
	return isName && alsoName && x.Name == y.Name
}

// suspends reports whether an expression awaits or yields, and so cannot move into a function.
func suspends(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		switch v.Interface().(type) {
		case *ast.AwaitExpression, *ast.YieldExpression:
			return true
		case *ast.ArrowFunctionLiteral, *ast.FunctionLiteral:
			return false
		}
		return suspends(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			if suspends(v.Index(i)) {
				return true
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() && suspends(v.Field(i)) {
				return true
			}
		}
	}
	return false
}

// aborts reports whether a statement always ends in a throw or in process.exit.
func aborts(s ast.Statement) bool {
	switch s := s.(type) {
	case *ast.ThrowStatement:
		return true
	case *ast.BlockStatement:
		return len(s.List) > 0 && aborts(s.List[len(s.List)-1])
	case *ast.ExpressionStatement:
		if call, ok := s.Expression.(*ast.CallExpression); ok {
			method, ok := call.Callee.(*ast.DotExpression)
			return ok && method.Identifier.Name == "exit"
		}
	}
	return false
}

// requirement lets references through a test for being unset, as in `if (!url) throw ...`.
// That is no branch: an unset reference stops the gateway too.
func requirement(test ast.Expression) ast.Expression {
	switch e := test.(type) {
	case *ast.UnaryExpression:
		if e.Operator == token.NOT {
			e.Operand = unwrapKnown(e.Operand)
		}
	case *ast.BinaryExpression:
		if (e.Operator == token.EQUAL || e.Operator == token.STRICT_EQUAL) && isBlank(unwrapKnown(e.Right)) {
			e.Left = hook("present", e.Idx0(), unwrapKnown(e.Left))
		}
	case *ast.CallExpression:
		if hookName(e) == "or" {
			requirement(e.ArgumentList[0])
			requirement(e.ArgumentList[1].(*ast.ArrowFunctionLiteral).Body.(*ast.ExpressionBody).Expression)
		}
	}
	return test
}

func isBlank(e ast.Expression) bool {
	switch e := e.(type) {
	case *ast.NullLiteral:
		return true
	case *ast.StringLiteral:
		return e.Value == ""
	case *ast.UnaryExpression:
		return e.Operator == token.VOID // esbuild's spelling of undefined
	}
	return false
}

// withDefaults keeps the fallback of `const { PORT = '7337' } = process.env`.
func withDefaults(from ast.Expression, pattern *ast.ObjectPattern) ast.Expression {
	for _, property := range pattern.Properties {
		var key, fallback ast.Expression
		switch p := property.(type) {
		case *ast.PropertyShort:
			key, fallback = &ast.StringLiteral{Idx: p.Name.Idx, Value: p.Name.Name}, p.Initializer
		case *ast.PropertyKeyed:
			if assign, ok := p.Value.(*ast.AssignExpression); ok && !p.Computed {
				key, fallback = p.Key, assign.Right
			}
		}
		if from != nil && fallback != nil && !suspends(reflect.ValueOf(fallback)) {
			from = hook("withDefault", key.Idx0(), from, key, thunk(fallback))
		}
	}
	return from
}

const hookPrefix = "$hook$"

func hook(name string, at file.Idx, args ...ast.Expression) ast.Expression {
	callee := &ast.Identifier{Name: unistring.String(hookPrefix + name), Idx: at}
	return &ast.CallExpression{Callee: callee, LeftParenthesis: at, ArgumentList: args, RightParenthesis: at}
}

func hookName(e ast.Expression) string {
	if call, ok := e.(*ast.CallExpression); ok {
		if callee, ok := call.Callee.(*ast.Identifier); ok {
			if name, ok := strings.CutPrefix(callee.Name.String(), hookPrefix); ok {
				return name
			}
		}
	}
	return ""
}

// known wraps a value that decides something, and so must not be a reference.
func known(e ast.Expression) ast.Expression {
	if e == nil {
		return nil
	}
	return hook("known", e.Idx0(), e)
}

func unwrapKnown(e ast.Expression) ast.Expression {
	if hookName(e) == "known" {
		return e.(*ast.CallExpression).ArgumentList[0]
	}
	return e
}

func thunk(e ast.Expression) ast.Expression {
	at := e.Idx0()
	return &ast.ArrowFunctionLiteral{Start: at, End: at, ParameterList: &ast.ParameterList{Opening: at, Closing: at}, Body: &ast.ExpressionBody{Expression: e}}
}
