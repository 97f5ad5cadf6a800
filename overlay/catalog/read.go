package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/manifest"
)

const (
	// MaxSize is the size in bytes of the largest file that is read.
	MaxSize = 32 << 20
	// maxNodes is more than a real file of MaxSize holds. It bounds what YAML aliases expand to.
	maxNodes = 4 << 20
	// maxDepth is twice the nesting of the format.
	maxDepth = 16
)

// ReadFile reads the catalog at path.
func ReadFile(path string) (*File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return Read(path, f)
}

// Read reads a catalog. It refuses unknown and repeated fields. The error has a
// line for each problem, which starts with name and the problem's position.
func Read(name string, r io.Reader) (*File, error) {
	text, err := manifest.ReadText(name, r, MaxSize)
	if err != nil {
		return nil, err
	}
	root, err := parse(name, text)
	if err != nil {
		return nil, err
	}
	d := &decoder{name: name}
	file := d.file(root)
	if err := errors.Join(d.problems...); err != nil {
		return nil, err
	}
	return file, nil
}

// parse returns the file as a YAML tree. JSON is YAML too, but its own parser
// is several times quicker, and places a syntax error better.
func parse(name string, text []byte) (*yaml.Node, error) {
	if json.Valid(text) {
		p := &jsonParser{text: text, line: 1}
		if root := p.value(0); root != nil {
			return root, nil
		}
		return nil, fmt.Errorf("%s:%d: not a catalog: nested too deeply, or more than %d values", name, p.line, maxNodes)
	}
	root, err := parseYAML(name, text)
	var syntax *json.SyntaxError
	if err != nil && jsonStart.Match(text) && errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: invalid JSON: %w", name, line, syntax)
	}
	return root, err
}

var (
	jsonStart = regexp.MustCompile(`^\s*\{\s*"`)
	yamlLine  = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
)

func parseYAML(name string, text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for dec := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("%s:1: the file is empty; a catalog has a list of instanceTypes", name)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			line, cause := "1", err.Error()
			if m := yamlLine.FindStringSubmatch(cause); m != nil {
				line, cause = cmp.Or(m[1], line), cause[len(m[0]):]
			}
			return nil, fmt.Errorf("%s:%s: invalid YAML: %s", name, line, cause)
		case len(doc.Content) == 0 || doc.Content[0].ShortTag() == nullTag:
		case root != nil:
			return nil, fmt.Errorf("%s:%d: a second document; a catalog is one list of instanceTypes", name, doc.Content[0].Line)
		default:
			root = doc.Content[0]
		}
	}
}
