package automata

import (
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/crdsmith/crdsmith/internal/memo"
)

var compiled memo.Fallible[string, *Language]

// Regexp returns the strings in which Go's regexp finds a match of pattern. As in a schema's
// pattern and CEL's matches, the search is unanchored.
func Regexp(pattern string) (*Language, error) {
	return compiled.Get(pattern, func() (*Language, error) { return compile(pattern) })
}

// MustRegexp is Regexp for a pattern that is a constant of the program.
func MustRegexp(pattern string) *Language {
	l, err := Regexp(pattern)
	if err != nil {
		panic(err)
	}
	return l
}

// Literals returns the language of exactly the given strings.
func Literals(members ...string) (*Language, error) {
	if len(members) == 0 {
		return None(), nil
	}
	quoted := make([]string, len(members))
	for i, member := range members {
		quoted[i] = regexp.QuoteMeta(member)
	}
	slices.Sort(quoted)
	return Regexp("^(?:" + strings.Join(quoted, "|") + ")$")
}

// maxWork bounds the instructions visited for one pattern, since a state can hold thousands.
const maxWork = 400 * MaxStates

// threads is a state of the subset construction.
type threads struct {
	waiting  string // the instructions to run next, as sorted varints
	previous rune   // stands for the last code point read, as far as assertions can tell; -1 at the start
	matched  bool   // a match has ended, so whatever follows is accepted
}

// subsets runs a compiled regexp on all of its threads at once.
type subsets struct {
	prog       *syntax.Prog
	assertions syntax.EmptyOp // all that occur in prog
	visited    []int          // the closure that last reached each instruction
	closures   int
	work       int

	// The last closure, which every class with the same context shares.
	from    threads
	context syntax.EmptyOp
	readers []uint32
	matches bool
}

func compile(pattern string) (*Language, error) {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	prog, err := syntax.Compile(re.Simplify())
	if err != nil {
		return nil, err
	}
	s := &subsets{prog: prog, visited: make([]int, len(prog.Inst))}
	letters, runeOfClass := s.alphabet()
	d, err := explore(letters, threads{previous: -1},
		func(t threads) bool { return t.matched || s.close(t, -1) },
		func(t threads, class int) threads { return s.step(t, runeOfClass[class]) })
	if s.work > maxWork {
		return nil, ErrTooLarge
	}
	if err != nil {
		return nil, err
	}
	return whole(d), nil
}

// alphabet returns the classes that the program tells apart, and a code point of each.
func (s *subsets) alphabet() (alphabet, []rune) {
	cuts := []rune{'\n', '\n' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}
	var readers []*syntax.Inst
	seen := map[string]bool{}
	for i := range s.prog.Inst {
		inst := &s.prog.Inst[i]
		if inst.Op == syntax.InstEmptyWidth {
			s.assertions |= syntax.EmptyOp(inst.Arg)
		}
		key := string(rune(inst.Arg)) + string(inst.Rune)
		if len(inst.Rune) == 0 || seen[key] {
			continue
		}
		seen[key] = true
		readers = append(readers, inst)
		if len(inst.Rune) == 1 {
			first := inst.Rune[0]
			cuts = append(cuts, first, first+1)
			for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
				cuts = append(cuts, r, r+1)
			}
			continue
		}
		for pair := range slices.Chunk(inst.Rune, 2) {
			cuts = append(cuts, pair[0], pair[1]+1)
		}
	}
	runeOfSignature := map[string]rune{}
	letters, signatures := partition(cuts, func(r rune) string {
		signature := []byte{byte(s.standIn(r))}
		for i, inst := range readers {
			if inst.MatchRune(r) {
				signature = binary.AppendUvarint(signature, uint64(i))
			}
		}
		runeOfSignature[string(signature)] = r
		return string(signature)
	})
	runeOfClass := make([]rune, len(signatures))
	for class, signature := range signatures {
		runeOfClass[class] = runeOfSignature[signature]
	}
	return letters, runeOfClass
}

// standIn maps the code points that the program's assertions treat alike to one of them.
func (s *subsets) standIn(r rune) rune {
	switch {
	case r == '\n' && s.assertions&(syntax.EmptyBeginLine|syntax.EmptyEndLine) != 0:
		return r
	case syntax.IsWordChar(r) && s.assertions&(syntax.EmptyWordBoundary|syntax.EmptyNoWordBoundary) != 0:
		return 'a'
	}
	return ' '
}

func (s *subsets) step(t threads, r rune) threads {
	if t.matched || s.work > maxWork || s.close(t, r) {
		return threads{matched: true}
	}
	var next []uint32
	for _, pc := range s.readers {
		if inst := &s.prog.Inst[pc]; inst.MatchRune(r) {
			next = append(next, inst.Out)
		}
	}
	slices.Sort(next)
	var waiting []byte
	for _, pc := range slices.Compact(next) {
		waiting = binary.AppendUvarint(waiting, uint64(pc))
	}
	return threads{waiting: string(waiting), previous: s.standIn(r)}
}

// close advances every thread, and a new one, to where it reads the upcoming code point (-1 at the
// end of the text). It leaves those instructions in s.readers and reports whether a thread matched.
func (s *subsets) close(t threads, upcoming rune) bool {
	context := syntax.EmptyOpContext(t.previous, upcoming) & s.assertions
	if s.closures > 0 && t == s.from && context == s.context {
		return s.matches
	}
	s.closures++
	s.from, s.context = t, context
	s.readers = s.readers[:0]
	s.matches = false

	stack := []uint32{uint32(s.prog.Start)}
	for rest := []byte(t.waiting); len(rest) > 0; {
		pc, n := binary.Uvarint(rest)
		stack = append(stack, uint32(pc))
		rest = rest[n:]
	}
	for len(stack) > 0 {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if s.visited[pc] == s.closures {
			continue
		}
		s.visited[pc] = s.closures
		s.work++
		switch inst := &s.prog.Inst[pc]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				stack = append(stack, inst.Out)
			}
		case syntax.InstMatch:
			s.matches = true
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			s.readers = append(s.readers, pc)
		case syntax.InstFail:
		}
	}
	return s.matches
}
