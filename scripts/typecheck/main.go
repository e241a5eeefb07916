// Command typecheck type-checks this module and its tests for other platforms.
//
//	typecheck OS/ARCH...
//
// `go build` and `go vet` compile every dependency for each platform, which takes minutes. This compiles nothing: it
// reads the dependencies from source, and checks only their declarations.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("typecheck: ")
	if len(os.Args) < 2 {
		log.Fatal("name a platform, such as windows/amd64")
	}

	exitCode := 0
	for _, platform := range os.Args[1:] {
		problems, err := checkPlatform(".", platform)
		if err != nil {
			log.Fatal(err)
		}
		for _, problem := range problems {
			fmt.Printf("%s: %s\n", platform, problem)
			exitCode = 1
		}
		if len(problems) == 0 {
			fmt.Printf("%s: ok\n", platform)
		}
	}
	os.Exit(exitCode)
}

// listedPackage is a package as `go list` describes it.
type listedPackage struct {
	// ImportPath is followed by the name of a test, in brackets, if the package is built for that test.
	ImportPath string
	Dir        string
	GoFiles    []string
	// ImportMap leads from an import as it is written to its ImportPath, where the two differ.
	ImportMap map[string]string
	Module    struct{ Main bool }
}

// listPackages returns the packages under dir, their tests, and all that they import, each after its imports.
func listPackages(dir, goos, goarch string) ([]listedPackage, error) {
	cmd := exec.Command("go", "list", "-deps", "-test", "-json=ImportPath,Dir,GoFiles,ImportMap,Module", "./...")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot list the packages for %s/%s: %w", goos, goarch, err)
	}

	var packages []listedPackage
	decoder := json.NewDecoder(bytes.NewReader(out))
	for decoder.More() {
		var listed listedPackage
		if err := decoder.Decode(&listed); err != nil {
			return nil, err
		}
		if isGeneratedMain := strings.HasSuffix(listed.ImportPath, ".test"); !isGeneratedMain {
			packages = append(packages, listed)
		}
	}
	return packages, nil
}

// checkPlatform returns the type errors of the module in dir.
func checkPlatform(dir, platform string) ([]string, error) {
	goos, goarch, ok := strings.Cut(platform, "/")
	if !ok {
		return nil, fmt.Errorf("%q is not a platform; write it like windows/amd64", platform)
	}
	packages, err := listPackages(dir, goos, goarch)
	if err != nil {
		return nil, err
	}

	c := &checker{
		fileSet: token.NewFileSet(),
		sizes:   types.SizesFor("gc", goarch),
		checked: map[string]*types.Package{"unsafe": types.Unsafe},
	}
	for _, listed := range packages {
		if err := c.check(listed); err != nil {
			return nil, err
		}
	}

	// A package is checked again with its tests, and so gives each of its errors twice.
	slices.Sort(c.problems)
	return slices.Compact(c.problems), nil
}

type checker struct {
	fileSet  *token.FileSet
	sizes    types.Sizes
	checked  map[string]*types.Package // by ImportPath
	problems []string
}

// check adds a package's type errors to the problems. Its imports must have been checked.
func (c *checker) check(listed listedPackage) error {
	if c.checked[listed.ImportPath] != nil {
		return nil
	}

	var files []*ast.File
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(c.fileSet, filepath.Join(listed.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}

	config := types.Config{
		IgnoreFuncBodies: !listed.Module.Main,
		Importer:         importer{checked: c.checked, importMap: listed.ImportMap},
		Sizes:            c.sizes,
		Error:            func(err error) { c.problems = append(c.problems, err.Error()) },
	}
	path, _, _ := strings.Cut(listed.ImportPath, " ")
	checked, _ := config.Check(path, c.fileSet, files, nil) // Each error has gone to config.Error.
	c.checked[listed.ImportPath] = checked
	return nil
}

// importer gives one package the packages that it imports.
type importer struct {
	checked   map[string]*types.Package
	importMap map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	if mapped, ok := i.importMap[path]; ok {
		path = mapped
	}
	if imported := i.checked[path]; imported != nil {
		return imported, nil
	}
	return nil, fmt.Errorf("go list did not name %s before the package that imports it", path)
}
