package calls

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
)

// A loop that waits for a program never ends here, so each script has limits.
const (
	maxCommands = 5000
	maxDepth    = 5
	maxDuration = 20 * time.Second
)

var errEndless = errors.New("the script does not end")

// invocation is how some shell code is started.
type invocation struct {
	dir       string
	env, args []string
	// stdout may be nil.
	stdout io.Writer
	depth  int
}

// shell is one run of the interpreter.
type shell struct {
	*finder
	invocation
	// pos is where the latest command stands. lines has the code's own commands, unless it is part of a line.
	pos      token.Position
	lines    map[syntax.Pos]bool
	commands int
}

var shebang = regexp.MustCompile(`^#!.*\b(ba|z|da)?sh\b`)

// runScript interprets a file, if it is a shell script of the repository that has to do with generators.
func (f *finder) runScript(ctx context.Context, in invocation, file string) {
	if !f.isOurs(file) {
		return
	}
	source := text(file)
	isShell := shebang.MatchString(source) || filepath.Ext(file) == ".sh"
	if !isShell || !mention.MatchString(source) {
		return
	}
	f.read[file] = true
	in.env = append(slices.Clip(in.env), "BASH_SOURCE="+file)
	f.runSource(ctx, in, file, source)
}

// runSource interprets shell code whose lines are those of a file.
func (f *finder) runSource(ctx context.Context, in invocation, file, source string) {
	s := &shell{finder: f, invocation: in, pos: lineOf(file, 1), lines: map[syntax.Pos]bool{}}
	f.expect(source, s.pos, func() { s.run(ctx, source) })
}

// isOurs reports whether a file is the project's, and no copy of code-generator's own scripts.
func (f *finder) isOurs(file string) bool {
	name := filepath.Base(file)
	isStock := name == "kube_codegen.sh" || scriptWord.MatchString(name)
	return !isStock && config.Within(file, f.repository) && isFile(file)
}

// runLine interprets shell code that stands at one place of another file.
func (f *finder) runLine(ctx context.Context, in invocation, pos token.Position, code string) {
	s := &shell{finder: f, invocation: in, pos: pos}
	f.expect(strings.ReplaceAll(code, "\n", " "), pos, func() { s.run(ctx, code) })
}

func (s *shell) run(ctx context.Context, code string) {
	file, err := s.parse(code)
	if err != nil || s.depth > maxDepth {
		return
	}
	for node := range syntax.Preorder(file) {
		if call, isCall := node.(*syntax.CallExpr); isCall && s.lines != nil && len(call.Args) > 0 {
			s.lines[call.Args[0].Pos()] = true
			pos := lineOf(s.pos.Filename, int(call.Args[0].Pos().Line()))
			s.noteCommand(pos, code[min(int(call.Pos().Offset()), len(code)):min(int(call.End().Offset()), len(code))])
		}
	}
	runner, err := interp.New(
		interp.Dir(s.dir), interp.Env(expand.ListEnviron(s.env...)), interp.StdIO(nil, s.stdout, nil),
		interp.Params(append([]string{"--"}, s.args...)...), interp.CallHandler(s.vet), interp.OpenHandler(openNothing),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return s.standIn }),
	)
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	// The interpreter panics on syntax that it parses and cannot run, which is then a script that was not followed.
	defer func() { _ = recover() }()
	_ = runner.Run(ctx, file) // The calls up to a failure count.
}

// parse also takes out all that would run side by side, and so need pipes in the file system.
func (s *shell) parse(code string) (*syntax.File, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(code), s.pos.Filename)
	if err != nil {
		return nil, err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			node.Background = false
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				node.Op = syntax.AndStmt
			}
		case *syntax.Word:
			for i, part := range node.Parts {
				if _, isPipe := part.(*syntax.ProcSubst); isPipe {
					node.Parts[i] = &syntax.Lit{Value: os.DevNull}
				}
			}
		}
		return true
	})
	return file, nil
}

