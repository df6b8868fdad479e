package e2e

import (
	"bytes"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/checks"
	kindconfig "github.com/driftgate/driftgate/kind-config"
)

func TestContractExportedNames(t *testing.T) {
	t.Parallel()
	now := exports{}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", exportData)
	for _, folder := range []string{"checks", "fixtures", "kind-config"} {
		pkg, err := compiled.Import("github.com/driftgate/driftgate/" + folder)
		must(t, err)
		now.add(pkg)
	}
	for line := range strings.Lines(readFile(t, released+"/exports.txt")) {
		name, want, _ := strings.Cut(strings.TrimSpace(line), " ")
		got, found := now[name]
		if !found {
			t.Errorf("%s is gone", name)
		} else if want != "" && got != want {
			t.Errorf("%s is %s, and was released as %s", name, got, want)
		}
	}
}

func TestContractExportedValues(t *testing.T) {
	t.Parallel()
	for rule, want := range readYAML[map[string]string](t, released+"/rules.yaml") {
		_, check, _ := checks.Lookup(rule)
		wantEqual(t, "the check of "+rule, check.Name, want)
	}
	for _, name := range []string{"default.yaml", "multi-node.yaml"} {
		_, err := fs.Stat(kindconfig.FS, name)
		must(t, err)
	}
}

// exportData opens what the compiler wrote of a package. Type-checking the source would take in all of Helm.
func exportData(path string) (io.ReadCloser, error) {
	var stderr bytes.Buffer
	list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path)
	list.Stderr = &stderr
	file, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w: %s", err, &stderr)
	}
	return os.Open(strings.TrimSpace(string(file)))
}

// exports has the type of each exported name, field and method, by its dotted name.
type exports map[string]string

func (e exports) add(pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		dotted := pkg.Name() + "." + name
		if _, isType := object.(*types.TypeName); isType {
			e.addType(dotted, object.Type())
		} else {
			e[dotted] = spellType(object.Type())
		}
	}
}

func (e exports) addType(name string, t types.Type) {
	e[name] = "type"
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			e[name+"."+field.Name()] = spellType(field.Type())
		}
	}
	for method := range types.NewMethodSet(t).Methods() {
		e[name+"."+method.Obj().Name()] = spellType(method.Type())
	}
}

// spellType leaves out the names of parameters, which callers do not depend on.
func spellType(t types.Type) string {
	if f, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for variable := range tuple.Variables() {
		variables = append(variables, types.NewParam(token.NoPos, nil, "", variable.Type()))
	}
	return types.NewTuple(variables...)
}
