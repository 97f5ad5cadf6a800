package probe

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
)

//go:embed child/*.go
var child embed.FS

// ErrCompile is wrapped by the error of a build that the go command refuses.
var ErrCompile = errors.New("the API's decoders do not compile")

// Options say what to compile into a probe.
type Options struct {
	// Go is where and how the packages resolve.
	Go    gobuild.Context
	Kinds []Symbol
	// Functions are parsers and conversions.
	Functions []Symbol
	// Replaced holds files, by absolute path, that the build sees in place of what is on disk.
	Replaced map[string][]byte
}

// Build compiles a probe, or reuses the last one if the go command finds it up to date.
// A symbol that does not compile comes back as a *SymbolError.
func Build(ctx context.Context, opts Options) (*Probe, error) {
	table, symbolAt, err := symbolTable(opts)
	if err != nil {
		return nil, err
	}
	flags, err := opts.Go.Flags(ctx)
	if err != nil {
		return nil, err
	}
	folder, err := placement(ctx, opts.Go, flags, slices.Concat(opts.Kinds, opts.Functions))
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "crdsmith-probe-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	files, err := childSource(folder, table)
	if err != nil {
		return nil, fmt.Errorf("preparing the probe: %w", err)
	}
	maps.Copy(files, opts.Replaced)
	index, err := writeReplaced(scratch, files)
	if err != nil {
		return nil, fmt.Errorf("preparing the probe: %w", err)
	}

	binary, cached, err := borrow(folder + table)
	if err != nil {
		return nil, fmt.Errorf("preparing the probe: %w", err)
	}
	build := []string{"build", "-overlay", index, "-buildvcs=false", "-ldflags=-s -w", "-o", binary}
	if _, err := goCommand(ctx, opts.Go, slices.Concat(build, flags, []string{folder})...); err != nil {
		_ = os.Remove(binary)
		return nil, blameSymbols(err, symbolAt)
	}
	return &Probe{binary: binary, cached: cached}, nil
}

// hostPlatform makes the probe run here, whatever the project cross-compiles for.
var hostPlatform = []string{"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}

func goCommand(ctx context.Context, in gobuild.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = in.Dir
	cmd.Env = slices.Concat(cmd.Environ(), in.Env, hostPlatform)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCompile, err)
	}
	return out, nil
}

// placement picks the folder that the probe pretends to be in, from which it may import the
// module's internal packages.
func placement(ctx context.Context, in gobuild.Context, flags []string, symbols []Symbol) (string, error) {
	dir := in.Dir
	var internal []string
	for _, s := range symbols {
		if strings.Contains(s.Package+"/", "/internal/") {
			internal = append(internal, s.Package)
		}
	}
	if len(internal) > 0 {
		deepest := slices.MaxFunc(internal, func(a, b string) int {
			return strings.LastIndex(a+"/", "/internal/") - strings.LastIndex(b+"/", "/internal/")
		})
		list := []string{"list", "-e", "-find", "-f", "{{if .Module}}{{if .Module.Main}}{{.Dir}}{{end}}{{end}}"}
		out, err := goCommand(ctx, in, slices.Concat(list, flags, []string{deepest})...)
		if err != nil {
			return "", err
		}
		if found := strings.TrimSpace(string(out)); found != "" {
			dir = found
		}
	}
	return filepath.Join(dir, "crdsmith-probe"), nil
}

const tableFile = "crdsmith_symbols.go"

// symbolTable returns the source that registers the symbols, and the symbol on each of its lines.
// It is plain text and not jennifer, because compile errors are traced back by line.
func symbolTable(opts Options) (string, map[int]Symbol, error) {
	imports, body := []string{"package main", `import "reflect"`}, []string{"func init() {"}
	symbols := slices.Concat(opts.Kinds, opts.Functions)
	for i, s := range symbols {
		if !token.IsIdentifier(s.Name) || !token.IsExported(s.Name) {
			return "", nil, &SymbolError{s, "not an exported name"}
		}
		imports = append(imports, fmt.Sprintf("import p%d %q", i, s.Package))
		if i < len(opts.Kinds) {
			body = append(body, fmt.Sprintf("kinds[%q] = reflect.TypeOf(new(p%d.%s)).Elem()", s, i, s.Name))
		} else {
			body = append(body, fmt.Sprintf("functions[%q] = reflect.ValueOf(p%d.%s)", s, i, s.Name))
		}
	}
	symbolAt := map[int]Symbol{}
	for i, s := range symbols {
		importLine, bodyLine := 3+i, len(imports)+2+i
		symbolAt[importLine] = s
		symbolAt[bodyLine] = s
	}
	return strings.Join(slices.Concat(imports, body, []string{"}", ""}), "\n"), symbolAt, nil
}

// childSource returns the files of the probe's main package, as they are to appear in folder.
func childSource(folder, table string) (map[string][]byte, error) {
	files := map[string][]byte{filepath.Join(folder, tableFile): []byte(table)}
	names, err := fs.Glob(child, "child/*.go")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		content, err := child.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files[filepath.Join(folder, path.Base(name))] = content
	}
	return files, nil
}

// writeReplaced stores files under scratch, and returns the path of their index for go build's -overlay flag.
func writeReplaced(scratch string, files map[string][]byte) (string, error) {
	standIns := map[string]string{}
	for name, content := range files {
		standIns[name] = filepath.Join(scratch, strconv.Itoa(len(standIns))+"_"+filepath.Base(name))
		if err := os.WriteFile(standIns[name], content, 0o600); err != nil {
			return "", err
		}
	}
	content, err := json.Marshal(struct{ Replace map[string]string }{standIns})
	if err != nil {
		return "", err
	}
	index := filepath.Join(scratch, "index.json")
	return index, os.WriteFile(index, content, 0o600)
}
