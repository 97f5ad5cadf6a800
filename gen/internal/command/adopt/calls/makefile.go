package calls

import (
	"context"
	"go/token"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// makefile is a Makefile with all that it includes.
type makefile struct {
	*finder
	dir string
	// variables have their text before expansion. Those of single targets are in scoped.
	variables map[string]string
	scoped    map[string]map[string]string
	exported  []string
	recipes   []recipe
	// expansions counts the references that have been followed, since variables may refer to each other.
	expansions int
	// used has the variables that the latest recipe refers to.
	used map[string]bool
}

// recipe is one line of a rule.
type recipe struct {
	target, code string
	pos          token.Position
}

var (
	assignment  = regexp.MustCompile(`^((?:(?:export|override)\s+)*)([^\s:#=+?!]+)\s*(:{0,3}|[+?!])=\s*(.*)$`)
	rule        = regexp.MustCompile(`^([^:=]+?)\s*::?\s*(.*)$`)
	makeComment = regexp.MustCompile(`(^|[^\\])#.*`)
	continued   = regexp.MustCompile(`\s*\\\n\s*`)
)

func (f *finder) readMakefile(ctx context.Context, file string) {
	if f.read[file] {
		return
	}
	dir := filepath.Dir(file)
	m := &makefile{
		finder: f, dir: dir, scoped: map[string]map[string]string{}, used: map[string]bool{},
		variables: map[string]string{"CURDIR": dir, "PWD": dir, "MAKE": "make", "MAKEFILE_LIST": ""},
	}
	m.parse(ctx, file)
	var env []string
	for _, name := range m.exported {
		m.expansions = 0
		env = append(env, name+"="+m.expand(ctx, "$("+name+")"))
	}
	global := m.variables
	_, oneShell := m.scoped[".ONESHELL"]
	in := invocation{dir: dir, env: env}
	var script string
	for i, r := range m.recipes {
		m.variables, m.expansions = maps.Clone(global), 0
		maps.Copy(m.variables, m.scoped[r.target])
		m.variables["@"] = r.target
		if script == "" {
			clear(m.used)
		}
		before := f.runs
		// A variable may hold several lines, each of which is a command of its own.
		for _, line := range logicalLines(m.expand(ctx, r.code)) {
			code := strings.TrimLeft(strings.ReplaceAll(line.text, "\\\n\t", "\\\n"), "@-+ \t")
			if oneShell {
				script = appendAtLine(script, r.pos.Line, code)
			} else {
				f.runLine(ctx, in, r.pos, code)
			}
		}
		if endsRule := i+1 == len(m.recipes) || m.recipes[i+1].target != r.target; oneShell && endsRule {
			f.runSource(ctx, in, r.pos.Filename, script)
			script = ""
		}
		if f.runs > before {
			maps.Copy(f.inCalls, m.used)
		}
	}
}

// appendAtLine adds code to a script, on the line that it has in the Makefile if that is still free.
func appendAtLine(script string, line int, code string) string {
	gap := max(0, line-1-strings.Count(script, "\n"))
	return script + strings.Repeat("\n", gap) + code + "\n"
}

// logicalLine is a line with those that backslashes join to it.
type logicalLine struct {
	text   string
	number int
}

func logicalLines(source string) (lines []logicalLine) {
	joins := false
	for i, line := range strings.Split(source, "\n") {
		if joins {
			lines[len(lines)-1].text += "\n" + line
		} else {
			lines = append(lines, logicalLine{line, i + 1})
		}
		joins = strings.HasSuffix(line, `\`)
	}
	return lines
}

func (m *makefile) parse(ctx context.Context, file string) {
	m.read[file] = true
	m.variables["MAKEFILE_LIST"] += " " + file
	var target string
	var branches conditionals
	for lines := logicalLines(text(file)); len(lines) > 0; lines = lines[1:] {
		m.expansions = 0
		pos := lineOf(file, lines[0].number)
		if code, isRecipe := strings.CutPrefix(lines[0].text, "\t"); isRecipe && target != "" {
			if branches.hold() {
				m.recipes = append(m.recipes, recipe{target, code, pos})
			} else {
				m.noteCommand(pos, code)
			}
			continue
		}
		line := strings.ReplaceAll(continued.ReplaceAllString(lines[0].text, " "), "\t", " ")
		line = strings.TrimSpace(makeComment.ReplaceAllString(line, "$1"))
		directive, rest, _ := strings.Cut(line, " ")
		switch {
		case branches.step(directive, rest, func(s string) string { return m.expand(ctx, s) }):
		case !branches.hold():
			if strings.HasPrefix(lines[0].text, "\t") && !assignment.MatchString(line) {
				m.noteCommand(pos, line)
			}
		case directive == "define":
			var body []string
			for lines = lines[1:]; len(lines) > 1 && strings.TrimSpace(lines[0].text) != "endef"; lines = lines[1:] {
				body = append(body, lines[0].text)
			}
			m.variables[strings.TrimRight(rest, " :=")] = strings.Join(body, "\n")
			if len(lines) == 0 {
				return
			}
		case slices.Contains([]string{"include", "-include", "sinclude"}, directive):
			m.include(ctx, rest)
		case m.assign(ctx, m.variables, line):
			target = ""
		case directive == "export":
			m.exported = append(m.exported, strings.Fields(rest)...)
		case rule.MatchString(line):
			target = m.readRule(ctx, line, pos)
		}
	}
}

func (m *makefile) include(ctx context.Context, patterns string) {
	for _, file := range m.glob(m.expand(ctx, patterns)) {
		included := slices.Contains(strings.Fields(m.variables["MAKEFILE_LIST"]), file)
		if m.isOurs(file) && !included && len(m.variables["MAKEFILE_LIST"]) < maxExpansion {
			m.parse(ctx, file)
		}
	}
}

// readRule returns the rule's target.
func (m *makefile) readRule(ctx context.Context, line string, pos token.Position) string {
	parts := rule.FindStringSubmatch(line)
	target := m.expand(ctx, parts[1])
	if m.scoped[target] == nil {
		m.scoped[target] = map[string]string{}
	}
	if _, code, hasRecipe := strings.Cut(parts[2], ";"); !m.assign(ctx, m.scoped[target], parts[2]) && hasRecipe {
		m.recipes = append(m.recipes, recipe{target, code, pos})
	}
	return target
}

// assign carries a line out, if it is an assignment.
func (m *makefile) assign(ctx context.Context, into map[string]string, line string) bool {
	parts := assignment.FindStringSubmatch(line)
	if parts == nil {
		return false
	}
	name, operator, value := parts[2], parts[3], parts[4]
	if strings.Contains(parts[1], "export") {
		m.exported = append(m.exported, name)
	}
	old, isSet := m.variables[name]
	switch {
	case operator == "?" && isSet:
		value = old
	case operator == "+":
		value = strings.TrimSpace(old + " " + value)
	case operator == "!":
		value = "$(shell " + value + ")"
	case strings.HasPrefix(operator, ":"):
		value = strings.ReplaceAll(m.expand(ctx, value), "$", "$$")
	}
	into[name] = value
	return true
}

// conditionals are the open ifeq blocks and their kin, outermost first.
type conditionals []struct{ holds, taken bool }

func (c *conditionals) hold() bool {
	for _, branch := range *c {
		if !branch.holds {
			return false
		}
	}
	return true
}

// step takes in a line, if it is one of a conditional.
func (c *conditionals) step(directive, rest string, expand func(string) string) bool {
	last := len(*c) - 1
	switch {
	case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef"}, directive):
		holds := test(directive, rest, expand)
		*c = append(*c, struct{ holds, taken bool }{holds, holds})
	case directive == "else" && last >= 0:
		directive, rest, _ = strings.Cut(rest, " ")
		branch := &(*c)[last]
		branch.holds = !branch.taken && (directive == "" || test(directive, rest, expand))
		branch.taken = branch.taken || branch.holds
	case directive == "endif" && last >= 0:
		*c = (*c)[:last]
	default:
		return false
	}
	return true
}

var placeholders = regexp.MustCompile(placeholder(`[^›]*`))

// test decides a condition as in an empty environment.
func test(directive, operands string, expand func(string) string) bool {
	value := func(s string) string { return strings.Trim(placeholders.ReplaceAllString(expand(s), ""), ` "'`) }
	operands = strings.TrimSpace(operands)
	if strings.HasSuffix(directive, "def") {
		return (value("$("+operands+")") != "") == (directive == "ifdef")
	}
	sides := strings.Fields(operands)
	if inner, hasBrackets := strings.CutPrefix(operands, "("); hasBrackets {
		sides = splitArguments(strings.TrimSuffix(inner, ")"))
	}
	return len(sides) == 2 && (value(sides[0]) == value(sides[1])) == (directive == "ifeq")
}
