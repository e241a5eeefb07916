//go:build linux

package released

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/bamboo/bamboo"

// probeAPI states what a program that imports the root package can use.
//
// No fact names an internal type, so moving or renaming one is no break. Such a type goes by the name that the root
// package gives it. If it has none, it is described by its structure wherever it occurs.
func probeAPI(t *testing.T, f *facts) {
	scope := importRoot(t).Scope()
	api := &apiWalker{publicNames: map[*types.TypeName]string{}}
	var exported []types.Object
	for _, name := range scope.Names() {
		object := scope.Lookup(name)
		if !object.Exported() {
			continue
		}
		exported = append(exported, object)

		_, isType := object.(*types.TypeName)
		if named, ok := types.Unalias(object.Type()).(*types.Named); ok && isType {
			api.publicNames[named.Obj()] = name
		}
	}

	for _, object := range exported {
		switch object := object.(type) {
		case *types.TypeName:
			api.describeStructure(f, object.Name(), "", types.Unalias(object.Type()))
		case *types.Const:
			f.state("%s: has the value %s", object.Name(), object.Val())
			api.describe(f, object.Name(), "", object.Type())
		default:
			api.describe(f, object.Name(), "", object.Type())
		}
	}
}

// importRoot reads the root package's types from what the compiler has made of it.
func importRoot(t *testing.T) *types.Package {
	args := []string{"list", "-deps", "-export", "-f", "{{.ImportPath}}\t{{.Export}}\t{{.Dir}}"}
	race := debug.BuildSetting{Key: "-race", Value: "true"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, race) {
		args = append(args, "-race") // Then the packages have been compiled already.
	}
	list := exec.CommandContext(t.Context(), "go", append(args, module)...)
	list.Stderr = t.Output()
	out, err := list.Output()
	must(t, err)

	exportFiles := map[string]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		path, exportFile, dir := fields[0], fields[1], fields[2]
		exportFiles[path] = exportFile

		// go test reuses a pass until something that the test itself has read changes.
		if strings.HasPrefix(path, module) {
			_, err := os.ReadDir(dir)
			must(t, err)
		}
	}

	open := func(path string) (io.ReadCloser, error) { return os.Open(exportFiles[path]) }
	root, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(module)
	must(t, err)
	return root
}

type apiWalker struct {
	publicNames map[*types.TypeName]string
	// enclosing holds the types that are being described, so that one which contains itself comes to an end.
	enclosing []*types.TypeName
}

// describe states the type of what is at path. Prefix spells the pointers, slices and so on that lead to t.
func (a *apiWalker) describe(f *facts, path, prefix string, t types.Type) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		a.describeStructure(f, path, prefix, types.Unalias(t))
		return
	}

	name := named.Obj()
	switch {
	case name.Pkg() == nil || !strings.HasPrefix(name.Pkg().Path(), module):
		f.state("%s: %s%s", path, prefix, named)
	case a.publicNames[name] != "":
		f.state("%s: %s%s", path, prefix, a.publicNames[name])
		// An earlier release may have had no name for the type, and listed its structure here.
		a.describeStructure(f.onlyImplied(), path, prefix, named)
	default:
		a.describeStructure(f, path, prefix, named)
	}
}

