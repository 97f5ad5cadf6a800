package manifest

import (
	"bytes"
	"fmt"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var yamlMessage = regexp.MustCompile(`(?s)^(?:error converting YAML to JSON: )?(?:yaml: )?(?:line (\d+): )?(.*)$`)

// YAMLLine splits a message of the YAML libraries into its line and its cause.
// They leave the number out for the first line, and for faults that have no place.
func YAMLLine(message string) (line int, cause string) {
	parts := yamlMessage.FindStringSubmatch(message)
	line, err := strconv.Atoi(parts[1])
	if err != nil {
		line = 1
	}
	return line, parts[2]
}

// yamlError places an error of the YAML libraries, which count from the start of d, in the file.
func (d *document) yamlError(err error) *Error {
	line, cause := YAMLLine(err.Error())
	return &Error{token.Position{Filename: d.file, Line: d.line + line - 1}, "invalid YAML: " + cause}
}

// plainSlashes rewrites JSON's \/, which kubectl reads and the library that knows positions does not.
var plainSlashes = strings.NewReplacer(`\\`, `\\`, `\/`, `/`)

// tree returns the document with the position of each key and value. It is
// empty for text that only kubectl's parser takes.
func (d *document) tree() *yaml.Node {
	d.once.Do(func() {
		var file yaml.Node
		err := yaml.Unmarshal([]byte(plainSlashes.Replace(string(d.text))), &file)
		if err == nil && len(file.Content) == 1 {
			d.root = *file.Content[0]
		}
	})
	return &d.root
}

// checkOneObject fails for two objects without a --- between them, of which kubectl would lose the first.
func (d *document) checkOneObject() error {
	// Few documents need to be parsed for this.
	if bytes.Count(append([]byte("\n"), d.text...), []byte("\nkind:")) < 2 {
		return nil
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(d.tree().Content, 2) {
		key := pair[0]
		if seen[key.Value] {
			return &Error{d.pos(key), "a second object starts here, and would overwrite the first: put --- before it"}
		}
		seen[key.Value] = true
	}
	return nil
}

// valueOverhead is what a value counts for beside its text, so that empty values are not free.
const valueOverhead = 8

// aliasMeter adds up the bytes that the aliases of one file stand for. The YAML libraries limit
// only how many values aliases make, so 1 MB of aliases to one long string would take gigabytes.
type aliasMeter struct {
	total int
	// sizes has the expanded size of each value that an alias has named.
	sizes map[*yaml.Node]int
}

// checkText is check for a document that has not been parsed. It parses only one that could have an alias.
func (m *aliasMeter) checkText(d *document) error {
	if !bytes.Contains(d.text, []byte("&")) || !bytes.Contains(d.text, []byte("*")) {
		return nil
	}
	return m.check(d, d.tree())
}

// check adds the aliases below n, and fails at the one that takes the total past MaxSize.
func (m *aliasMeter) check(d *document, n *yaml.Node) error {
	if n.Alias != nil {
		m.total += m.size(n.Alias)
	}
	if m.total > MaxSize {
		message := fmt.Sprintf("%v: the limit for what YAML aliases expand to is %s", ErrTooLarge, sizeText(MaxSize))
		return &Error{d.pos(n), message}
	}
	for _, child := range n.Content {
		if err := m.check(d, child); err != nil {
			return err
		}
	}
	return nil
}

// size returns the size of n with its aliases expanded, or just over MaxSize if it is more.
func (m *aliasMeter) size(n *yaml.Node) int {
	if n.Alias != nil {
		return m.size(n.Alias)
	}
	if size, known := m.sizes[n]; known {
		return size
	}
	if m.sizes == nil {
		m.sizes = map[*yaml.Node]int{}
	}
	// A value that holds an alias to itself finds this entry, and is endless.
	m.sizes[n] = MaxSize + 1
	size := len(n.Value) + valueOverhead
	for _, child := range n.Content {
		size = min(size+m.size(child), MaxSize+1)
	}
	m.sizes[n] = size
	return size
}
