package text

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/packages"
)

// source is an expression that gives a value to a variable, a field or a function's result.
type source struct {
	ast.Expr
	*packages.Package
}

// flow knows where the program's strings come from. It takes a slice or a map for its elements.
type flow struct {
	sources map[types.Object][]source
	// methods holds the methods of the program's interfaces, by name.
	methods map[string][]*types.Func
	// constants holds the constants of each named type.
	constants map[types.Type][]*types.Const
	sinks     []sink
}

// sink is a key that is handed to this package. One that is strict is used as a format.
type sink struct {
	source
	strict bool
}

// keyArgument tells which argument of each function is a key.
var keyArgument = map[string]int{"Sprintf": 0, "Fprintf": 1, "Errorf": 0, "Key": 0, "Time": 1, "Label": 1}

const thisPackage = "bridge/internal/text"

func newFlow(program []*packages.Package) *flow {
	f := &flow{sources: map[types.Object][]source{}, methods: map[string][]*types.Func{}, constants: map[types.Type][]*types.Const{}}
	for _, p := range program {
		for _, defined := range p.TypesInfo.Defs {
			switch o := defined.(type) {
			case *types.Const:
				if _, named := o.Type().(*types.Named); named {
					f.constants[o.Type()] = append(f.constants[o.Type()], o)
				}
			case *types.Func:
				if r := o.Signature().Recv(); r != nil && types.IsInterface(r.Type()) {
					f.methods[o.Name()] = append(f.methods[o.Name()], o)
				}
			}
		}
		for _, file := range p.Syntax {
			ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool { f.read(p, n, stack); return true })
		}
	}
	return f
}

// object returns what an expression names or indexes.
func object(p *packages.Package, e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return origin(p.TypesInfo.ObjectOf(e))
	case *ast.SelectorExpr:
		return object(p, e.Sel)
	case *ast.IndexExpr:
		return object(p, e.X)
	case *ast.IndexListExpr:
		return object(p, e.X)
	}
	return nil
}

func origin(o types.Object) types.Object {
	switch o := o.(type) {
	case *types.Var:
		return o.Origin()
	case *types.Func:
		return o.Origin()
	}
	return o
}

func (f *flow) give(p *packages.Package, to types.Object, e ast.Expr) {
	f.sources[origin(to)] = append(f.sources[origin(to)], source{e, p})
}

func (f *flow) read(p *packages.Package, n ast.Node, stack []ast.Node) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		f.readAssignment(p, n)
	case *ast.ValueSpec:
		for i, value := range n.Values {
			f.give(p, object(p, n.Names[i]), value)
		}
	case *ast.RangeStmt:
		if n.Value != nil {
			f.give(p, object(p, n.Value), n.X)
		}
	case *ast.CompositeLit:
		f.readLiteral(p, n)
	case *ast.ReturnStmt:
		var results *types.Tuple
		for _, outer := range stack {
			switch outer := outer.(type) {
			case *ast.FuncDecl:
				results = p.TypesInfo.Defs[outer.Name].Type().(*types.Signature).Results()
			case *ast.FuncLit:
				results = p.TypesInfo.TypeOf(outer).(*types.Signature).Results()
			}
		}
		for i, result := range n.Results {
			f.give(p, results.At(i), result)
		}
	case *ast.CallExpr:
		f.readCall(p, n)
	}
}

func (f *flow) readAssignment(p *packages.Package, n *ast.AssignStmt) {
	for i, to := range n.Lhs {
		if len(n.Lhs) == len(n.Rhs) {
			f.give(p, object(p, to), n.Rhs[i])
		} else if results := signature(p, n.Rhs[0]).Results(); i < results.Len() {
			f.give(p, object(p, to), alias(p, results.At(i), to))
		} else if i == 0 {
			f.give(p, object(p, to), n.Rhs[0])
		}
		if n.Tok == token.ADD_ASSIGN {
			f.give(p, object(p, to), &ast.BadExpr{From: n.Pos()})
		}
	}
}

func (f *flow) readLiteral(p *packages.Package, n *ast.CompositeLit) {
	t := p.TypesInfo.TypeOf(n).Underlying()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem().Underlying()
	}
	if fields, ok := t.(*types.Struct); ok {
		for i, element := range n.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				f.give(p, object(p, pair.Key), pair.Value)
			} else {
				f.give(p, fields.Field(i), element)
			}
		}
	}
}

func (f *flow) readCall(p *packages.Package, n *ast.CallExpr) {
	if callee, ok := object(p, n.Fun).(*types.Func); ok && callee.Pkg() != nil && callee.Pkg().Path() == thisPackage {
		if i, ok := keyArgument[callee.Name()]; ok {
			f.sinks = append(f.sinks, sink{source{n.Args[i], p}, callee.Name() != "Label"})
			return
		}
	}
	if params := signature(p, n).Params(); params.Len() > 0 {
		for i, arg := range n.Args {
			f.give(p, params.At(min(i, params.Len()-1)), arg)
		}
	}
}

// alias makes an expression that stands for a variable.
func alias(p *packages.Package, v *types.Var, at ast.Node) ast.Expr {
	name := &ast.Ident{NamePos: at.Pos()}
	p.TypesInfo.Uses[name] = v
	return name
}

// signature returns that of the function which e calls, or an empty one.
func signature(p *packages.Package, e ast.Expr) *types.Signature {
	if call, ok := e.(*ast.CallExpr); ok {
		if callee := object(p, call.Fun); callee != nil {
			if s, ok := callee.Type().Underlying().(*types.Signature); ok {
				return s
			}
		}
	}
	return new(types.Signature)
}

// joinInterfaces lets what is passed to an interface's method reach the methods that implement it.
func (f *flow) joinInterfaces(program []*packages.Package) {
	for _, p := range program {
		for _, defined := range p.TypesInfo.Defs {
			method, ok := defined.(*types.Func)
			if !ok || method.Signature().Recv() == nil {
				continue
			}
			for _, abstract := range f.methods[method.Name()] {
				if abstract != method && types.Identical(abstract.Type(), method.Type()) {
					for i := range method.Signature().Params().Len() {
						param := method.Signature().Params().At(i)
						f.sources[param] = append(f.sources[param], f.sources[abstract.Signature().Params().At(i)]...)
					}
				}
			}
		}
	}
}