func (a *apiWalker) describeStructure(f *facts, path, prefix string, t types.Type) {
	switch t := t.(type) {
	case *types.Named:
		a.describeNamed(f, path, prefix, t)
	case *types.Pointer:
		a.describe(f, path, prefix+"*", t.Elem())
	case *types.Slice:
		a.describe(f, path, prefix+"[]", t.Elem())
	case *types.Array:
		a.describe(f, path, fmt.Sprintf("%s[%d]", prefix, t.Len()), t.Elem())
	case *types.Map:
		a.describe(f, path+"(key)", "", t.Key())
		a.describe(f, path, prefix+"map of ", t.Elem())
	case *types.Chan:
		a.describe(f, path, prefix+spellChannel(t.Dir()), t.Elem())
	case *types.Signature:
		a.describeFunc(f, path, prefix, t)
	case *types.Struct:
		f.state("%s: %sstruct", path, prefix)
		a.describeFields(f, path, t)
	case *types.Interface:
		// The count is part of the fact, because one more method would break every implementation.
		f.state("%s: %sinterface, methods: %d", path, prefix, t.NumMethods())
		a.describeMethods(f, path, t)
	case *types.TypeParam:
		f.state("%s: %stype parameter %d, %s", path, prefix, t.Index()+1, t.Constraint())
	default:
		f.state("%s: %s%s", path, prefix, t)
	}
}

func spellChannel(direction types.ChanDir) string {
	switch direction {
	case types.SendOnly:
		return "chan<- "
	case types.RecvOnly:
		return "<-chan "
	}
	return "chan "
}

func (a *apiWalker) describeNamed(f *facts, path, prefix string, t *types.Named) {
	if slices.Contains(a.enclosing, t.Obj()) {
		f.state("%s: %sa type that encloses it", path, prefix)
		return
	}
	outer := a.enclosing
	a.enclosing = append(a.enclosing, t.Obj())
	defer func() { a.enclosing = outer }()

	a.describeStructure(f, path, prefix+"named ", t.Underlying())
	if !types.IsInterface(t) {
		a.describeMethods(f, path, t)
	}
}

func (a *apiWalker) describeFunc(f *facts, path, prefix string, t *types.Signature) {
	kind := "func"
	if t.Variadic() {
		kind = "variadic func"
	}
	f.state("%s: %s%s, %d in, %d out", path, prefix, kind, t.Params().Len(), t.Results().Len())

	for i := range t.Params().Len() {
		a.describeParameter(f, fmt.Sprintf("%s(in %d)", path, i+1), t.Params().At(i))
	}
	for i := range t.Results().Len() {
		a.describeParameter(f, fmt.Sprintf("%s(out %d)", path, i+1), t.Results().At(i))
	}
}

// describeParameter leaves out the type if it is private to the root package, as the parameter of an Option is.
func (a *apiWalker) describeParameter(f *facts, path string, parameter *types.Var) {
	if pointer, ok := parameter.Type().(*types.Pointer); ok {
		named, ok := pointer.Elem().(*types.Named)
		if ok && !named.Obj().Exported() {
			return
		}
	}
	a.describe(f, path, "", parameter.Type())
}

// describeFields describes the exported fields. Those of an embedded struct count as the outer one's own.
func (a *apiWalker) describeFields(f *facts, path string, t *types.Struct) {
	for i := range t.NumFields() {
		field := t.Field(i)
		fieldPath := path + "." + field.Name()
		if embedded, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			a.describeFields(f, path, embedded)
			// An embedded type's name is also the name of a field, and programs can select that.
			if field.Exported() {
				f.state("%s: an embedded struct", fieldPath)
			}
			continue
		}
		if !field.Exported() {
			continue
		}

		a.describe(f, fieldPath, "", field.Type())
		if tag := reflect.StructTag(t.Tag(i)).Get("json"); tag != "" && tag != "-" {
			f.state("%s: in JSON %s", fieldPath, tag)
		}
	}
}

func (a *apiWalker) describeMethods(f *facts, path string, t types.Type) {
	ofValue := types.NewMethodSet(t)
	all := ofValue
	if !types.IsInterface(t) {
		all = types.NewMethodSet(types.NewPointer(t))
	}

	for method := range all.Methods() {
		if !method.Obj().Exported() {
			continue
		}
		name := method.Obj().Name()
		a.describe(f, path+"."+name, "", method.Type())
		if !types.IsInterface(t) && ofValue.Lookup(nil, name) != nil {
			f.state("%s.%s: needs no pointer", path, name)
		}
	}
}
