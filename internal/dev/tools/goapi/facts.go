package main

import (
	"fmt"
	"go/types"
	"regexp"
	"strings"
)

// describe returns what a program can rely on in a package. A compatible change only adds facts.
func describe(p *types.Package) []string {
	var facts []string
	for _, name := range p.Scope().Names() {
		object := p.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		switch object.(type) {
		case *types.Const:
			// Without its value, since a version is meant to rise. buf holds the numbers of the enums.
			facts = append(facts, "const "+name+" "+spell(object.Type()))
		case *types.Var:
			facts = append(facts, "var "+name+" "+spell(object.Type()))
		case *types.Func:
			facts = append(facts, "func "+name+strings.TrimPrefix(spell(object.Type()), "func"))
		case *types.TypeName:
			facts = append(facts, describeType(name, types.Unalias(object.Type()))...)
		}
	}
	return facts
}

func describeType(name string, t types.Type) []string {
	var facts []string
	declaration := "type " + name
	if named, ok := t.(*types.Named); ok && named.TypeArgs().Len() == 0 {
		declaration += spellTypeParams(named.TypeParams())
	}
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		facts = append(facts, declaration+" struct")
		if types.Comparable(t) {
			facts = append(facts, declaration+" is comparable")
		}
		for field := range underlying.Fields() {
			if field.Exported() {
				facts = append(facts, fmt.Sprintf("field %s.%s %s", name, field.Name(), spell(field.Type())))
			}
		}
	case *types.Interface:
		facts = append(facts, describeInterface(declaration, underlying)...)
	default:
		facts = append(facts, declaration+" "+spell(underlying))
	}
	for receiver, t := range map[string]types.Type{name: t, "*" + name: types.NewPointer(t)} {
		for selection := range types.NewMethodSet(t).Methods() {
			if method := selection.Obj(); method.Exported() {
				signature := strings.TrimPrefix(spell(selection.Type()), "func")
				facts = append(facts, fmt.Sprintf("method (%s) %s%s", receiver, method.Name(), signature))
			}
		}
	}
	return facts
}

// describeInterface names all the methods in one fact, since a new one breaks the programs that implement the
// interface. It need not if an unexported method keeps them from that, or if the interface is a generated gRPC
// client, which gains a method with each RPC.
func describeInterface(declaration string, t *types.Interface) []string {
	facts := []string{declaration + " interface"}
	if !t.IsMethodSet() {
		for embedded := range t.EmbeddedTypes() {
			for term := range strings.SplitSeq(spell(embedded), " | ") {
				facts = append(facts, declaration+" admits "+term)
			}
		}
	}
	var methods []string
	for method := range t.Methods() {
		if !method.Exported() {
			return facts
		}
		methods = append(methods, method.Name())
	}
	if strings.HasSuffix(declaration, "ServiceClient") {
		return facts
	}
	return append(facts, fmt.Sprintf("%s asks only for {%s}", declaration, strings.Join(methods, ", ")))
}

var (
	unexportedType = regexp.MustCompile(`\b\w+\.[a-z_]\w*`)
	emptyInterface = regexp.MustCompile(`\binterface\{\}`)
)

// spell writes a type without the names that are free to change: those of parameters and of unexported types.
func spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Signature:
		params := spellTuple(t.Params())
		if t.Variadic() {
			last := len(params) - 1
			params[last] = "..." + strings.TrimPrefix(params[last], "[]")
		}
		text := "func" + spellTypeParams(t.TypeParams()) + "(" + strings.Join(params, ", ") + ")"
		if t.Results().Len() > 0 {
			text += " (" + strings.Join(spellTuple(t.Results()), ", ") + ")"
		}
		return text
	case *types.Pointer:
		return "*" + spell(t.Elem())
	case *types.Slice:
		return "[]" + spell(t.Elem())
	default:
		text := types.TypeString(t, (*types.Package).Name)
		return emptyInterface.ReplaceAllString(unexportedType.ReplaceAllString(text, "unexported"), "any")
	}
}

func spellTuple(tuple *types.Tuple) []string {
	var texts []string
	for v := range tuple.Variables() {
		texts = append(texts, spell(v.Type()))
	}
	return texts
}

func spellTypeParams(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var texts []string
	for param := range list.TypeParams() {
		texts = append(texts, param.Obj().Name()+" "+spell(param.Constraint()))
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
