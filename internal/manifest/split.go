package manifest

import (
	"bufio"
	"errors"
	"fmt"
	"go/token"
	"io"
	"iter"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// split yields the texts between the --- lines of an input. It ends after an error.
func split(file string, r io.Reader) iter.Seq2[*document, error] {
	return func(yield func(*document, error) bool) {
		// The reader can lose a last line that has no line break.
		input := &meter{reader: io.MultiReader(r, strings.NewReader("\n"))}
		buffered := bufio.NewReader(input)
		reader := utilyaml.NewYAMLReader(buffered)
		for line := 1; ; {
			input.allowance = MaxSize + 2*buffered.Size()
			chunk, err := reader.Read()
			_, isBadSeparator := errors.AsType[utilyaml.YAMLSyntaxError](err)
			switch {
			case errors.Is(err, io.EOF):
				return
			case isBadSeparator:
				unread, _ := buffered.Peek(buffered.Buffered()) // what is buffered is there
				err = &Error{token.Position{Filename: file, Line: input.lines - lineBreaks(unread)}, err.Error()}
			case err != nil:
				err = fmt.Errorf("%s:%d: %w", file, line, err)
			}
			if !yield(&document{file: file, line: line, text: chunk}, err) || err != nil {
				return
			}
			line += lineBreaks(chunk) + 1
		}
	}
}

// meter counts the lines that are read through it, and fails once its allowance of bytes is spent.
type meter struct {
	reader    io.Reader
	allowance int
	lines     int
	// err repeats a failure, since bufio drops one that follows a part of a line.
	err error
}

func (m *meter) Read(p []byte) (n int, _ error) {
	if m.allowance <= 0 {
		m.err = fmt.Errorf("%w: the limit for one document is %s", ErrTooLarge, sizeText(MaxSize))
	}
	if m.err == nil {
		n, m.err = m.reader.Read(p)
	}
	m.allowance -= n
	m.lines += lineBreaks(p[:n])
	return n, m.err
}
