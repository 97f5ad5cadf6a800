package calls

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readTasks reads a file that may hold command lines, and is neither a Makefile nor a script.
func (f *finder) readTasks(ctx context.Context, file string) {
	name, extension := strings.ToLower(filepath.Base(file)), filepath.Ext(file)
	switch {
	case name == "magefile.go", filepath.Base(filepath.Dir(file)) == "magefiles", extension == ".py":
		f.readArgumentLists(file)
	case extension == ".go":
		f.readGoGenerate(ctx, file)
	case strings.HasPrefix(name, "taskfile."):
		var document yaml.Node
		if yaml.Unmarshal([]byte(text(file)), &document) == nil {
			f.readTaskfile(ctx, task{file: file, dir: filepath.Dir(file), variables: map[string]string{}}, &document)
		}
	case name == "justfile", name == ".justfile", extension == ".just", name == "earthfile", extension == ".mk":
		if !f.read[file] {
			f.readLines(ctx, file)
		}
	}
}

var goGenerateWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)

func (f *finder) readGoGenerate(ctx context.Context, file string) {
	source := text(file)
	if !strings.Contains(source, "//go:generate ") {
		return
	}
	for i, line := range strings.Split(source, "\n") {
		command, isDirective := strings.CutPrefix(line, "//go:generate ")
		if !isDirective {
			continue
		}
		// The go command splits the line itself, and knows only double quotes.
		words := goGenerateWord.FindAllString(command, -1)
		for j, word := range words {
			if unquoted, err := strconv.Unquote(word); err == nil {
				word = unquoted
			}
			words[j] = quote(word)
		}
		f.runLine(ctx, invocation{dir: filepath.Dir(file)}, lineOf(file, i+1), strings.Join(words, " "))
	}
}

var (
	argumentList = regexp.MustCompile(`[(\[{](\s*(?:"[^"\n]*"|'[^'\n]*'|[\w.]+)\s*,?)+\s*[)\]}]`)
	listItem     = regexp.MustCompile(`"[^"\n]*"|'[^'\n]*'|[\w.]+`)
)

// readArgumentLists reads a program that gives a generator its arguments as a list of strings.
func (f *finder) readArgumentLists(file string) {
	source := text(file)
	if !mention.MatchString(source) {
		return
	}
	f.expect(strings.ReplaceAll(source, `"`, " "), lineOf(file, 1), func() {
		for _, at := range argumentList.FindAllStringIndex(source, -1) {
			words := listItem.FindAllString(source[at[0]:at[1]], -1)
			for i, word := range words {
				words[i] = placeholder(word)
				if strings.ContainsAny(word[:1], `"'`) {
					words[i] = word[1 : len(word)-1]
				}
			}
			if tool, args := recognise(words); tool != "" {
				pos := lineOf(file, 1+strings.Count(source[:at[0]], "\n"))
				f.record(Call{Tool: tool, Args: args, Dir: f.top, Pos: pos})
			}
		}
	})
}

// task is what holds at one place in a file whose commands name variables as {{NAME}}.
type task struct {
	file, dir string
	variables map[string]string
}

var taskReference = regexp.MustCompile(`\{\{\s*\.?([\w-]+)(?:\(\))?\s*\}\}|\$\((\w+)\)`)

func (t task) expand(s string) string {
	return taskReference.ReplaceAllStringFunc(s, func(reference string) string {
		parts := taskReference.FindStringSubmatch(reference)
		name := parts[1] + parts[2]
		if value, isSet := t.variables[name]; isSet {
			return value
		}
		if name == "ROOT_DIR" || name == "TASKFILE_DIR" || name == "justfile_directory" {
			return filepath.Dir(t.file)
		}
		return placeholder(name)
	})
}

func (f *finder) readTaskfile(ctx context.Context, t task, n *yaml.Node) {
	if n.Kind == yaml.ScalarNode {
		f.runLine(ctx, invocation{dir: t.dir}, lineOf(t.file, n.Line), t.expand(n.Value))
	}
	if n.Kind != yaml.MappingNode {
		for _, item := range n.Content {
			f.readTaskfile(ctx, t, item)
		}
		return
	}
	t.variables = maps.Clone(t.variables)
	var rest []*yaml.Node
	for i := 0; i < len(n.Content); i += 2 {
		switch value := n.Content[i+1]; n.Content[i].Value {
		case "vars":
			for j := 0; j+1 < len(value.Content); j += 2 {
				if value.Content[j+1].Kind == yaml.ScalarNode {
					t.variables[value.Content[j].Value] = t.expand(value.Content[j+1].Value)
				}
			}
		case "dir":
			t.dir = absolute(filepath.Dir(t.file), t.expand(value.Value))
		case "desc", "summary":
		default:
			rest = append(rest, value)
		}
	}
	for _, value := range rest {
		f.readTaskfile(ctx, t, value)
	}
}

var plainAssignment = regexp.MustCompile(`^(?:export\s+)?([\w-]+)\s*[:?]?=\s*["']?(.*?)["']?\s*$`)

// readLines takes each indented line for a command.
func (f *finder) readLines(ctx context.Context, file string) {
	t := task{file: file, dir: filepath.Dir(file), variables: map[string]string{}}
	if filepath.Ext(file) == ".mk" {
		t.dir = f.top // It is meant to be included from there.
	}
	for _, line := range logicalLines(text(file)) {
		if parts := plainAssignment.FindStringSubmatch(line.text); parts != nil {
			t.variables[parts[1]] = t.expand(parts[2])
		} else if code := strings.TrimLeft(line.text, " \t"); code != line.text {
			f.runLine(ctx, invocation{dir: t.dir}, lineOf(file, line.number), strings.TrimLeft(t.expand(code), "@-"))
		}
	}
}
