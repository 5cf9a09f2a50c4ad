package text

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"
)

// trace follows an expression back, and reports each constant and each value that is not one.
type trace struct {
	*flow
	seen    map[types.Object]bool
	found   func(key string, at token.Pos)
	unknown func(at token.Pos)
}

func (t trace) expr(s source) {
	follow := func(es ...ast.Expr) {
		for _, e := range es {
			t.expr(source{e, s.Package})
		}
	}
	typed := s.TypesInfo.Types[s.Expr]
	if typed.Value != nil && typed.Value.Kind() == constant.String {
		t.found(constant.StringVal(typed.Value), s.Pos())
		return
	}
	if typed.IsNil() || t.enumeration(typed.Type) {
		return
	}
	switch e := ast.Unparen(s.Expr).(type) {
	case *ast.CompositeLit:
		follow(e.Elts...)
	case *ast.KeyValueExpr:
		follow(e.Value)
	case *ast.IndexExpr:
		follow(e.X)
	case *ast.SliceExpr:
		follow(e.X)
	case *ast.CallExpr:
		callee := object(s.Package, e.Fun)
		switch {
		case callee == nil:
			t.unknown(e.Pos())
		case s.TypesInfo.Types[e.Fun].IsType(), callee.Name() == "append", callee.Name() == "Or", callee.Name() == "Key":
			follow(e.Args...)
		case callee.Pkg() == nil || callee.Pkg().Path() == thisPackage || signature(s.Package, e).Results().Len() == 0:
			t.unknown(e.Pos())
		default:
			t.variable(signature(s.Package, e).Results().At(0), e.Pos())
		}
	default:
		t.variable(object(s.Package, e), e.Pos())
	}
}

// enumeration reports all the constants of a named string type, if it has any.
func (t trace) enumeration(of types.Type) (is bool) {
	for _, c := range t.constants[of] {
		if is = c.Val().Kind() == constant.String; is {
			t.found(constant.StringVal(c.Val()), c.Pos())
		}
	}
	return is
}

func (t trace) variable(v types.Object, at token.Pos) {
	if v = origin(v); v == nil || len(t.sources[v]) == 0 || !strings.HasPrefix(v.Pkg().Path(), "bridge/") {
		t.unknown(at)
	} else if !t.seen[v] {
		t.seen[v] = true
		for _, s := range t.sources[v] {
			t.expr(s)
		}
	}
}