// vet sees each command first, the shell's own too, and may put another in its place.
func (s *shell) vet(ctx context.Context, args []string) ([]string, error) {
	s.commands++
	if s.commands > maxCommands {
		return nil, errEndless
	}
	state := interp.HandlerCtx(ctx)
	if s.lines[state.Pos] {
		s.pos.Line = int(state.Pos.Line())
		s.reached[s.pos] = true
	}
	switch name := args[0]; {
	case name == "exit", name == "set" && !slices.Contains(args, "--"), name == "trap":
		// A script gives up when it misses a tool, which says nothing of the calls after that.
		return []string{"true"}, nil
	case name == "eval":
		return s.evaluate(strings.Join(args[1:], " ")), nil
	case (name == "source" || name == ".") && len(args) > 1:
		return s.include(absolute(state.Dir, args[1])), nil
	}
	return args, nil
}

func (s *shell) evaluate(code string) []string {
	var printed strings.Builder
	file, err := s.parse(code)
	if err != nil || syntax.NewPrinter().Print(&printed, file) != nil {
		return []string{"true"}
	}
	return []string{"eval", printed.String()}
}

func (s *shell) include(file string) []string {
	if !s.isOurs(file) {
		return []string{"true"}
	}
	s.read[file] = true
	// The interpreter has no BASH_SOURCE, by which a library finds the top of its project.
	variable := fmt.Sprintf("SOURCE_%d", s.commands)
	return s.evaluate(variable + "=" + quote(file) + "\n" + strings.ReplaceAll(text(file), "BASH_SOURCE", variable))
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// standIn takes the place of every program.
func (s *shell) standIn(ctx context.Context, args []string) error {
	state := interp.HandlerCtx(ctx)
	in := invocation{dir: state.Dir, stdout: state.Stdout, depth: s.depth + 1}
	for name, variable := range state.Env.Each {
		if variable.Exported {
			in.env = append(in.env, name+"="+variable.String())
		}
	}
	for len(args) > 1 && (args[0] == "env" || strings.Contains(args[0], "=") && !otherOption.MatchString(args[0])) {
		in.env, args = append(in.env, args[0]), args[1:]
	}
	if slices.Contains([]string{"sh", "bash"}, filepath.Base(args[0])) {
		if i := slices.Index(args, "-c"); i > 0 && i+1 < len(args) {
			s.runLine(ctx, in, s.pos, args[i+1])
			return nil
		}
		if i := slices.IndexFunc(args[1:], isOperand); i >= 0 {
			args = args[i+1:]
		}
	}

	if filepath.Base(args[0]) == "make" {
		s.noteMake(s.pos, args[1:])
	}
	before := s.runs
	in.args = args[1:]
	s.runScript(ctx, in, absolute(state.Dir, args[0]))
	if tool, rest := recognise(args); tool != "" && s.runs == before {
		s.record(Call{Tool: tool, Args: slices.Clone(rest), Dir: state.Dir, Pos: s.pos})
	}
	_, err := fmt.Fprintln(state.Stdout, s.outputOf(state.Dir, args))
	return err
}

func isOperand(arg string) bool { return !strings.HasPrefix(arg, "-") }

// outputOf returns what a program would print, for those by which scripts find their way.
func (s *shell) outputOf(dir string, args []string) string {
	name, last := filepath.Base(args[0]), args[len(args)-1]
	switch command := name + " " + strings.Join(args[1:], " "); {
	case name == "dirname":
		return filepath.Dir(last)
	case name == "basename" && len(args) == 2, name == "which":
		return filepath.Base(last)
	case (name == "realpath" || name == "readlink") && Known(last):
		return absolute(dir, last)
	case command == "git rev-parse --show-toplevel":
		return s.repository
	case command == "go list -m":
		if goMod, err := gobuild.GoMod(dir); err == nil {
			return goMod.Module.Mod.Path
		}
	}
	return placeholder(name)
}

// nothing is every file that a script opens.
type nothing struct{}

func (nothing) Read([]byte) (int, error)    { return 0, io.EOF }
func (nothing) Write(p []byte) (int, error) { return len(p), nil }
func (nothing) Close() error                { return nil }

func openNothing(context.Context, string, int, os.FileMode) (io.ReadWriteCloser, error) {
	return nothing{}, nil
}
