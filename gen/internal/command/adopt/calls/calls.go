// Package calls finds where a project runs controller-gen and code-generator, and with what arguments.
//
// It reads Makefiles, shell scripts, go:generate lines and task files, and starts no program. Shell code goes through
// an interpreter in which every program is a stand-in and no file can be written, so variables, loops and functions
// work as they would. What only a real program could tell, such as the output of mktemp, becomes a placeholder, which
// [Known] detects.
package calls

import (
	"context"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/manifest"
)

// ControllerGen is the Tool of controller-gen's calls.
const ControllerGen = "controller-gen"

// Call is one run of a generator.
type Call struct {
	// Tool is controller-gen, a command of code-generator, one of its scripts, or a function of kube_codegen.sh.
	Tool string
	Args []string
	// Dir is the absolute folder in which it runs.
	Dir string
	Pos token.Position
}

// Found is what a project's files tell.
type Found struct {
	Calls []Call
	// Unread are the places that seem to run a generator, in a way that could not be followed.
	Unread []token.Position
}

const placeholderStart = "‹"

func placeholder(name string) string { return placeholderStart + name + "›" }

// Known reports whether an argument is free of placeholders.
func Known(arg string) bool { return !strings.Contains(arg, placeholderStart) }

// KnownStart returns what comes before an argument's first placeholder.
func KnownStart(arg string) string {
	start, _, _ := strings.Cut(arg, placeholderStart)
	return start
}

// finder collects the calls of one project.
type finder struct {
	Found
	// top is the project's folder, and repository the one outside which nothing is read.
	top, repository string
	// read has the files that have been gone through, and runs counts the calls, repeated ones too.
	read map[string]bool
	runs int
	doubts
}

// Find reads the files below top. enter says which folders belong to the project.
func Find(ctx context.Context, top, repository string, enter func(dir string) bool) Found {
	f := &finder{top: top, repository: repository, read: map[string]bool{}}
	f.reached, f.inCalls = map[token.Position]bool{}, map[string]bool{}
	var makefiles, others []string
	// A folder that cannot be read has nothing to carry over.
	_ = filepath.WalkDir(top, func(file string, d fs.DirEntry, _ error) error {
		switch {
		case d == nil:
		case d.IsDir() && file != top && !enter(file):
			return fs.SkipDir
		case !d.Type().IsRegular():
		case slices.Contains([]string{"Makefile", "makefile", "GNUmakefile"}, d.Name()):
			makefiles = append(makefiles, file)
		default:
			others = append(others, file)
		}
		return nil
	})
	// A script is best read as its caller runs it, so callers come first.
	slices.SortStableFunc(makefiles, func(a, b string) int { return len(filepath.Dir(a)) - len(filepath.Dir(b)) })
	for _, file := range makefiles {
		f.readMakefile(ctx, file)
	}
	for _, file := range others {
		f.readTasks(ctx, file)
	}
	for _, file := range others {
		mayBeScript := slices.Contains([]string{"", ".sh", ".bash"}, filepath.Ext(file))
		if mayBeScript && !f.read[file] {
			f.runScript(ctx, invocation{dir: top}, file)
		}
	}
	for _, pos := range f.missed() {
		f.noteUnread(pos)
	}
	return f.Found
}

// text returns a file's content, or "" if it is no text file of a likely size.
func text(file string) string {
	data, _ := manifest.ReadTextFile(file, manifest.MiB)
	return string(data)
}

const codeGenerators = `(?:applyconfiguration|client|conversion|deepcopy|defaulter|informer|lister|openapi|register|` +
	`validation)`

var (
	// mention matches a text that is worth interpreting.
	mention = regexp.MustCompile(`(?i)(controller|` + codeGenerators + `)[-_]gen|kube::codegen|-groups\.sh|\bpaths=`)
	// likelyCall matches where such a text gives a generator its arguments.
	likelyCall = regexp.MustCompile(`(?m)^[^#\n]*(\spaths=["'{]?\.|\soutput:(crd|rbac|webhook):|kube::codegen::gen_|` +
		`[/\s]` + codeGenerators + `-gen"?[\s\\]+--)`)

	controllerGenWord = regexp.MustCompile(`(?i)^‹?controller[-_]gen`)
	codeGeneratorWord = regexp.MustCompile(`(?i)^‹?(` + codeGenerators + `)[-_]gen\b`)
	scriptWord        = regexp.MustCompile(`^(kube::codegen::gen_\w+|generate-(internal-)?groups\.sh)$`)
	generatorOption   = regexp.MustCompile(`^\+?(crd|object|rbac|webhook|applyconfiguration|schemapatch)(:|$)`)
	otherOption       = regexp.MustCompile(`^\+?(paths=|output:|--load-build-tags)`)
)

// recognise finds a generator in a command line, behind whatever starts it: go run, go tool or a container.
func recognise(words []string) (tool string, args []string) {
	for i, word := range words {
		name, rest := path.Base(filepath.ToSlash(word)), words[i+1:]
		isFlag := func(arg string) bool { return strings.HasPrefix(arg, "-") }
		switch found := codeGeneratorWord.FindStringSubmatch(name); {
		case controllerGenWord.MatchString(name) && slices.ContainsFunc(rest, generatorOption.MatchString):
			return ControllerGen, rest
		case scriptWord.MatchString(name) && !installs(words[:i]):
			return name, rest
		case found != nil && slices.ContainsFunc(rest, isFlag) && !installs(words[:i]):
			return strings.ToLower(found[1]) + "-gen", rest
		}
	}
	// Whatever its name, only controller-gen takes these.
	if slices.ContainsFunc(words, otherOption.MatchString) && slices.ContainsFunc(words, generatorOption.MatchString) {
		return ControllerGen, words[slices.IndexFunc(words, func(word string) bool {
			return otherOption.MatchString(word) || generatorOption.MatchString(word)
		}):]
	}
	return "", nil
}

// installs reports whether the words before a generator's name make it a file to handle, and not a program to run.
func installs(before []string) bool {
	return slices.ContainsFunc(before, func(word string) bool {
		return slices.Contains([]string{"install", "build", "get", "rm", "cp", "mv", "ln", "chmod"}, word)
	})
}

func (f *finder) record(c Call) {
	f.runs++
	same := func(o Call) bool { return o.Tool == c.Tool && o.Dir == c.Dir && slices.Equal(o.Args, c.Args) }
	if !slices.ContainsFunc(f.Calls, same) {
		f.Calls = append(f.Calls, c)
	}
}

// expect runs read, and notes the place in source that should have led to a call if there was none.
func (f *finder) expect(source string, start token.Position, read func()) {
	before := f.runs
	read()
	at := likelyCall.FindStringIndex(source)
	if at == nil || f.runs > before {
		return
	}
	start.Line += strings.Count(source[:at[0]], "\n")
	f.noteUnread(start)
}

func (f *finder) noteUnread(pos token.Position) {
	if !slices.Contains(f.Unread, pos) {
		f.Unread = append(f.Unread, pos)
	}
}

func lineOf(file string, line int) token.Position {
	return token.Position{Filename: file, Line: line, Column: 1}
}

func absolute(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
